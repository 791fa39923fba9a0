import { ProcscopeError } from '../model/errors';
import type { CaptureRecord } from '../model/records';
import { LineDecoder } from './format';
import { unpack } from './gunzip';
import { FORMAT, fromHeader, VERSION } from './header';
import { RecordWindow } from './window';

const LONGEST_LINE = 1 << 20;
const MOST_RECORDS_IN_A_SAMPLE = 2_000_000;

function otherKind(line: string): string {
  if (line.startsWith('\x1f\ufffd')) return 'it is compressed twice; gunzip it first';
  if (line.startsWith('PK\x03\x04')) return 'it is a zip archive; unpack it first';
  if (/^\ufffd\ufffd.?\0/.test(line)) return 'it has been saved as UTF-16; save it as UTF-8';
  if (/^\{\s*$|^\{"startedAt"/.test(line)) return 'it looks like a JSON summary; make a recording with --output';
  return 'its first line is no recording header';
}

/** Turns lines into records, and passes them on a whole sample at a time. */
class Reader {
  /** Set once the header has been read. */
  #decoder: LineDecoder | undefined;
  #sample: CaptureRecord[] = [];
  #lineNumber = 0;
  #blankLength = 0;
  #ended = false;
  /** It is a torn last line unless another follows. */
  #damage: ProcscopeError | undefined;

  constructor(
    private readonly file: string,
    private readonly onRecord: (record: CaptureRecord) => void,
  ) {}

  refuse(what: string): ProcscopeError {
    const [code, verdict] = this.#decoder
      ? (['ERR_RECORDING_DAMAGED', 'is damaged'] as const)
      : (['ERR_NOT_A_RECORDING', 'is not a procscope recording'] as const);
    return new ProcscopeError(code, `${this.file} ${verdict}: line ${Math.max(1, this.#lineNumber)}: ${what}`);
  }

  read(line: string): void {
    this.#lineNumber++;
    if (line.length > LONGEST_LINE) throw this.refuse(this.#decoder ? 'it is longer than 1 MiB' : otherKind(line));
    if (line.trim() === '') {
      if ((this.#blankLength += line.length + 1) > LONGEST_LINE) throw this.refuse('over 1 MiB of it is blank');
      return;
    }
    this.#blankLength = 0;
    let value: unknown;
    try {
      value = JSON.parse(line);
    } catch {
      if (!this.#decoder) throw this.refuse(otherKind(line));
      if (this.#damage) throw this.#damage;
      this.#damage = this.refuse('it is not JSON');
      return;
    }
    if (this.#damage) throw this.#damage;
    if (!this.#decoder) this.#checkVersion(value, line);
    const record = this.#decode(value);
    if (!record) return;
    this.#ended = record.type === 'end';
    if (this.#sample.push(record) > MOST_RECORDS_IN_A_SAMPLE) throw this.refuse('its sample does not end');
    if (record.type !== 'tick' && record.type !== 'start' && !this.#ended) return;
    this.#sample.forEach(this.onRecord);
    this.#sample = [];
  }

  finish(): void {
    if (!this.#decoder) throw this.refuse('it is empty');
    if (!this.#ended) this.onRecord({ type: 'gap', reason: 'recording-cut' });
  }

  #checkVersion(value: unknown, line: string): void {
    const { format, version } = (value ?? {}) as { format?: unknown; version?: unknown };
    if (format !== FORMAT || typeof version !== 'number') throw this.refuse(otherKind(line));
    if (Number.isInteger(version) && version >= 1 && version <= VERSION) return;
    const message = `${this.file}: line ${this.#lineNumber}: it is a recording of version ${version}, and this procscope reads versions 1 to ${VERSION}; upgrade procscope`;
    throw new ProcscopeError('ERR_RECORDING_VERSION', message);
  }

  #decode(value: unknown): CaptureRecord | undefined {
    try {
      if (this.#ended) throw new RangeError('it follows the end of the capture');
      if (this.#decoder) return this.#decoder.decode(value);
      const { start, layout } = fromHeader(value as Record<string, unknown>);
      this.#decoder = new LineDecoder(layout);
      return start;
    } catch (error) {
      throw this.refuse((error as Error).message);
    }
  }
}

/** Streams a recording. Reading stops early once `isDone` says so. */
export async function readRecording(
  file: string | URL,
  onRecord: (record: CaptureRecord) => void,
  isDone: () => boolean,
): Promise<void> {
  const reader = new Reader(String(file), onRecord);
  const text = new TextDecoder();
  let partial = '';
  for await (const chunk of unpack(file, (what) => reader.refuse(what))) {
    // Only the new part is searched, or a long line would be gone through again for each chunk.
    const lines = text.decode(chunk, { stream: true }).split('\n');
    lines[0] = partial + (lines[0] ?? '');
    partial = lines.pop() ?? '';
    for (const line of partial.length > LONGEST_LINE ? [...lines, partial] : lines) {
      reader.read(line);
      if (isDone()) return;
    }
  }
  reader.read(partial);
  reader.finish();
}

/** Streams a part of a recording. If that has no sample, returns how long the recording is. */
export async function readWindow(
  file: string | URL,
  fromMs: number,
  toMs: number,
  pass: (record: CaptureRecord) => void,
): Promise<number | null> {
  const window = new RecordWindow(fromMs, toMs, pass);
  await readRecording(
    file,
    (record) => window.apply(record),
    () => window.closed,
  );
  return window.skippedMs;
}
