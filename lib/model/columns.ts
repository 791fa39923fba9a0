// A table of counters is a function that takes its columns from a ColumnReader, in order.

/** `running` includes waiting for a core; `blocked` is an uninterruptible wait, mostly for a disk. */
export type State = 'running' | 'sleeping' | 'blocked' | 'stopped' | 'exited';

/** By their number in native/core/readings.h. */
export const STATES: readonly (State | null)[] = [null, 'running', 'sleeping', 'blocked', 'stopped', 'exited'];

/** Gives the next column of a row. Each method is a kind of column, and no value is negative. */
export interface ColumnReader {
  /** Cumulative milliseconds, which are 0 until they are known. */
  cpuTime(): number;
  /** Cumulative milliseconds. */
  time(): number | null;
  /** A cumulative whole number. */
  count(): number | null;
  /** A whole number that says how things stand, and may fall. */
  gauge(): number | null;
  state(): State | null;
}

export type ColumnKind = keyof ColumnReader;

export interface Column<Row> {
  readonly name: keyof Row & string;
  readonly kind: ColumnKind;
}

export const isTime = (kind: ColumnKind): boolean => kind === 'cpuTime' || kind === 'time';
export const isCumulative = (kind: ColumnKind): boolean => isTime(kind) || kind === 'count';

export function columnsOf<Row extends object>(table: (next: ColumnReader) => Row): Column<Row>[] {
  // Each column is given its own kind for a value.
  const kinds = table(new Proxy({} as ColumnReader, { get: (_, kind) => () => kind }));
  return Object.entries(kinds as Record<string, ColumnKind>).map(([name, kind]) => ({ name, kind }) as Column<Row>);
}

/** Reads rows of numbers in which NaN is unknown. */
export class RowReader implements ColumnReader {
  // V8's interpreter reads these faster than #private fields.
  private values: ArrayLike<number> = [];
  private at = 0;

  constructor(private readonly unitsPerMs = 1) {}

  seek(values: ArrayLike<number>, at = 0): this {
    this.values = values;
    this.at = at;
    return this;
  }

  cpuTime(): number {
    return ((this.values[this.at++] as number) || 0) / this.unitsPerMs;
  }

  time(): number | null {
    const value = this.values[this.at++] as number;
    return value >= 0 ? value / this.unitsPerMs : null;
  }

  count(): number | null {
    const value = this.values[this.at++] as number;
    return value >= 0 ? value : null;
  }

  gauge(): number | null {
    const value = this.values[this.at++] as number;
    return value >= 0 ? value : null;
  }

  state(): State | null {
    return STATES[(this.values[this.at++] as number) || 0] ?? null;
  }
}
