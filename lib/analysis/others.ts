import type { LoadRecord, TickRecord } from '../model/records';
import type { CaptureState, Observer } from './stream';

/** The machine's idle time moves in steps of 10 ms. */
const SHORTEST_SPAN_MS = 100;
/** Fewer cores than this show that the idle time is of more processors than we know. */
const LEAST_CREDIBLE_CORES = -0.5;

/** What the rest of the machine used: what was neither idle nor the tree's. */
export class Others implements Observer {
  /** The time since the reading before, if the last tick closed one. */
  span: { fromMs: number; toMs: number; cores: number } | undefined;
  readonly #capture: CaptureState;
  /** It waits for its tick, which has the tree's CPU time at that moment. */
  #load: LoadRecord | undefined;
  #before: { timeMs: number; notOthersMs: number } | undefined;

  constructor(capture: CaptureState) {
    this.#capture = capture;
  }

  load(record: LoadRecord): void {
    this.#load = record;
  }

  tick({ cpuMs }: TickRecord): void {
    this.span = this.#load && this.#close(this.#load.timeMs, this.#load.idleMs + cpuMs);
    this.#load = undefined;
  }

  #close(timeMs: number, notOthersMs: number): Others['span'] {
    const before = this.#before;
    if (before && timeMs - before.timeMs < SHORTEST_SPAN_MS) return undefined;
    this.#before = { timeMs, notOthersMs };
    if (!before) return undefined;
    const cores = this.#capture.start.platform.cpus - (notOthersMs - before.notOthersMs) / (timeMs - before.timeMs);
    return cores < LEAST_CREDIBLE_CORES
      ? undefined
      : { fromMs: before.timeMs, toMs: timeMs, cores: Math.max(0, cores) };
  }
}
