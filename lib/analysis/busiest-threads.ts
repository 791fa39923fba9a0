import { sumOf } from '../model/sum';
import type { ProcessNode, ThreadNode } from '../model/tree';
import type { Thread } from '../model/types';
import { roundMs } from './rounding';
import type { CaptureState, Observer } from './stream';
import { ownWakeups, summarizeCalls } from './syscalls';

function busiest(threads: ThreadNode[], most: number): ThreadNode[] {
  return threads.sort((a, b) => b.counters.cpuMs - a.counters.cpuMs || a.id - b.id).slice(0, most);
}

/** Remembers the few ended threads that could be among the busiest. */
export class BusiestThreads implements Observer {
  readonly #capture: CaptureState;
  #ended: ThreadNode[] = [];
  #endedThatRan = 0;

  constructor(capture: CaptureState) {
    this.#capture = capture;
  }

  threadExit(thread: ThreadNode): void {
    const { listed } = this.#capture.start;
    if (thread.counters.cpuMs > 0) this.#endedThatRan++;
    if (this.#ended.push(thread) > 4 * listed) this.#ended = busiest(this.#ended, listed);
  }

  /** How many that ran are not in the list. */
  omitted(): number {
    const { tree, start } = this.#capture;
    const alive = sumOf(tree.threads.values(), ({ counters }) => Number(counters.cpuMs > 0));
    return Math.max(0, this.#endedThatRan + alive - start.listed);
  }

  list(alive: Iterable<ThreadNode>, nowMs: number, roleOf: (process: ProcessNode) => string): Thread[] {
    return busiest([...this.#ended, ...alive], this.#capture.start.listed).map(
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
