import { coresBetween, type Load } from './load';
import type { CaptureState, Observer } from './stream';

/** The machine's idle time moves in steps of 10 ms. */
const SHORTEST_SPAN_MS = 100;
/** Fewer cores than this show that the idle time is of more processors than we know. */
const LEAST_CREDIBLE_CORES = -0.5;

export interface OthersUse {
  fromMs: number;
  toMs: number;
  cores: number;
}

/** Tells of what the rest of the machine used since the reading before: what was neither idle nor the tree's. */
export function othersUse(capture: CaptureState, tell: (use: OthersUse) => void): Observer {
  let last: Load | undefined;
  return {
    load(load) {
      const before = last;
      if (before && load.timeMs - before.timeMs < SHORTEST_SPAN_MS) return;
      last = load;
      if (!before) return;
      const { busy, tree } = coresBetween(before, load, capture.start.platform.cpus);
      if (busy - tree < LEAST_CREDIBLE_CORES) return;
      tell({ fromMs: before.timeMs, toMs: load.timeMs, cores: Math.max(0, busy - tree) });
    },
  };
}
