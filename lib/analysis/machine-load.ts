import type { LoadRecord, TickRecord } from '../model/records';
import type { MachineLoad } from '../model/types';
import { roundMs } from './rounding';
import type { CaptureState, Observer } from './stream';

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

  constructor(capture: CaptureState) {
    this.#capture = capture;
  }

  load(record: LoadRecord): void {
    if (this.#capture.start.wholeMachine) this.#pending = record;
  }

  tick({ cpuMs, ownCpuMs }: TickRecord): void {
    if (!this.#pending) return;
    this.#last = { ...this.#pending, seenMs: cpuMs + ownCpuMs };
    this.#first ??= this.#last;
    this.#pending = undefined;
  }

  describe(): MachineLoad | null {
    const [{ start }, first, last] = [this.#capture, this.#first, this.#last];
    if (!start.wholeMachine) return null;
    if (!first || !last || last === first) return { busyMs: null, unseenMs: null };
    const busyMs = start.platform.cpus * (last.timeMs - first.timeMs) - (last.idleMs - first.idleMs);
    const unseenMs = Math.max(0, busyMs - (last.seenMs - first.seenMs));
    return { busyMs: roundMs(last.seenMs - first.seenMs + unseenMs), unseenMs: roundMs(unseenMs) };
  }
}
