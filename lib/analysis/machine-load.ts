import { KINDS } from '../model/kinds';
import type { Finding, MachineLoad } from '../model/types';
import { coresBetween, type Load } from './load';
import { roundMs } from './rounding';
import type { CaptureState, Observer } from './stream';

/** A part that is smaller, of the busy time or of a core, is what any machine spends on interrupts. */
const LEAST_TO_EXPLAIN = 0.1;

export function muchIsUnseen(machine: MachineLoad | null): boolean {
  return !!machine && (machine.unseenMs ?? 0) > LEAST_TO_EXPLAIN * Math.max(machine.busyMs ?? 0, machine.durationMs);
}

/** Holds the time that the processors were busy against what the visible processes used. */
export class MachineLoads implements Observer {
  readonly #capture: CaptureState;
  #first: Load | undefined;
  #last: Load | undefined;
  #hidesProcesses = false;
  #hasSampled = false;

  constructor(capture: CaptureState) {
    this.#capture = capture;
  }

  load(load: Load): void {
    // The counters of the first sample are older than its time, by as long as it took to find every process.
    if (!this.#hasSampled) return;
    this.#first ??= load;
    this.#last = load;
  }

  gap({ reason }: { reason: string }): void {
    this.#hidesProcesses ||= reason === 'hidden';
  }

  tick(): void {
    this.#hasSampled = true;
  }

  /** Why a fault of that kind can be in the part of the machine that was not seen, if it can. */
  unchecked(kind: Finding['kind']): string | undefined {
    if (this.#hidesProcesses && kind !== 'limit') return "other users' processes are hidden";
    const isBlind = KINDS[kind].usesCpu && muchIsUnseen(this.describe());
    return isBlind ? "part of the machine's busy time was not seen" : undefined;
  }

  describe(): MachineLoad | null {
    const [{ start }, first, last] = [this.#capture, this.#first, this.#last];
    if (!start.wholeMachine) return null;
    if (!first || !last || last.timeMs <= first.timeMs) return { durationMs: 0, busyMs: null, unseenMs: null };
    const durationMs = roundMs(last.timeMs - first.timeMs);
    const { busy, tree, own } = coresBetween(first, last, start.platform.cpus);
    const unseen = Math.max(0, busy - tree - own);
    return { durationMs, busyMs: roundMs((tree + own + unseen) * durationMs), unseenMs: roundMs(unseen * durationMs) };
  }
}
