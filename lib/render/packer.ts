import type { CaptureRecord } from '../model/records';
import { LineEncoder } from '../recording/format';
import { pack } from '../report/html';

/** In characters. The page unpacks one piece at a time, and can give up between two. */
const PIECE = 1 << 19;
const MOST_PACKED = 12_000_000;

/** Packs the records that a page was made from, so that it can analyse any range of them. */
export class RecordingPacker {
  readonly #encoder = new LineEncoder();
  readonly #pieces: string[] = [];
  #pending = '';
  #size = 0;

  readonly add = (record: CaptureRecord): void => {
    if (this.#size > MOST_PACKED) return;
    this.#pending += `${this.#encoder.encode(record)}\n`;
    if (this.#pending.length >= PIECE) this.#flush();
  };

  /** Null if they are too large for a page. */
  finish(): string[] | null {
    this.#flush();
    return this.#size > MOST_PACKED ? null : this.#pieces;
  }

  #flush(): void {
    const piece = pack(this.#pending);
    this.#pieces.push(piece);
    this.#size += piece.length;
    this.#pending = '';
  }
}
