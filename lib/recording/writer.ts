import fs from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describeSystemError, ProcscopeError } from '../model/errors';
import type { CaptureRecord } from '../model/records';
import { LineEncoder } from './format';

const OWNER_ONLY = 0o600;
/** A compressed file is a row of whole gzip members, so that it is valid after each. A longer one shrinks more. */
const MEMBER = { ms: 1000, length: 131_072 };

/** Appends a capture's records to a file. Writes are synchronous, so that nothing piles up behind a slow disk. */
export class RecordingWriter {
  readonly #file: string | URL;
  readonly #encoder = new LineEncoder();
  readonly #existed: boolean;
  readonly #compressed: boolean;
  #dueAtMs = 0;
  #fd: number | undefined;
  #pending = '';
  #started = false;

  /** Fails if the file cannot be written. What it holds is kept until there is a sample to replace it with. */
  constructor(file: string | URL) {
    this.#file = file;
    this.#compressed = /\.gz$/i.test(String(file));
    this.#existed = fs.existsSync(file);
    try {
      this.#fd = fs.openSync(file, fs.constants.O_WRONLY | fs.constants.O_CREAT, OWNER_ONLY);
    } catch (cause) {
      const message = `cannot write ${String(file)}: ${describeSystemError(cause)}; choose another path`;
      throw new ProcscopeError('ERR_OUTPUT_FAILED', message, { cause });
    }
  }

  /** Whether it is writing that file, by any name. */
  holds(file: string | URL): boolean {
    if (this.#fd === undefined || !fs.existsSync(file)) return false;
    if (String(file) === String(this.#file)) return true;
    const [ours, other] = [fs.fstatSync(this.#fd, { bigint: true }), fs.statSync(file, { bigint: true })];
    return ours.ino !== 0n && ours.ino === other.ino && ours.dev === other.dev;
  }

  add(record: CaptureRecord): void {
    if (this.#fd !== undefined) this.#pending += `${this.#encoder.encode(record)}\n`;
    if (record.type === 'end') this.#dueAtMs = 0;
  }

  /** Returns why it failed, if it did. After that, nothing more is written. */
  flush(): string | undefined {
    if (this.#fd === undefined || this.#pending === '') return undefined;
    if (this.#compressed && this.#pending.length < MEMBER.length && performance.now() < this.#dueAtMs) return undefined;
    this.#dueAtMs = performance.now() + MEMBER.ms;
    try {
      if (!this.#started) this.#replaceContents(this.#fd);
      fs.writeFileSync(this.#fd, this.#compressed ? gzipSync(this.#pending) : this.#pending);
      return undefined;
    } catch (error) {
      this.#release();
      return describeSystemError(error);
    } finally {
      this.#pending = '';
    }
  }

  close(): void {
    // A capture that fails has no end record to bring out what has been held back.
    this.#dueAtMs = 0;
    if (this.#compressed && this.#started) this.flush();
    this.#release();
  }

  #release(): void {
    const fd = this.#fd;
    this.#fd = undefined;
    try {
      if (fd !== undefined) fs.closeSync(fd);
      if (fd !== undefined && !this.#started && !this.#existed) fs.unlinkSync(this.#file);
    } catch {
      // Nothing of the capture is at stake.
    }
  }

  #replaceContents(fd: number): void {
    this.#started = true;
    const stats = fs.fstatSync(fd);
    if (!this.#existed || !stats.isFile()) return;
    fs.ftruncateSync(fd);
    if (stats.uid === process.getuid?.()) fs.fchmodSync(fd, OWNER_ONLY);
  }
}
