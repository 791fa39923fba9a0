import fs from 'node:fs';
import { describeSystemError, ProcscopeError } from '../model/errors';
import type { CaptureRecord } from '../model/records';
import { LineEncoder } from './format';

const OWNER_ONLY = 0o600;

/** Appends a capture's records to a file. Writes are synchronous, so that nothing piles up behind a slow disk. */
export class RecordingWriter {
  readonly #file: string | URL;
  readonly #encoder = new LineEncoder();
  readonly #existed: boolean;
  #fd: number | undefined;
  #pending = '';
  #started = false;

  /** Fails if the file cannot be written. What it holds is kept until there is a sample to replace it with. */
  constructor(file: string | URL) {
    this.#file = file;
    this.#existed = fs.existsSync(file);
    try {
      this.#fd = fs.openSync(file, fs.constants.O_WRONLY | fs.constants.O_CREAT, OWNER_ONLY);
    } catch (cause) {
      const message = `cannot write ${String(file)}: ${describeSystemError(cause)}; choose another path`;
      throw new ProcscopeError('ERR_OUTPUT_FAILED', message, { cause });
    }
  }

  add(record: CaptureRecord): void {
    if (this.#fd !== undefined) this.#pending += `${this.#encoder.encode(record)}\n`;
  }

  /** Returns why it failed, if it did. After that, nothing more is written. */
  flush(): string | undefined {
    if (this.#fd === undefined || this.#pending === '') return undefined;
    try {
      if (!this.#started) this.#replaceContents(this.#fd);
      fs.writeFileSync(this.#fd, this.#pending);
      return undefined;
    } catch (error) {
      this.close();
      return describeSystemError(error);
    } finally {
      this.#pending = '';
    }
  }

  close(): void {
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
