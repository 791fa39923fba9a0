// Makes part of a capture look like a whole one, which started at the part's first sample.
import { roundMs } from '../analysis/rounding';
import { type Column, isCumulative } from '../model/columns';
import { PROCESS_COLUMNS, THREAD_COLUMNS } from '../model/counters';
import { type CaptureRecord, type PeakRecord, type StartRecord, TICK_COLUMNS, type TickRecord } from '../model/records';
import { shiftTimestamp } from '../model/timestamp';
import { Tree } from '../model/tree';
import { recordsOf } from './checkpoint';

/** A high-water mark can be read this long after it was reached. */
const MARK_DELAY_MS = 1000;
/** A smaller rise of a mark may be an old one, as its record waits for the exit. */
const LEAST_RISE = 1.05;

/** What counts up starts again at `base`. */
function beyond<Row>(columns: readonly Column<Row>[], row: Row, base: Row | undefined): Row {
  if (!base) return row;
  const result = { ...row } as Record<string, unknown>;
  for (const { name, kind } of columns) {
    const [value, start] = [row[name], base[name]];
    if (typeof value === 'number' && typeof start === 'number' && isCumulative(kind))
      result[name] = roundMs(value - start);
  }
  return result as Row;
}

export class RecordWindow {
  readonly #fromMs: number;
  readonly #toMs: number;
  readonly #pass: (record: CaptureRecord) => void;
  /** As it was at the first sample of the window, with the marks that it may have reached by then. */
  readonly #base = new Tree();
  #elapsedMs = 0;
  #sample: CaptureRecord[] = [];
  #start: StartRecord | undefined;
  #origin: TickRecord | undefined;
  #open: boolean;
  closed = false;

  constructor(fromMs: number, toMs: number, pass: (record: CaptureRecord) => void) {
    this.#fromMs = fromMs;
    this.#toMs = toMs;
    this.#pass = pass;
    this.#open = fromMs === 0;
  }

  /** Null once the window has opened; before, how far the capture has come. */
  get skippedMs(): number | null {
    return this.#open ? null : this.#base.timeMs;
  }

  apply(record: CaptureRecord): void {
    if (this.closed) return;
    // A mark is written ahead of the samples of its time.
    if (record.type === 'mark' && (record.timeMs < this.#fromMs || record.timeMs > this.#toMs)) return;
    if (!this.#open) return this.#skip(record);
    if (this.#toMs === Infinity) return this.#admit(record);
    // Only its tick says whether a sample is still inside.
    this.#sample.push(record);
    const loneGap = record.type === 'gap' && this.#sample.length === 1;
    if (record.type !== 'tick' && record.type !== 'end' && record.type !== 'start' && !loneGap) return;
    this.closed = record.type === 'tick' && record.timeMs > this.#toMs;
    if (!this.closed) for (const each of this.#sample) this.#admit(each);
    this.#sample = [];
  }

  #skip(record: CaptureRecord): void {
    this.#base.apply(record);
    if (record.type === 'start') this.#start = record;
    if (record.type === 'gap' || record.type === 'missing' || record.type === 'mark') this.#sample.push(record);
    if (record.type !== 'tick' || record.timeMs < this.#fromMs || !this.#start) return;

    this.#open = true;
    this.#origin = record;
    const { startedAt, fromMs = 0 } = this.#start;
    const start = {
      ...this.#start,
      startedAt: shiftTimestamp(startedAt, record.timeMs),
      fromMs: roundMs(fromMs + record.timeMs),
    };
    const opening = [start, ...recordsOf(this.#base)];
    for (const each of [...opening, ...this.#sample.splice(0), record]) this.#admit(each);
  }

  #admit(record: CaptureRecord): void {
    const origin = this.#origin;
    if (!origin) return this.#pass(record);
    if (record.type === 'tick') this.#elapsedMs = record.timeMs - origin.timeMs;
    if (record.type !== 'peak' || this.#wasReachedWithin(record)) this.#pass(this.#rebase(record, origin));
  }

  /** A mark covers the whole life of a process, which may be older than the window. */
  #wasReachedWithin(record: PeakRecord): boolean {
    if (record.id === null) return false;
    const older = this.#base.processes.get(record.id);
    if (!older) return true;
    if (this.#elapsedMs < MARK_DELAY_MS) this.#base.apply(record);
    return record.rssBytes > LEAST_RISE * (older.peakRssBytes ?? 0);
  }

  #rebase(record: CaptureRecord, origin: TickRecord): CaptureRecord {
    const shift = (timeMs: number): number => roundMs(Math.max(0, timeMs - origin.timeMs));
    const since = (timeMs: number | null): number | null => (timeMs === null ? null : shift(timeMs));
    switch (record.type) {
      case 'tick':
        return { ...beyond(TICK_COLUMNS, record, origin), unattributedSinceMs: since(record.unattributedSinceMs) };
      case 'process':
        return {
          ...record,
          sinceMs: since(record.sinceMs),
          counters: beyond(PROCESS_COLUMNS, record.counters, this.#base.processes.get(record.id)?.counters),
        };
      case 'thread':
        return {
          ...record,
          sinceMs: since(record.sinceMs),
          counters: beyond(THREAD_COLUMNS, record.counters, this.#base.threads.get(record.id)?.counters),
        };
      case 'briefChildren':
        return { ...record, sinceMs: since(record.sinceMs) };
      case 'spawn':
      case 'exec':
      case 'exit':
      case 'load':
      case 'task':
      case 'taskEnd':
      case 'mark':
        return { ...record, timeMs: shift(record.timeMs) };
      default:
        return record;
    }
  }
}
