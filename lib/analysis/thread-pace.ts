import type { Activity, ThreadNode } from '../model/tree';
import type { CaptureState, Observer } from './stream';

/** How often running threads were really read, which can be less often than samples were taken. */
export class ThreadPace implements Observer {
  readonly #capture: CaptureState;
  #usedMs = 0;
  /** Each counts for the share of a core that its thread had used since the one before. */
  #readings = 0;

  constructor(capture: CaptureState) {
    this.#capture = capture;
  }

  ran({ threads }: Activity, timeMs: number): void {
    // A newborn's first reading can follow its birth at once.
    const leastGapMs = this.#capture.start.intervalMs / 2;
    for (let i = 0; i < threads.length; i++) {
      const { usedMs, sinceMs } = threads[i] as ThreadNode;
      this.#usedMs += usedMs;
      this.#readings += usedMs / Math.max(timeMs - sinceMs, leastGapMs);
    }
  }

  /** Time that moves in steps makes it a little noisy, so it is held to the pace of the samples. */
  perSecond(samples: number, durationMs: number): number | null {
    const perMs = Math.min(this.#readings / this.#usedMs, (samples - 1) / durationMs);
    return perMs > 0 && Number.isFinite(perMs) ? Number((1000 * perMs).toPrecision(3)) : null;
  }
}
