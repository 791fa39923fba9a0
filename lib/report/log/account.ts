// Says how many lines of a log were placed, what was assumed to place them, and why the others were not.
import { formatCount, plural } from '../../model/format';
import { shiftTimestamp } from '../../model/timestamp';
import type { Candidate } from './line';

const REASONS = {
  early: 'before the start',
  late: 'after the end',
  untimed: 'before the first line with a time',
  minute: 'with a time that has no seconds',
  impossible: 'with a date or time that does not exist',
  entry: 'in or after JSON with no time that can be read',
  otherDay: 'of another day',
};
export type Reason = keyof typeof REASONS;

export class Account {
  readonly #startedAt: string;
  readonly #durationMs: number;
  readonly #leftOut = new Map<Reason, number>();
  #fromMs = Infinity;
  #toMs = -Infinity;
  #lacks = { date: false, year: false, offset: false };
  #wholeSeconds = false;
  #inside = false;
  /** Of the lines that were placed, those that took the time of the line before. */
  followers = 0;
  sawNul = false;
  fitsUtc = false;

  constructor({ startedAt, durationMs }: { startedAt: string; durationMs: number }) {
    this.#startedAt = startedAt;
    this.#durationMs = durationMs;
  }

  leaveOut(reason: Reason, count = 1): void {
    if (count > 0) this.#leftOut.set(reason, (this.#leftOut.get(reason) ?? 0) + count);
  }

  noteTime({ stamp, standing }: Candidate, timeMs: number): void {
    this.#fromMs = Math.min(this.#fromMs, timeMs);
    this.#toMs = Math.max(this.#toMs, timeMs);
    this.#lacks.date ||= stamp.date.length === 0;
    this.#lacks.year ||= stamp.date.length === 2;
    this.#lacks.offset ||= stamp.offsetMinutes === null;
    this.#wholeSeconds ||= stamp.precision === 'second';
    this.#inside ||= standing === 'inside';
  }

  describe(placed: number, shown: number, doubts: string[]): string {
    const total = [...this.#leftOut.values()].reduce((sum, count) => sum + count, placed);
    if (total === 0) return 'The log is empty.';
    const followers = `, ${formatCount(this.followers)} of them at the time of the line before`;
    const count = `Placed ${formatCount(placed)} of ${plural(total, 'line')}${this.followers > 0 ? followers : ''}.`;
    if (this.#leftOut.get('untimed') === total) return `${count} ${this.#whyNoTime()}`;

    const reasons = [...this.#leftOut].map(([reason, lines]) => `${formatCount(lines)} ${REASONS[reason]}`);
    const { date, year, offset } = this.#lacks;
    const taken = [date ? 'date' : year && 'year', offset && `UTC offset (${this.#startedAt.slice(-6)})`].filter(
      Boolean,
    );
    const span = (fromMs: number, toMs: number): string =>
      `${shiftTimestamp(this.#startedAt, fromMs)} to ${shiftTimestamp(this.#startedAt, toMs)}`;
    return [
      count,
      reasons.length > 0 && `Left out: ${reasons.join(', ')}.`,
      placed === 0 &&
        this.#fromMs <= this.#toMs &&
        `The log runs from ${span(this.#fromMs, this.#toMs)}, and has no line within the capture, ${span(0, this.#durationMs)}.`,
      taken.length > 0 && `Times that lack one got the capture's ${taken.join(' and ')}.`,
      placed === 0 && this.fitsUtc && 'If they are in UTC, have the logger write its offset, or capture with TZ=UTC.',
      placed === 0 &&
        this.#leftOut.has('minute') &&
        'Have the log written with seconds; in PowerShell, use Get-WinEvent or Format-List.',
      placed > 0 && this.#wholeSeconds && 'Times in whole seconds can be up to 1 s early.',
      this.#inside && "The times do not begin their lines or have a logger's name for one, so they may be data.",
      ...doubts,
      shown < placed &&
        `${formatCount(shown)} of the log's ${formatCount(placed)} lines are shown, and the rest are not in this report; one made with --from and --to has more of its part.`,
    ]
      .filter(Boolean)
      .join(' ');
  }

  #whyNoTime(): string {
    return this.sawNul
      ? 'The log is neither UTF-8 text nor UTF-16 with a byte order mark. Unpack it, or save it as UTF-8.'
      : 'No line of the log has a time such as 2019-01-10T14:44:07Z, Jan 10 14:44:07 or 14:44:07.';
  }
}
