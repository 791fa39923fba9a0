// The ways in which programs write a time. Each pattern sees only a bounded piece of a line.

/** What a time says by itself. A Calendar supplies the rest. */
export interface Stamp {
  spelling: string;
  /** Year, month and day; month and day; or nothing. */
  date: number[];
  /** Whether the date's numbers could be in any order, as in 01/05/26. */
  unordered: boolean;
  /** Since midnight, or NaN where no clock shows such a time. */
  clockMs: number;
  precision: 'minute' | 'second' | 'fraction';
  offsetMinutes: number | null;
  /** The length of an offset that could also be the message's first word, as in `10:00:00 +10 items`. */
  looseOffset: number;
  start: number;
  end: number;
}

/** A time further in than this is part of the message. */
const TIME_WITHIN = 160;
const LONGEST_DATE = 32;

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const MONTH = String.raw`(${MONTHS.join('|')})[a-z]{0,6}\.?`;
const WEEKDAY = String.raw`(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?`;

/** What comes before the clock. `order` names the groups, with `?` where the locale decides. */
const DATES = (
  [
    ['year first', 'ymd', String.raw`(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T_-]|,? {1,2}| - )`],
    ['klog', 'ymd', String.raw`(?<=\b[IWEF])(\d{4})?(\d\d)(\d\d) `],
    ['month first', 'mdy', String.raw`${MONTH} {1,2}(\d\d?),?(?: (\d{4}),?)?(?: at)? {1,2}`],
    ['day first', 'dmy', String.raw`(\d\d?)[-/ ]${MONTH}[-/ ](\d{4}|\d\d),?[ :]`],
    ['dotted', 'dmy', String.raw`(\d\d?)\.(\d\d?)\.(\d{4}),? {1,2}`],
    ['numbers', '???', String.raw`(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d),? {1,2}`],
    ['no separators', 'ymd', String.raw`(\d{4})(\d\d)(\d\d)[T -]`],
  ] as const
).map(([spelling, order, source]) => ({
  spelling,
  order,
  pattern: new RegExp(`(?<!\\d)${WEEKDAY}${source}$`, 'i'),
}));

const CLOCK = /(?<!\d)(\d\d?):(\d\d):(\d\d)(?:\.(\d{1,9})|[,:](\d{3,9}))?(?!\d)(?:\s?([AP])M\b)?/i;
const MINUTE = /(?<![\d:])(\d\d?):(\d\d)(?![\d:])()()()(?:\s?([AP])M\b)?/i;
const COMPACT = /^\[?(20\d\d)(\d\d)(\d\d)T?(\d\d)(\d\d)(\d\d)(?:[.,]?(\d{3,9}))?(?!\d)/;
const EPOCH = /^(\[|\/Date\()?(\d{10,19}(?:\.\d{1,9})?|\d\.\d{1,18}e\+?\d\d?)(?:(?:[+-]\d{4})?\)\/|(?![^\s\],]))/i;
const OFFSET = /( ?(?:UTC|GMT)| )?([+-])(0\d|1[0-4])(?::?(00|30|45))?(?![\w%]|[.:]\d)| ?(?:Z|UTC|GMT)\b/y;
/** As `date` and C's ctime write it. */
const YEAR_AFTER = /(?: [A-Z]{3,5})? (20\d\d)(?![^\s\]:])/y;

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

function fromClock(text: string, match: RegExpExecArray, parts: (string | undefined)[]): Stamp {
  const [hours, minutes, seconds = '', fraction, half] = parts;
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  const valid = Number(hours) < 24 && Number(minutes) < 60 && Number(seconds) <= 60;
  const fractionMs = fraction ? (1000 * Number(fraction)) / 10 ** fraction.length : 0;
  const end = match.index + match[0].length;
  const zone = matchAt(OFFSET, text, end);
  return {
    spelling: 'clock',
    date: [],
    unordered: false,
    clockMs: valid ? ((hour * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000 + fractionMs : NaN,
    precision: fraction ? 'fraction' : seconds ? 'second' : 'minute',
    offsetMinutes: zone && (zone[2] === '-' ? -1 : 1) * (60 * Number(zone[3] ?? 0) + Number(zone[4] ?? 0)),
    looseOffset: zone?.[1] === ' ' ? zone[0].length : 0,
    start: match.index,
    end: end + (zone?.[0].length ?? 0),
  };
}

const toNumber = (part: string): number => Number(part) || MONTHS.indexOf(part.toLowerCase()) + 1;

function withDate(text: string, stamp: Stamp): Stamp {
  const before = text.slice(Math.max(0, stamp.start - LONGEST_DATE), stamp.start);
  for (const { spelling, order, pattern } of DATES) {
    const match = pattern.exec(before);
    if (!match) continue;
    stamp.spelling = spelling;
    stamp.unordered = order === '???';
    stamp.start -= match[0].length;
    for (let i = 0; i < 3; i++) {
      const part = match[1 + (stamp.unordered ? i : order.indexOf('ymd'.charAt(i)))];
      if (part !== undefined) stamp.date.push(toNumber(part));
    }
    const year = order === 'mdy' && stamp.date.length === 2 && matchAt(YEAR_AFTER, text, stamp.end);
    if (year) {
      stamp.date.unshift(Number(year[1]));
      stamp.end += year[0].length;
    }
    break;
  }
  return stamp;
}

function find(pattern: RegExp, line: string): Stamp | null {
  const match = pattern.exec(line.slice(0, TIME_WITHIN + LONGEST_DATE));
  if (!match || match.index > TIME_WITHIN) return null;
  return withDate(line, fromClock(line, match, [match[1], match[2], match[3], match[4] ?? match[5], match[6]]));
}

/** Seconds since 1970, or thousandths, millionths or billionths of them. Their sizes tell them apart. */
function fromEpoch(text: string): Stamp | null {
  const match = EPOCH.exec(text);
  const value = Number(match?.[2]);
  const unit = [1, 1e3, 1e6, 1e9].find((each) => value >= 1e9 * each && value < 4e9 * each);
  if (!match || !unit) return null;
  return {
    spelling: 'epoch',
    date: [1970, 1, 1],
    unordered: false,
    clockMs: (value / unit) * 1000,
    precision: unit === 1 && Number.isInteger(value) ? 'second' : 'fraction',
    offsetMinutes: 0,
    looseOffset: 0,
    start: match[1] === '[' ? 1 : 0,
    end: match[0].length,
  };
}

/** A time that begins the text, and has no colons. */
export function findNumber(text: string): Stamp | null {
  const match = COMPACT.exec(text);
  if (!match) return fromEpoch(text);
  return {
    ...fromClock(text, match, match.slice(4)),
    spelling: 'compact',
    date: match.slice(1, 4).map(Number),
    start: text.startsWith('[') ? 1 : 0,
  };
}

export const findClock = (line: string): Stamp | null => find(CLOCK, line);
export const findMinute = (line: string): Stamp | null => find(MINUTE, line);

/** A value that is a time and nothing else, but for the name of a zone or Go's monotonic reading. */
export function readValue(value: string): Stamp | null {
  const stamp = findNumber(value) ?? findClock(value) ?? findMinute(value);
  if (stamp?.start !== 0 || !/^(?:$| [A-Z]{3,5}(?:$| m=)| ?[[(][\w/ ]+[\])]$)/.test(value.slice(stamp.end))) return null;
  stamp.looseOffset = 0;
  return stamp;
}
