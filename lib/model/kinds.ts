// What the rest of the code must know of each kind of finding, and the settings that raise them.
import type { Finding, Limits, Thresholds } from './types';

interface Kind {
  /** In a list of what was checked. Not the kind itself, which a script may look for in a report. */
  plural: string;
  /** Whether it would show as busy time. */
  usesCpu: boolean;
  /** Whether the process that it names has ended. */
  namesEnded: boolean;
}

export const KINDS: Record<Finding['kind'], Kind> = {
  'kernel-spin': { plural: 'kernel spins', usesCpu: true, namesEnded: false },
  'busy-loop': { plural: 'busy loops', usesCpu: true, namesEnded: false },
  'process-storm': { plural: 'process storms', usesCpu: false, namesEnded: false },
  'process-churn': { plural: 'restarts', usesCpu: true, namesEnded: false },
  'helper-overhead': { plural: 'costly helpers', usesCpu: true, namesEnded: false },
  crash: { plural: 'fatal faults', usesCpu: false, namesEnded: true },
  'out-of-memory': { plural: 'kills for memory', usesCpu: false, namesEnded: true },
  zombies: { plural: 'unreaped children', usesCpu: false, namesEnded: false },
  growth: { plural: 'leaks', usesCpu: false, namesEnded: false },
  'cpu-starved': { plural: 'lack of CPU', usesCpu: false, namesEnded: false },
  stall: { plural: 'hangs', usesCpu: false, namesEnded: false },
  orphans: { plural: 'leftover processes', usesCpu: false, namesEnded: false },
  limit: { plural: 'limits', usesCpu: false, namesEnded: false },
};

/** The process and thread that a finding is about, where its evidence has them under these names. */
export function subjectOf({ evidence }: Finding): { pid?: number; parentPid?: number; tid?: number } {
  const { pid, parentPid, tid } = evidence as { pid?: number; parentPid?: number; tid?: number | null };
  return { pid, parentPid, tid: tid ?? undefined };
}

export const DEFAULT_THRESHOLDS: Thresholds = {
  spinMs: 3000,
  spinCpuPercent: 50,
  spinKernelPercent: 10,
  stormProcesses: 100,
  helperProcesses: 10,
  helperCpuPercent: 5,
  helperWarningPercent: 50,
};

export const LIMIT_NAMES: readonly (keyof Limits)[] = ['cpuMs', 'durationMs', 'rssBytes', 'processes'];
