// The public types of `compare`.
import type { Finding, Summary } from './types';

/** The CPU that a part of the tree used in one capture. */
export interface CpuCost {
  /** Of one core, over the whole capture. */
  cpuPercent: number;
  /** The standard deviation of `cpuPercent` between parts of the capture. */
  deviationPercent: number;
  kernelPercent: number | null;
}

/** What a role cost in one capture. */
export interface RoleCost extends CpuCost {
  /** The part of `cpuPercent` that is an estimate, also in percent of one core. */
  estimatedPercent: number;
  /** The most that were seen alive at once. */
  processes: number;
  cpuPercentEach: number | null;
  peakRssBytes: number | null;
}

/** One role, from the first capture to the last. */
export interface RoleComparison<Cost extends CpuCost = RoleCost> {
  name: string;
  /** The last capture's CPU rate over the first's; null where that is 0. */
  ratio: number | null;
  /** The last capture's CPU rate less the first's, in percent of one core. */
  changePercent: number;
  /** Whether the change is no more than noise. */
  withinVariation: boolean;
  /** Whether the change may only be time that has an owner in one capture, and none in the other. */
  doubtful: boolean;
  /** An estimate of k, where the cost grows as count^k. Null unless the counts differ by half or more. */
  growthExponent: number | null;
  captures: Cost[];
}

/**
 * `finished` is the whole run of a command that exited with 0. `partial` is a window of a run, or one that was stopped or
 * whose recording was cut. `attached` is a capture with no command.
 */
export type Ending = 'finished' | 'failed' | 'partial' | 'attached';

/** One figure of whole runs, from the first to the last. */
export interface TotalComparison {
  captures: number[];
  /** The last over the first; null where that is 0. */
  ratio: number | null;
  /** A difference up to this much, in the figure's unit, says nothing. */
  noise: number;
  /** Whether the difference is no more than that, or than a tenth. */
  withinVariation: boolean;
}

/** Two or more captures side by side. */
export interface Comparison {
  /** `complete` is that of the Summary's `processes`. */
  captures: (Pick<Summary, 'startedAt' | 'durationMs' | 'platform' | 'command'> & {
    complete: boolean;
    ending: Ending;
  })[];
  /** Null unless every capture is `finished`. */
  totals: {
    cpuMs: TotalComparison;
    /** Wall time, less each capture's `delayMs` if all have one. */
    netDurationMs: TotalComparison;
    peakRssBytes: TotalComparison | null;
  } | null;
  /** The last capture's warnings of a kind and role that the first had no warning of. */
  newWarnings: Finding[];
  /** The whole tree. */
  total: RoleComparison;
  /** By the size of their change, the largest first. */
  roles: RoleComparison[];
  /** The time that no role has, in the same order: `brief children of` each role, and the rest as `(unattributed)`. */
  unattributed: RoleComparison<CpuCost>[];
}
