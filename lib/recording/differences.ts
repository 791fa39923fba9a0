// A row of counters, as its differences from the row before.
import { type Column, isTime, type State, STATES } from '../model/columns';

/** Whole numbers: microseconds for times, and an index for a state. NaN is unknown. */
export type Values = number[];
type Difference = number | null | [number];

/** For each column of a file, its index in our own table, or -1 if we do not know it. */
export type Places = readonly number[];

export const toMicros = (ms: number): number => Math.round(ms * 1000);

export function toValues<Row>(columns: readonly Column<Row>[], row: Row): Values {
  return columns.map(({ name, kind }) => {
    const value = row[name] as number | State | null;
    if (value === null) return NaN;
    if (typeof value === 'string') return STATES.indexOf(value);
    return isTime(kind) ? toMicros(value) : Math.round(value);
  });
}

export function differences(values: Values, before: Values): Difference[] {
  const line = values.map((value, i): Difference => {
    const old = before[i] as number;
    if (value >= 0) return old >= 0 ? value - old : [value];
    return old >= 0 ? null : 0;
  });
  while (line.at(-1) === 0) line.pop();
  return line;
}

/** Changes `values` by the differences in `line` from `start` on. */
export function applyDifferences(values: Values, places: Places, line: readonly unknown[], start: number): void {
  if (line.length - start > places.length) throw new RangeError('it has too many fields');
  for (let i = start; i < line.length; i++) {
    const difference = line[i];
    const place = places[i - start] as number;
    if (difference === 0 || place < 0) continue;
    let value: unknown = difference;
    if (typeof difference === 'number') value = (values[place] as number) + difference;
    else if (Array.isArray(difference)) value = difference[0];
    if (value !== null && !(Number.isInteger(value) && (value as number) >= 0))
      throw new RangeError('a counter is not a count');
    values[place] = (value as number | null) ?? NaN;
  }
}
