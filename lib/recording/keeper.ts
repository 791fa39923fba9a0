// Keeps the recent part of a capture in memory, as the lines of a recording.
import { setImmediate } from 'node:timers/promises';
import { ProcscopeError } from '../model/errors';
import type { CaptureRecord, TickRecord } from '../model/records';
import type { Tree } from '../model/tree';
import { recordsOf } from './checkpoint';
import { LineDecoder, LineEncoder } from './format';
import { fromHeader } from './header';
import { RecordWindow } from './window';
import { RecordingWriter } from './writer';

const MOST_BYTES = 64e6;
/** The oldest is dropped whole, so this many make up what is kept. */
const SEGMENTS = 4;
const SHORTEST_SEGMENT_MS = 1000;
const CHUNK_LENGTH = 16_384;
const MOST_NOTICES = 1000;

/** A recording of its own. All but the first start with a checkpoint of the tree. */
class Segment {
  readonly #encoder = new LineEncoder();
  readonly #chunks: Buffer[] = [];
  #pending = '';
  bytes = 0;
  readonly checkpointBytes: number;
  readonly checkpointLines: number;

  constructor(
    readonly startMs: number,
    checkpoint: readonly CaptureRecord[],
  ) {
    for (const record of checkpoint) this.add(record);
    this.checkpointBytes = this.bytes;
    this.checkpointLines = checkpoint.length;
  }

  add(record: CaptureRecord): void {
    this.#pending += `${this.#encoder.encode(record)}\n`;
    if (this.#pending.length < CHUNK_LENGTH) return;
    const chunk = Buffer.from(this.#pending);
    this.#chunks.push(chunk);
    this.bytes += chunk.length;
    this.#pending = '';
  }

  /** Whole lines, which later records do not change. */
  chunks(): (Buffer | string)[] {
    return [...this.#chunks, this.#pending];
  }
}

export class Keeper {
  readonly #keepMs: number;
  readonly #tree: Tree;
  readonly #mostBytes: number;
  #newest = new Segment(0, []);
  readonly #segments = [this.#newest];
  /** The start, and what holds for all the rest. */
  readonly #notices: CaptureRecord[] = [];
  #marks: (CaptureRecord & { timeMs: number })[] = [];
  #ended = false;
  #lastSave: Promise<unknown> = Promise.resolve();

  /** `tree` gets each record before this does. */
  constructor(keepMs: number, tree: Tree, mostBytes = MOST_BYTES) {
    this.#keepMs = keepMs;
    this.#tree = tree;
    this.#mostBytes = mostBytes;
  }

  add(record: CaptureRecord): void {
    this.#newest.add(record);
    const { type } = record;
    if (type === 'tick') return this.#rotate(record);
    if (type === 'mark') this.#marks.push(record);
    if (type === 'end') this.#ended = true;
    const lasts = type === 'start' || type === 'gap' || type === 'missing';
    if (lasts && this.#notices.length < MOST_NOTICES) this.#notices.push(record);
  }

  /** Saves take turns, as two may name the same file. */
  save(file: string | URL): Promise<void> {
    const saved = this.#lastSave.then(() => this.#write(file));
    this.#lastSave = saved.catch(() => {});
    return saved;
  }

  /** Writes what is kept at the time of the call, and lets the event loop turn meanwhile. */
  async #write(file: string | URL): Promise<void> {
    const parts = this.#segments.map((segment) => ({ skipped: segment.checkpointLines, chunks: segment.chunks() }));
    const [wantedMs, oldestMs] = [Math.max(0, this.#tree.timeMs - this.#keepMs), this.#segments[0]?.startMs ?? 0];
    const ended = this.#ended;
    const writer = new RecordingWriter(file);
    const flush = (): void => {
      const cause = writer.flush();
      if (cause !== undefined) throw new ProcscopeError('ERR_OUTPUT_FAILED', `cannot write ${String(file)}: ${cause}`);
    };
    const window = new RecordWindow(Math.max(wantedMs, oldestMs), Infinity, (record) => {
      writer.add(record);
      if (record.type === 'start' && oldestMs > wantedMs) writer.add({ type: 'gap', reason: 'recording-shortened' });
    });
    try {
      for (const [index, { skipped, chunks }] of parts.entries()) {
        let decoder: LineDecoder | undefined;
        let lines = 0;
        for (const chunk of chunks) {
          for (const line of String(chunk).split('\n').slice(0, -1)) {
            const value = JSON.parse(line) as Record<string, unknown>;
            const header = decoder ? undefined : fromHeader(value);
            if (header) decoder = new LineDecoder(header.layout);
            const record = header?.start ?? decoder?.decode(value);
            if (record && (index === 0 || ++lines > skipped)) window.apply(record);
          }
          flush();
          await setImmediate();
        }
      }
      if (!ended) window.apply({ type: 'end', exitCode: null, exitSignal: null });
      flush();
    } finally {
      writer.close();
    }
  }

  #rotate(tick: TickRecord): void {
    const [segments, newest, { timeMs }] = [this.#segments, this.#newest, tick];
    if (this.#marks.length > 0) this.#marks = this.#marks.filter((mark) => mark.timeMs >= timeMs);
    const isFull =
      timeMs - newest.startMs >= Math.max(this.#keepMs / SEGMENTS, SHORTEST_SEGMENT_MS) ||
      newest.bytes - newest.checkpointBytes >= this.#mostBytes / (SEGMENTS + 1);
    if (!isFull) return;

    const peaks = Array.from(this.#tree.processes.values(), ({ id, peakRssBytes }): CaptureRecord => {
      return { type: 'peak', id, rssBytes: peakRssBytes ?? 0 };
    });
    const checkpoint = [...this.#notices, ...recordsOf(this.#tree), ...peaks, ...this.#marks, tick];
    segments.push((this.#newest = new Segment(timeMs, checkpoint)));
    const isTooLarge = (): boolean =>
      segments.reduce((sum, { bytes }) => sum + bytes, 0) > (this.#mostBytes * SEGMENTS) / (SEGMENTS + 1);
    while (segments[1] && (segments[1].startMs <= timeMs - this.#keepMs || isTooLarge())) segments.shift();
  }
}
