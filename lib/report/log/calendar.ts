// Takes what a log's times lack from the capture: the year, the date, the order of day and month, and the UTC offset.
import type { Stamp } from './spellings';

const DAY_MS = 86_400_000;
/** Threads write their lines a little out of order. A clock that goes back further has started again. */
const DISORDER_MS = 60_000;

/** Where the year, the month and the day are. */
const ORDERS = [
  { name: 'month/day/year', places: [2, 0, 1] },
  { name: 'day/month/year', places: [2, 1, 0] },
  { name: 'year/month/day', places: [0, 1, 2] },
];
type Order = (typeof ORDERS)[number];

/** The times at which lines are wanted, counted from `startedAt`. */
export interface Span {
  startedAt: string;
  fromMs: number;
  toMs: number;
}

function midnight(year = NaN, month = NaN, day = NaN): number {
  const fullYear = year < 100 ? 2000 + year : year;
  const ms = Date.UTC(fullYear, month - 1, day);
  return month >= 1 && month <= 12 && day >= 1 && (day <= 28 || ms < Date.UTC(fullYear, month, 1)) ? ms : NaN;
}

export class Calendar {
  readonly #span: Span;
  readonly #originMs: number;
  readonly #offsetMs: number;
  readonly #retract: () => void;
  #orders = ORDERS;
  #order: Order | undefined;
  #ambiguousDate: number[] | undefined;
  #lastClockMs = -Infinity;
  #wentBack = false;
  #passes = 0;

  /** `retract` is called when the times that fell within the span so far turn out to be of another day. */
  constructor(span: Span, retract: () => void = () => {}) {
    this.#span = span;
    this.#retract = retract;
    this.#originMs = Date.parse(span.startedAt);
    this.#offsetMs = Date.parse(`${span.startedAt.slice(0, -6)}Z`) - this.#originMs;
  }

  /** NaN if there is no such time. */
  resolve({ date, unordered, clockMs, offsetMinutes }: Stamp): number {
    const sinceMs = clockMs - (offsetMinutes === null ? this.#offsetMs : offsetMinutes * 60_000) - this.#originMs;
    if (Number.isNaN(sinceMs)) return NaN;
    if (unordered) return this.#inSomeOrder(date, sinceMs);
    if (date.length === 3) return midnight(date[0], date[1], date[2]) + sinceMs;
    if (date.length === 0) return this.#onSomeDay(sinceMs);
    const year = parseInt(this.#span.startedAt);
    return this.#nearest([year, year - 1, year + 1].map((each) => midnight(each, date[0], date[1]) + sinceMs));
  }

  /** How far a time is outside the span. */
  distance(timeMs: number): number {
    return Math.max(0, this.#span.fromMs - timeMs, timeMs - this.#span.toMs);
  }

  /** The choices that could have been made otherwise. */
  doubts(): string[] {
    const doubts = [];
    if (this.#order && this.#ambiguousDate && this.#orders.length > 1) {
      const date = this.#ambiguousDate.join('/');
      doubts.push(`The date ${date} is ambiguous, and was read as ${this.#order.name}, which fits the capture.`);
    }
    if (this.#passes > 1)
      doubts.push(`The day is ambiguous: the log passes this time of day ${this.#passes} times, and the last was taken.`);
    return doubts;
  }

  #nearest(times: number[]): number {
    return times.reduce((best, each) => (Number.isNaN(best) || this.distance(each) < this.distance(best) ? each : best));
  }

  /** One order holds for the whole log: the first to fit the capture, until some date rules it out. */
  #inSomeOrder(date: number[], sinceMs: number): number {
    const read = ({ places }: Order): number => midnight(...places.map((place) => date[place])) + sinceMs;
    const possible = this.#orders.filter((order) => !Number.isNaN(read(order)));
    if (possible.length === 0) return NaN;
    this.#orders = possible;
    if (this.#order && !possible.includes(this.#order)) {
      this.#order = this.#ambiguousDate = undefined;
      this.#retract();
    }
    const times = possible.map(read);
    const timeMs = this.#order ? read(this.#order) : this.#nearest(times);
    if (this.distance(timeMs) === 0 && times.some((each) => each !== timeMs)) {
      this.#order ??= possible[times.indexOf(timeMs)];
      this.#ambiguousDate ??= date;
    }
    return timeMs;
  }

  #onSomeDay(sinceMs: number): number {
    const firstFrom = (fromMs: number): number => sinceMs + DAY_MS * Math.ceil((fromMs - sinceMs) / DAY_MS);
    const first = firstFrom(this.#span.fromMs);
    // In a capture of over a day, only the order of the lines tells the days apart.
    const next = firstFrom(Math.max(this.#span.fromMs, this.#lastClockMs - DISORDER_MS));
    const timeMs = this.#nearest([next, first, first - DAY_MS]);
    this.#wentBack ||= timeMs < this.#lastClockMs - DISORDER_MS;
    this.#lastClockMs = timeMs;
    if (this.distance(timeMs) === 0) {
      if (this.#passes > 0 && this.#wentBack) this.#retract();
      if (this.#passes === 0 || this.#wentBack) this.#passes++;
      this.#wentBack = false;
    }
    return timeMs;
  }
}
