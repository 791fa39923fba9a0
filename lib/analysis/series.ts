const MOST_STEPS = 64;
const FINEST_STEP_MS = 10;

/** The step of a timeline that covers `durationMs`. */
export function stepFor(durationMs: number): number {
  let stepMs = FINEST_STEP_MS;
  while (stepMs * MOST_STEPS < durationMs) stepMs *= 2;
  return stepMs;
}

/** An amount over time, in constant memory: the steps double as the capture grows. */
export class Series {
  #stepMs = FINEST_STEP_MS;
  readonly #values = new Float64Array(MOST_STEPS);

  /** Spreads `amount` evenly over a span of time. */
  add(amount: number, fromMs: number, toMs: number): void {
    if (toMs > this.#stepMs * MOST_STEPS) this.#coarsen(stepFor(toMs));
    const stepMs = this.#stepMs;
    const last = toMs > 0 ? Math.ceil(toMs / stepMs) - 1 : 0;
    let left = amount;
    for (let step = fromMs > 0 ? Math.floor(fromMs / stepMs) : 0; step < last; step++) {
      const part = (amount * ((step + 1) * stepMs - Math.max(fromMs, step * stepMs))) / (toMs - fromMs);
      (this.#values[step] as number) += part;
      left -= part;
    }
    (this.#values[last] as number) += left;
  }

  merge(other: Series): void {
    if (other.#stepMs > this.#stepMs) this.#coarsen(other.#stepMs);
    this.#addSteps(other.#values, other.#stepMs);
  }

  /** One value for each step of `stepFor(durationMs)`. */
  values(durationMs: number): number[] {
    const copy = new Series();
    copy.#stepMs = stepFor(durationMs);
    copy.merge(this);
    return Array.from(copy.#values.subarray(0, Math.ceil(durationMs / copy.#stepMs)));
  }

  #coarsen(stepMs: number): void {
    const [fine, fineStepMs] = [this.#values.slice(), this.#stepMs];
    this.#stepMs = stepMs;
    this.#values.fill(0);
    this.#addSteps(fine, fineStepMs);
  }

  #addSteps(values: Float64Array, stepMs: number): void {
    for (let step = 0; step < MOST_STEPS; step++)
      (this.#values[Math.floor((step * stepMs) / this.#stepMs)] as number) += values[step] as number;
  }
}

/** A Summary's timeline as cores in use, in `count` equal parts of the capture. */
export function coresOverTime(cpuMs: readonly number[], stepMs: number, durationMs: number, count: number): number[] {
  const partMs = durationMs / count;
  return Array.from({ length: count }, (_, part) =>
    cpuMs.reduce((cores, amount, step) => {
      const [fromMs, toMs] = [step * stepMs, Math.min((step + 1) * stepMs, durationMs)];
      const overlapMs = Math.min(toMs, (part + 1) * partMs) - Math.max(fromMs, part * partMs);
      return overlapMs > 0 ? cores + (amount * overlapMs) / (toMs - fromMs) / partMs : cores;
    }, 0),
  );
}
