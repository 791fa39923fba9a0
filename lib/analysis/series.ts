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
  #values: number[] = [];

  /** Spreads `amount` evenly over a span of time. */
  add(amount: number, fromMs: number, toMs: number): void {
    const last = this.#values.length - 1;
    // Most of what a sample adds is within the last step, and V8 compiles this much in no time.
    if (last >= 0 && fromMs > last * this.#stepMs && toMs <= (last + 1) * this.#stepMs)
      (this.#values[last] as number) += amount;
    else this.#spread(amount, fromMs, toMs);
  }

  #spread(amount: number, fromMs: number, toMs: number): void {
    if (toMs > this.#stepMs * MOST_STEPS) this.#coarsen(stepFor(toMs));
    const stepMs = this.#stepMs;
    const last = Math.max(0, Math.ceil(toMs / stepMs) - 1);
    let left = amount;
    for (let step = Math.max(0, Math.floor(fromMs / stepMs)); step < last; step++) {
      const part = (amount * ((step + 1) * stepMs - Math.max(fromMs, step * stepMs))) / (toMs - fromMs);
      this.#addAt(step, part);
      left -= part;
    }
    this.#addAt(last, left);
  }

  merge(other: Series): void {
    if (other.#stepMs > this.#stepMs) this.#coarsen(other.#stepMs);
    other.#values.forEach((value, step) => this.#addAt(Math.floor((step * other.#stepMs) / this.#stepMs), value));
  }

  /** One value for each step of `stepFor(durationMs)`. */
  values(durationMs: number): number[] {
    const copy = new Series();
    copy.#stepMs = stepFor(durationMs);
    copy.merge(this);
    return Array.from({ length: Math.ceil(durationMs / copy.#stepMs) }, (_, step) => copy.#values[step] ?? 0);
  }

  #coarsen(stepMs: number): void {
    const [fine, ratio] = [this.#values, stepMs / this.#stepMs];
    this.#stepMs = stepMs;
    this.#values = [];
    fine.forEach((value, step) => this.#addAt(Math.floor(step / ratio), value));
  }

  #addAt(step: number, amount: number): void {
    while (this.#values.length < step) this.#values.push(0);
    this.#values[step] = (this.#values[step] ?? 0) + amount;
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
