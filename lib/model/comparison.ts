// The public types of `compare`.
import type { Summary } from './types';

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

/** Two or more captures side by side. */
export interface Comparison {
  /** `complete` is that of the Summary's `processes`. */
  captures: (Pick<Summary, 'startedAt' | 'durationMs' | 'platform' | 'command'> & { complete: boolean })[];
  /** The whole tree. */
  total: RoleComparison;
  /** By the size of their change, the largest first. */
  roles: RoleComparison[];
  /** The time that no role has, in the same order: `brief children of` each role, and the rest as `(unattributed)`. */
  unattributed: RoleComparison<CpuCost>[];
}
