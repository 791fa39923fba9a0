// The public types of `compare`.
import type { Summary } from './types';

/** What a role cost in one capture. */
export interface RoleCost {
  /** Of one core, over the whole capture. */
  cpuPercent: number;
  /** The standard deviation of `cpuPercent` between parts of the capture. */
  deviationPercent: number;
  kernelPercent: number | null;
  /** The most that were alive at once. */
  processes: number;
  cpuPercentEach: number | null;
  peakRssBytes: number | null;
}

/** One role, from the first capture to the last. */
export interface RoleComparison {
  name: string;
  /** The last capture's CPU rate over the first's; null where that is 0. */
  ratio: number | null;
  /** The last capture's CPU rate less the first's, in percent of one core. */
  changePercent: number;
  /** Whether the change is no more than noise. */
  withinVariation: boolean;
  /** An estimate of k, where the cost grows as count^k. Null unless the counts differ by half or more. */
  growthExponent: number | null;
  captures: RoleCost[];
}

/** Two or more captures side by side. */
export interface Comparison {
  captures: Pick<Summary, 'startedAt' | 'durationMs' | 'platform' | 'command'>[];
  /** The whole tree. */
  total: RoleComparison;
  /** By the size of their change, the largest first. */
  roles: RoleComparison[];
}
