import type { ThreadNode } from '../model/tree';
import type { Thread } from '../model/types';
import { roundMs } from './rounding';

const KEPT = 20;

function busiest(threads: ThreadNode[]): ThreadNode[] {
  return threads.sort((a, b) => b.counters.cpuMs - a.counters.cpuMs || a.id - b.id).slice(0, KEPT);
}

/** Remembers the few ended threads that could be among the busiest. */
export class BusiestThreads {
  #ended: ThreadNode[] = [];

  end(thread: ThreadNode): void {
    if (this.#ended.push(thread) > 4 * KEPT) this.#ended = busiest(this.#ended);
  }

  list(alive: Iterable<ThreadNode>, nowMs: number): Thread[] {
    return busiest([...this.#ended, ...alive]).map(({ process, tid, name, startMs, endMs, counters }) => ({
      pid: process.pid,
      tid,
      name,
      role: process.role,
      durationMs: roundMs((endMs ?? nowMs) - startMs),
      cpuMs: counters.cpuMs,
      userMs: counters.userMs,
      kernelMs: counters.kernelMs,
      runQueueMs: counters.runQueueMs,
      contextSwitches: counters.contextSwitches,
      wakeups: counters.wakeups,
    }));
  }
}
