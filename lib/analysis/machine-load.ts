import { KINDS } from '../model/kinds';
import type { LoadRecord, TickRecord } from '../model/records';
import type { Finding, MachineLoad } from '../model/types';
import { roundMs } from './rounding';
import type { CaptureState, Observer } from './stream';

/** A part that is smaller, of the busy time or of a core, is what any machine spends on interrupts. */
const LEAST_TO_EXPLAIN = 0.1;

export function muchIsUnseen(machine: MachineLoad | null): boolean {
  return !!machine && (machine.unseenMs ?? 0) > LEAST_TO_EXPLAIN * Math.max(machine.busyMs ?? 0, machine.durationMs);
}

/** The machine's idle time, and the CPU time that we could account for at that moment. */
interface Point extends LoadRecord {
  seenMs: number;
}

/** Holds the time that the processors were busy against what the visible processes used. */
export class MachineLoads implements Observer {
  readonly #capture: CaptureState;
  #pending: LoadRecord | undefined;
  #first: Point | undefined;
  #last: Point | undefined;
  #hidesProcesses = false;
  #ticks = 0;

  constructor(capture: CaptureState) {
    this.#capture = capture;
  }

  load(record: LoadRecord): void {
    if (this.#capture.start.wholeMachine) this.#pending = record;
  }

  gap({ reason }: { reason: string }): void {
    this.#hidesProcesses ||= reason === 'hidden';
  }

  tick({ cpuMs, ownCpuMs }: TickRecord): void {
    // The counters of the first sample are older than its time, by as long as it took to find every process.
    if (this.#ticks++ === 0) this.#pending = undefined;
    if (!this.#pending) return;
    this.#last = { ...this.#pending, seenMs: cpuMs + ownCpuMs };
    this.#first ??= this.#last;
    this.#pending = undefined;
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
    if (!first || !last || last === first) return { durationMs: 0, busyMs: null, unseenMs: null };
    const durationMs = roundMs(last.timeMs - first.timeMs);
    const busyMs = start.platform.cpus * durationMs - (last.idleMs - first.idleMs);
    const unseenMs = Math.max(0, busyMs - (last.seenMs - first.seenMs));
    return { durationMs, busyMs: roundMs(last.seenMs - first.seenMs + unseenMs), unseenMs: roundMs(unseenMs) };
  }
}
