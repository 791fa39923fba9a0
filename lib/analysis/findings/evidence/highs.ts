/** A new high of some figure, and how much CPU time its process had wanted by then. */
export interface High {
  timeMs: number;
  value: number;
  wantedMs: number;
}

const MOST_KEPT = 40;
const QUARTERS = [0, 1, 2, 3];
/** Of an even share of the rise. */
const LEAST_IN_A_QUARTER = 0.3;

/** The highs of one figure, thinned so that the older are further apart. A collected heap's saw-tooth sets none. */
export class Highs {
  readonly #highs: High[];

  constructor(first: High) {
    this.#highs = [first];
  }

  get last(): High {
    return this.#highs.at(-1) as High;
  }

  get ageMs(): number {
    return this.last.timeMs - (this.#highs[0] as High).timeMs;
  }

  add(high: High): void {
    const highs = this.#highs;
    if (highs.push(high) <= MOST_KEPT) return;
    const lossAt = (i: number): number =>
      ((highs[i + 1]?.timeMs ?? Infinity) - (highs[i - 1]?.timeMs ?? -Infinity)) /
      (high.timeMs - (highs[i] as High).timeMs);
    highs.splice(
      highs.reduce((least, _, i) => (lossAt(i) < lossAt(least) ? i : least), 1),
      1,
    );
  }

  /** The high as it stood `spanMs` before the last, if it has risen in each quarter of that time. */
  steadySince(spanMs: number): High | undefined {
    const { timeMs, value } = this.last;
    const at = (quarter: number): High | undefined =>
      this.#highs.findLast((high) => high.timeMs <= timeMs - ((4 - quarter) * spanMs) / 4);
    const first = at(0);
    if (!first) return undefined;
    const least = (LEAST_IN_A_QUARTER * (value - first.value)) / 4;
    return QUARTERS.every((quarter) => (at(quarter + 1)?.value ?? 0) - (at(quarter)?.value ?? 0) > least)
      ? first
      : undefined;
  }
}
