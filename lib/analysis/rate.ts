import type { StartRecord } from '../model/records';

/** CPU time grows in steps, so a rate over N steps can be off by one part in N. */
const FEWEST_STEPS = 12;
/** A step can also come late. Where samples are dense, a longer span hides that. */
const PREFERRED_SPAN_MS = 90;
/** More than the longest span has at 1,000 Hz. Only a damaged recording gets there. */
const MOST_POINTS = 400;
/** Room for the tick that reads a light process to come late. */
const LATE_TICK_MS = 15;

/** The tree's recent use of CPU, in percent of one core. */
export class CpuRate {
  readonly #shortestSpanMs: number;
  readonly #lightLagMs: number;
  readonly #lightShare: number;
  readonly #points: { timeMs: number; cpuMs: number }[] = [];

  constructor({ clockStepMs, lightIntervalMs, lightShare }: StartRecord) {
    this.#shortestSpanMs = FEWEST_STEPS * clockStepMs;
    this.#lightLagMs = lightIntervalMs + LATE_TICK_MS;
    this.#lightShare = lightShare;
  }

  /** Spreads CPU time that was found late over the time since the reading before it. Call before `add`. */
  backdate(cpuMs: number, sinceMs: number, nowMs: number): void {
    // Light processes are read in turns, so some are always a little behind. That cancels only if it is left at both ends.
    if (nowMs - sinceMs <= this.#lightLagMs && cpuMs <= this.#lightShare * (nowMs - sinceMs)) return;
    for (let i = this.#points.length - 1; i >= 0; i--) {
      const point = this.#points[i];
      if (!point || point.timeMs <= sinceMs) return;
      point.cpuMs += (cpuMs * (point.timeMs - sinceMs)) / (nowMs - sinceMs);
    }
  }

  /** Takes the cumulative CPU time at a tick, and returns the rate up to there. */
  add(timeMs: number, cpuMs: number): number | null {
    const points = this.#points;
    points.push({ timeMs, cpuMs });
    const startMs = timeMs - Math.max(this.#shortestSpanMs, PREFERRED_SPAN_MS);
    while (points[1] && (points[1].timeMs <= startMs || points.length > MOST_POINTS)) points.shift();
    const first = points[0];
    if (!first || timeMs - first.timeMs < this.#shortestSpanMs) return null;
    return Math.max(0, (100 * (cpuMs - first.cpuMs)) / (timeMs - first.timeMs));
  }
}
