// Which process a quiet tree is waiting for.
import type { ProcessNode } from '../../model/tree';
import type { State } from '../../model/types';
import { INPUT, TIMER } from '../findings/stall';

/** Only those that ran last are looked at, so a large idle tree is never walked. */
const MOST_RECENT = 16;
const MOST_THREADS = 64;
/** The parent of a vfork waits uninterruptibly, and for no disk. */
const CHILD = /do_wait|vfork|kernel_clone|do_fork/;

export interface Wait {
  process: ProcessNode;
  role: string;
  state: State | null;
  waitingIn: string | null;
  /** How well it explains the quiet. */
  rank: number;
}

function rankOf(state: State | null, waitingIn: string, isMain: boolean): number {
  if (CHILD.test(waitingIn)) return 0;
  if (state === 'blocked') return 7;
  if (state === 'running') return 6;
  if (state === 'stopped') return 5;
  // Any other thread that sleeps is most likely a runtime's own timer.
  if (isMain && TIMER.test(waitingIn)) return 4;
  if (INPUT.test(waitingIn)) return 3;
  return isMain ? 2 : 0;
}

export class Waits {
  readonly #recent = new Set<ProcessNode>();

  note(process: ProcessNode): void {
    this.#recent.delete(process);
    if (process.counters.state === 'exited') return;
    this.#recent.add(process);
    if (this.#recent.size > MOST_RECENT) this.#recent.delete(this.#recent.values().next().value as ProcessNode);
  }

  /** Of two that explain as much, the younger: a parent mostly waits for its child. */
  find(): Wait | undefined {
    let best: Wait | undefined;
    const offer = (process: ProcessNode, state: State | null, waitingIn: string | null, rank: number): void => {
      if (!best || (rank - best.rank || process.id - best.process.id) > 0)
        best = { process, role: process.role, state: rank > 0 ? state : 'sleeping', waitingIn, rank };
    };
    for (const process of this.#recent) {
      if (process.threads.size === 0) offer(process, null, null, 1);
      let seen = 0;
      for (const { counters, waitingIn } of process.threads) {
        offer(process, counters.state, waitingIn, rankOf(counters.state, waitingIn ?? '', seen === 0));
        if (++seen === MOST_THREADS) break;
      }
    }
    return best;
  }
}
