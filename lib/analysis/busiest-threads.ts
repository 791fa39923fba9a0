import type { ProcessNode, ThreadNode } from '../model/tree';
import type { Thread } from '../model/types';
import { roundMs } from './rounding';
import type { Observer } from './stream';
import { ownWakeups, summarizeCalls } from './syscalls';

const KEPT = 20;

function busiest(threads: ThreadNode[]): ThreadNode[] {
  return threads.sort((a, b) => b.counters.cpuMs - a.counters.cpuMs || a.id - b.id).slice(0, KEPT);
}

/** Remembers the few ended threads that could be among the busiest. */
export class BusiestThreads implements Observer {
  #ended: ThreadNode[] = [];

  threadExit(thread: ThreadNode): void {
    if (this.#ended.push(thread) > 4 * KEPT) this.#ended = busiest(this.#ended);
  }

  list(alive: Iterable<ThreadNode>, nowMs: number, roleOf: (process: ProcessNode) => string): Thread[] {
    return busiest([...this.#ended, ...alive]).map(
      ({ process, tid, name, startMs, endMs, counters, lastWaitingIn, calls }) => ({
        pid: process.pid,
        tid,
        name,
        role: roleOf(process),
        durationMs: roundMs(Math.max(0, (endMs ?? nowMs) - startMs)),
        cpuMs: counters.cpuMs,
        userMs: counters.userMs,
        kernelMs: counters.kernelMs,
        runQueueMs: counters.runQueueMs,
        contextSwitches: counters.contextSwitches,
        wakeups: ownWakeups(counters.wakeups, calls),
        waitingIn: lastWaitingIn,
        syscalls: calls && summarizeCalls(calls),
      }),
    );
  }
}
