// The stream that everything above the sampling layer is built on. Counters are cumulative, and a record is sent only
// for what changed. A tick closes the records of one sample.
import type { Column } from './columns';
import type { Cgroup, Resources } from './resources';
import type {
  CpuTime,
  ExitStatus,
  Limits,
  Mark,
  MissingTarget,
  Platform,
  ProcessCounters,
  ProcessIdentity,
  ThreadCounters,
  Thresholds,
} from './types';

export interface StartRecord {
  type: 'start';
  startedAt: string;
  platform: Platform;
  sources: string[];
  clockStepMs: number;
  /** A process that uses less than `lightShare` of a core is read only this often. Both can be 0. */
  lightIntervalMs: number;
  lightShare: number;
  intervalMs: number;
  hostPid: number;
  command: string[] | null;
  syscalls: boolean;
  thresholds: Thresholds;
  limits: Limits;
  /** How many processes and threads the Summary lists. */
  listed: number;
}

export const LEAST_LISTED = 20;
export const MOST_LISTED = 1000;

export interface SpawnRecord extends ProcessIdentity {
  type: 'spawn';
  timeMs: number;
  parentId: number | null;
  /** Otherwise it was running before we saw it, and its counters start there. */
  born: boolean;
}

export interface ExecRecord extends Pick<ProcessIdentity, 'id' | 'name' | 'argv' | 'role'> {
  type: 'exec';
  timeMs: number;
}

export interface ExitRecord extends ExitStatus {
  type: 'exit';
  id: number;
  timeMs: number;
}

/** The system's high-water mark of a process's RSS, reached during the capture. */
export interface PeakRecord {
  type: 'peak';
  /** Null if it is not known which process of the tree that was. */
  id: number | null;
  rssBytes: number;
}

/** Whose children used some of the next tick's new unattributed time. Unlike counters, it is not cumulative. */
export interface BriefChildrenRecord extends CpuTime {
  type: 'briefChildren';
  id: number;
  sinceMs: number | null;
}

export interface ResourcesRecord extends Resources {
  type: 'resources';
  id: number;
}

export interface CgroupRecord extends Cgroup {
  type: 'cgroup';
}

/** How long all the machine's processors together have been idle, since it started. */
export interface LoadRecord {
  type: 'load';
  timeMs: number;
  idleMs: number;
}

/** What processes that have ended have used. */
export interface Spent extends CpuTime {
  estimatedMs: number;
  processes: number;
  peakProcesses: number;
  peakRssBytes: number | null;
}

/** From here on, what its processes start belongs to it too. It has the figures of those that have ended already. */
export interface TaskRecord extends Spent {
  type: 'task';
  id: number;
  timeMs: number;
  name: string;
  pid: number;
  processIds: number[];
}

export interface TaskEndRecord extends ExitStatus {
  type: 'taskEnd';
  id: number;
  timeMs: number;
}

interface Update<Counters> {
  id: number;
  /** It ran after this moment; null if it did not. On Windows, it can run without being charged any time. */
  sinceMs: number | null;
  counters: Counters;
}

export interface ProcessRecord extends Update<ProcessCounters> {
  type: 'process';
}

export interface ThreadRecord extends Update<ThreadCounters> {
  type: 'thread';
}

/** Starts a thread, or describes it again. */
export interface ThreadInfoRecord {
  type: 'threadInfo';
  id: number;
  processId: number;
  tid: number;
  name: string;
  waitingIn: string | null;
}

/** How often one look saw a call end in one way. */
export interface CallCount {
  name: string;
  atOnce: boolean | null;
  error: string | null;
  count: number;
}

export interface TickRecord extends CpuTime {
  type: 'tick';
  timeMs: number;
  unattributedMs: number;
  unattributedSinceMs: number | null;
  dropped: number;
  late: number;
  throttled: number;
  ownCpuMs: number;
  /** 1 if a process that has been running could not be read in this sample, or else 0. */
  partial: number;
}

export const TICK_COLUMNS: readonly Column<TickRecord>[] = [
  { name: 'timeMs', kind: 'time' },
  { name: 'cpuMs', kind: 'cpuTime' },
  { name: 'ownCpuMs', kind: 'cpuTime' },
  { name: 'userMs', kind: 'cpuTime' },
  { name: 'kernelMs', kind: 'cpuTime' },
  { name: 'unattributedMs', kind: 'cpuTime' },
  { name: 'late', kind: 'count' },
  { name: 'throttled', kind: 'count' },
  { name: 'dropped', kind: 'count' },
  { name: 'partial', kind: 'gauge' },
];

export type CaptureRecord =
  | StartRecord
  | ({ type: 'missing' } & MissingTarget)
  | SpawnRecord
  | ExecRecord
  | { type: 'orphan'; id: number; ppid: number; parentId: number | null }
  | ProcessRecord
  | PeakRecord
  | BriefChildrenRecord
  | ResourcesRecord
  | CgroupRecord
  | LoadRecord
  | ExitRecord
  | ThreadInfoRecord
  | ThreadRecord
  | { type: 'threadExit'; id: number }
  | { type: 'syscalls'; id: number; calls: CallCount[] }
  | { type: 'gap'; reason: string; detail?: string }
  | TaskRecord
  | TaskEndRecord
  | ({ type: 'mark' } & Mark)
  | TickRecord
  | ({ type: 'end' } & ExitStatus);

export const NOTHING_SPENT: Readonly<Spent> = {
  cpuMs: 0,
  userMs: 0,
  kernelMs: 0,
  estimatedMs: 0,
  processes: 0,
  peakProcesses: 0,
  peakRssBytes: null,
};

/** The peaks of the two need not be of one moment, so they are not added. */
export function addSpent(to: Spent, more: CpuTime & Partial<Spent>): void {
  to.cpuMs += more.cpuMs;
  to.userMs += more.userMs;
  to.kernelMs += more.kernelMs;
  to.estimatedMs += more.estimatedMs ?? 0;
  to.processes += more.processes ?? 0;
  to.peakProcesses = Math.max(to.peakProcesses, more.peakProcesses ?? 0);
  to.peakRssBytes = Math.max(to.peakRssBytes ?? 0, more.peakRssBytes ?? 0) || null;
}
