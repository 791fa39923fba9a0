// The public types of findings. Later releases may add kinds and fields.
import type { Limits } from './tasks';

interface FindingOf<Kind extends string, Evidence> {
  kind: Kind;
  severity: 'warning' | 'note';
  role: string;
  /** When it was first raised. */
  timeMs: number;
  /** Whether it still held in the last half second. */
  active: boolean;
  /** The stretch of the capture that its evidence is of. */
  startMs: number;
  endMs: number;
  /** The evidence in words, and a next step. It holds names and arguments, which are untrusted text. */
  message: string;
  evidence: Evidence;
  /** The system call, where one was named. */
  syscall: string | null;
}

/** A process stays hot, much of that in the kernel, and gets nothing done. The evidence is of one such process. */
export type KernelSpinFinding = FindingOf<
  'kernel-spin',
  {
    pid: number;
    /** How many of its role spin. */
    processes: number;
    durationMs: number;
    cpuPercent: number;
    kernelPercent: number;
    ioBytes: number | null;
    pageFaults: number | null;
    wakeups: number | null;
  }
>;

/** Processes of one role pile up. */
export type ProcessStormFinding = FindingOf<
  'process-storm',
  {
    peak: number;
    parentPid: number;
    parentRole: string | null;
    /** One of their command lines. */
    example: string | null;
    rssBytes: number;
    pssBytes: number | null;
  }
>;

/** Many processes of one role, each cool, add up to a lot. */
export type HelperOverheadFinding = FindingOf<
  'helper-overhead',
  {
    processes: number;
    durationMs: number;
    cpuPercent: number;
    cpuPercentEach: number;
    /** An estimate of the time between one process's bursts, where they are regular. */
    periodMs: number | null;
  }
>;

/** A launched command left processes running. `pids` has up to 100 of them. */
export type OrphansFinding = FindingOf<'orphans', { processes: number; pids: number[]; rssBytes: number | null }>;

/** A process keeps busy with calls that fail, with polling, or with computing that may be a loop. */
export type BusyLoopFinding = FindingOf<
  'busy-loop',
  {
    pid: number;
    /** Its busiest thread. */
    tid: number | null;
    durationMs: number;
    cpuPercent: number;
    /** The error of `syscall`, where that fails. */
    error: string | null;
    /** An estimate of the time between its bursts, where it polls. */
    periodMs: number | null;
  }
>;

/** Processes of one role are started again and again. The count is null if they were too brief to be seen. */
export type ProcessChurnFinding = FindingOf<
  'process-churn',
  {
    processes: number | null;
    durationMs: number;
    cpuPercent: number;
    parentRole: string | null;
    /** Of the last one, if they all fail. */
    exitCode: number | null;
  }
>;

/** Processes of one role end by a fault. The pid and the status are those of the last one. */
export type CrashFinding = FindingOf<
  'crash',
  { processes: number; pid: number; exitSignal: string | null; exitCode: number | null }
>;

/** Processes of one role were killed for lack of memory. The pid and the peak are those of the last one. */
export type OutOfMemoryFinding = FindingOf<
  'out-of-memory',
  { processes: number; pid: number; peakRssBytes: number | null; limitBytes: number | null }
>;

/** A process does not wait for children that have ended. */
export type ZombiesFinding = FindingOf<'zombies', { pid: number; zombies: number }>;

/** A process takes ever more of something. Memory is in bytes, and descriptors are handles on Windows. */
export type GrowthFinding = FindingOf<
  'growth',
  {
    pid: number;
    resource: 'memory' | 'threads' | 'descriptors';
    from: number;
    to: number;
    perSecond: number;
    limit: number | null;
  }
>;

/** The tree wants more CPU time than it is given, by a cgroup's quota or by a machine that others keep busy. */
export type CpuStarvedFinding = FindingOf<
  'cpu-starved',
  {
    durationMs: number;
    cpuPercent: number;
    quotaCores: number | null;
    /** What the rest of the machine used meanwhile, where that is the cause. */
    othersCpuPercent: number | null;
  }
>;

/** Nothing in the tree has run for a while. `waits` has up to 20 processes, each with the wait of its main thread. */
export type StallFinding = FindingOf<
  'stall',
  { durationMs: number; processes: number; waits: { pid: number; role: string; waitingIn: string | null }[] }
>;

/** The tree went over one of its `limits`. `value` is the most that it reached, and the role is the one most to blame. */
export type LimitFinding = FindingOf<'limit', { name: keyof Limits; limit: number; value: number }>;

/** Something that is wrong, or worth knowing. */
export type Finding =
  | KernelSpinFinding
  | BusyLoopFinding
  | ProcessStormFinding
  | ProcessChurnFinding
  | HelperOverheadFinding
  | CrashFinding
  | OutOfMemoryFinding
  | ZombiesFinding
  | GrowthFinding
  | CpuStarvedFinding
  | StallFinding
  | OrphansFinding
  | LimitFinding;

/** A kind of finding that a capture could not look for, or not in full, and why. */
export interface Unchecked {
  kind: Finding['kind'];
  reason: string;
}

/** When findings are raised. */
export interface Thresholds {
  /** How long a spin must last. Default: 3,000. */
  spinMs: number;
  /** How much of a core it must use or wait for. Default: 50. */
  spinCpuPercent: number;
  /** How much of its CPU time must be kernel time. Default: 10. */
  spinKernelPercent: number;
  /** How many new processes of one role make a storm. Default: 100. */
  stormProcesses: number;
  /** How many processes of one role can be helpers. Default: 10. */
  helperProcesses: number;
  /** How much of a core they must use together for a note. Default: 5. */
  helperCpuPercent: number;
  /** And for a warning, if they run on a timer. Default: 50. */
  helperWarningPercent: number;
}
