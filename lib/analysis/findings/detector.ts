import { formatCount } from '../../model/format';
import type { StartRecord } from '../../model/records';
import type { ProcessNode, Tree } from '../../model/tree';
import type { Finding } from '../../model/types';
import type { CaptureState, Observer } from '../stream';
import type { Effort } from './evidence/effort';

/** How long what a healthy program also does must last, to be worth a note. */
export const NOTE_MS = 5000;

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
  /** The tree's, with what has no owner. */
  readonly cpuMs: number;
  /** The CPU time of each process that ran. */
  readonly usedMs: ReadonlyMap<ProcessNode, number>;
  /** What those did that used 1% of a core or more, and are still alive. */
  readonly efforts: ReadonlyMap<ProcessNode, Effort>;
  /** A detector adds those whose use of CPU it has explained, so that later ones leave them out from then on. */
  readonly explained: WeakSet<ProcessNode>;
  /** How many children each started, by its id. */
  readonly parents: ReadonlyMap<number, number>;
  /** Whether the tree alone used most of the machine, so that a process may want more than it gets. */
  readonly saturated: boolean;
}

/** Looks for one kind of finding, in the records that it observes or in each window. */
export interface Detector extends Observer {
  window?(window: Window): void;
  /** Why its kind could have gone unnoticed so far, if it could. Otherwise a report says that it was checked. */
  unchecked(): string | undefined;
}

/** A finding that still holds is reported again in each window, with its evidence so far. */
export type Report = (finding: Finding) => void;
export type DetectorFactory = (report: Report, capture: CaptureState) => Detector;

type Particulars<Kind> = Pick<
  Extract<Finding, { kind: Kind }>,
  'severity' | 'role' | 'startMs' | 'endMs' | 'evidence'
> & {
  sentences: string[];
  syscall?: string;
};

export function toFinding<Kind extends Finding['kind']>(kind: Kind, particulars: Particulars<Kind>): Finding {
  const { severity, role, startMs, endMs, evidence, sentences, syscall = null } = particulars;
  const message = sentences.join(' ');
  return { kind, severity, role, timeMs: endMs, startMs, endMs, message, evidence, active: true, syscall } as Finding;
}

export function nameOf({ role, pid }: Pick<ProcessNode, 'role' | 'pid'>, others = 0): string {
  return `${role} (pid ${pid}${others > 0 ? `, and ${formatCount(others)} more like it` : ''})`;
}

export function ifShorterThan(neededMs: number, { tree }: CaptureState): string | undefined {
  return tree.timeMs < neededMs ? 'the capture was too short' : undefined;
}
