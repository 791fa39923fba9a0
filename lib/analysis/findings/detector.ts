import type { StartRecord } from '../../model/records';
import type { ProcessNode, Tree } from '../../model/tree';
import type { Finding, Thresholds } from '../../model/types';
import type { CaptureState, Observer } from '../stream';

export const DEFAULT_THRESHOLDS: Thresholds = {
  spinMs: 3000,
  spinCpuPercent: 50,
  spinKernelPercent: 50,
  stormProcesses: 100,
  helperProcesses: 10,
  helperCpuPercent: 5,
  helperWarningPercent: 50,
};

/** The live processes. It is taken again only when they have changed, so that an idle tree is not walked. */
export interface Census {
  readonly revision: number;
  readonly takenAtMs: number;
  readonly byRole: ReadonlyMap<string, readonly ProcessNode[]>;
}

/** About half a second of the capture, which has just ended. */
export interface Window {
  readonly start: StartRecord;
  readonly tree: Tree;
  readonly census: Census;
  readonly fromMs: number;
  readonly toMs: number;
  /** The CPU time of each process that ran. */
  readonly usedMs: ReadonlyMap<ProcessNode, number>;
  /** Those that started a child. */
  readonly parents: ReadonlySet<number>;
  /** Whether the tree alone used most of the machine, so that a process may want more than it gets. */
  readonly saturated: boolean;
}

/** Looks for one kind of finding, in the records that it observes or in each window. */
export interface Detector extends Observer {
  window?(window: Window): void;
}

/** A finding that still holds is reported again in each window, with its evidence so far. */
export type Report = (finding: Finding) => void;
export type DetectorFactory = (report: Report, capture: CaptureState) => Detector;

export function byRole(processes: Iterable<ProcessNode>): Map<string, ProcessNode[]> {
  const groups = new Map<string, ProcessNode[]>();
  for (const process of processes) {
    if (!groups.get(process.role)?.push(process)) groups.set(process.role, [process]);
  }
  return groups;
}

export function round(value: number, digits = 1): number {
  return Number(value.toFixed(digits));
}
