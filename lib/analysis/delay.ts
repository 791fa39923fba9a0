import type { TickRecord } from '../model/records';
import type { Activity, ThreadNode } from '../model/tree';
import type { ThreadCounters } from '../model/types';
import type { OthersUse } from './others';
import { roundMs } from './rounding';
import type { CaptureState, Observer } from './stream';

/** A wait is counted once it is over, so a step must hold several. */
const STEP_MS = 200;

/**
 * Estimates how much longer a capture took because others had the cores. The threads' waits cannot just be added: they
 * overlap, and a tree that wants more cores than there are waits for itself.
 */
export class Delay implements Observer {
  readonly #capture: CaptureState;
  readonly #ran = new Set<ThreadNode>();
  readonly #counted = new WeakMap<ThreadNode, ThreadCounters>();
  #from = { timeMs: 0, cpuMs: 0 };
  #last = this.#from;
  #delayMs: number | null = null;
  /** Time that cannot have been lost to others, as they used less than that. */
  #undisturbedMs = 0;

  constructor(capture: CaptureState) {
    this.#capture = capture;
  }

  noteOthers({ fromMs, toMs, cores }: OthersUse): void {
    this.#undisturbedMs += Math.max(0, 1 - cores) * (toMs - fromMs);
  }

  ran({ threads }: Activity): void {
    for (let i = 0; i < threads.length; i++) this.#ran.add(threads[i] as ThreadNode);
  }

  tick(tick: TickRecord): void {
    this.#last = tick;
    if (tick.timeMs - this.#from.timeMs < STEP_MS) return;
    this.#delayMs = this.#soFar();
    for (const thread of this.#ran) this.#counted.set(thread, thread.counters);
    this.#ran.clear();
    this.#from = tick;
  }

  get ms(): number | null {
    const delayMs = this.#soFar();
    return delayMs === null ? null : roundMs(Math.max(0, Math.min(delayMs, this.#last.timeMs - this.#undisturbedMs)));
  }

  #soFar(): number | null {
    let [readMs, queuedMs] = [0, 0];
    for (const thread of this.#ran) {
      const [now, before] = [thread.counters, this.#counted.get(thread)];
      if (now.runQueueMs === null) continue;
      readMs += now.cpuMs - (before?.cpuMs ?? 0);
      queuedMs += now.runQueueMs - (before?.runQueueMs ?? 0);
    }
    const [spanMs, cpuMs] = [this.#last.timeMs - this.#from.timeMs, this.#last.cpuMs - this.#from.cpuMs];
    if (readMs <= 0 || spanMs <= 0) return this.#delayMs;
    // Processes that were too brief to read are taken to have waited as the others did.
    const wantedMs = cpuMs + queuedMs * Math.max(1, cpuMs / readMs);
    const cores = Math.min(Math.max(1, wantedMs / spanMs), this.#capture.start.platform.cpus);
    return (this.#delayMs ?? 0) + Math.max(0, Math.min(spanMs, wantedMs) - cpuMs / cores);
  }
}
