// The public data types. Unknown is null. Later releases may add fields.
import type { CpuTime, ProcessIdentity, ProcessInfo } from './counters';
import type { Finding, Unchecked } from './findings';
import type { GapReason } from './gaps';
import type { Mark, ProcessCounts, TaskSummary } from './tasks';
import type { CostlyProcess, Stretch, StretchKind } from './time';

export type { State } from './columns';
export type { CpuTime, ProcessCounters, ProcessIdentity, ProcessInfo, ThreadCounters, ThreadInfo } from './counters';
export type * from './findings';
export type * from './tasks';
export type * from './time';
export type { GapReason };

/** How a process ended. Both are null while it runs, or when that is not known. */
export interface ExitStatus {
  exitCode: number | null;
  /** A name such as `SIGTERM`. */
  exitSignal: string | null;
}

/** A target that could not be watched. */
export interface MissingTarget {
  pid: number;
  code: 'ERR_NO_SUCH_PROCESS' | 'ERR_NOT_A_PROCESS' | 'ERR_ACCESS_DENIED';
  message: string;
}

/** The live processes at one moment. */
export interface Snapshot {
  /** In the order in which they were found, which puts a parent before its children. */
  processes: ProcessInfo[];
  missing: MissingTarget[];
}

/** The whole tree at one tick. CPU times are cumulative, and include processes that have ended. */
export interface Sample extends CpuTime {
  /** Since the start of the capture. */
  timeMs: number;
  /** Percent of one core, over at least 12 steps of the kernel's clock. Null until that much time has passed. */
  cpuPercent: number | null;
  /**
   * Whether a busy process could not be read this time, so that a later sample will bring some of the time up to now.
   * `cpuPercent` then repeats its last value. Windows only.
   */
  partial: boolean;
  /** The part of `cpuMs` with no known owner. */
  unattributedMs: number;
  processCount: number;
  threadCount: number;
  rssBytes: number;
  pssBytes: number | null;
  /** The processes that ran since the last sample, each with the threads that ran. */
  active: ProcessInfo[];
}

/** A process joined the tree (`spawn`), or took another program or title (`exec`). */
export interface ProcessEvent extends ProcessIdentity {
  timeMs: number;
}

/** A process ended. */
export interface ExitEvent extends ProcessEvent, CpuTime, ExitStatus {
  /** The part of `cpuMs` that is an estimate. */
  estimatedMs: number;
  /** The most of its readings and of the system's high-water marks. */
  peakRssBytes: number | null;
}

/** All the processes that ended up with one role. */
export interface Role extends CpuTime {
  name: string;
  total: number;
  /** The most that were seen alive at once. */
  peak: number;
  /** The part of `cpuMs` that is an estimate. */
  estimatedMs: number;
  /** The highest sum of their RSS in a sample, or the peak of one of them if that is more. */
  peakRssBytes: number | null;
  peakPssBytes: number | null;
  /** How many ended with a code other than 0, or by a signal other than SIGPIPE. Null if none is known to, and one may have. */
  failed: number | null;
  /** How many ended with a status that is not known. */
  unknownExits: number;
  /** Through `read` and `write` calls, up to the last reading of each process. Null if none was read. */
  readBytes: number | null;
  writeBytes: number | null;
  /** CPU time in each step of the Summary's timeline. */
  timeline: number[];
}

/** The unattributed time of the descendants of one role, which started or ended between two samples. */
export interface BriefChildren extends CpuTime {
  /** The role that the parent had then. It is not among `roles` if the parent went on to another. */
  parentRole: string;
  /** CPU time in each step of the Summary's timeline. */
  timeline: number[];
}

/** A system call that a thread was seen to make. */
export interface Syscall {
  name: string;
  /** Of the thread's calls that were seen, from 0 to 1. */
  share: number;
  /** Whether it mostly returned without waiting. Null if it was never seen to return. */
  returnsAtOnce: boolean | null;
  /** The error that it mostly returned, such as `EAGAIN`; `EOF` for a read that gave no bytes. */
  error: string | null;
}

/** One of the busiest threads. */
export interface Thread extends CpuTime {
  pid: number;
  tid: number;
  name: string;
  role: string;
  /** For how much of the capture it was alive. */
  durationMs: number;
  runQueueMs: number | null;
  contextSwitches: number | null;
  wakeups: number | null;
  /** What it was last seen to wait in: a kernel function, or a wait reason on Windows. */
  waitingIn: string | null;
  /** The most frequent first. Null unless the `syscalls` option had a look at it. */
  syscalls: Syscall[] | null;
}

/** Where a capture ran. */
export interface Platform {
  kind: 'linux' | 'wsl1' | 'wsl2' | 'gvisor' | 'windows' | 'wine' | 'macos';
  /** For people, such as `WSL 1 (Windows build 17763)`. */
  name: string;
  release: string;
  /** On Windows and WSL 1. */
  windowsBuild: number | null;
  arch: string;
  /** Logical processors. */
  cpus: number;
}

/** Something that a capture could not see, and what to do about it. */
export interface Gap {
  /** A recording from another release may hold a reason that is not listed. */
  reason: GapReason | (string & {});
  message: string;
}

/** The CPU time of all processors during `procscope attach --all`. It is null where idle time cannot be read. */
export interface MachineLoad {
  /** How much of the capture it covers. The time that it took to find every process is left out. */
  durationMs: number;
  busyMs: number | null;
  /** An estimate of the part that neither a visible process nor procscope used. */
  unseenMs: number | null;
}

/** What a capture found. It is plain JSON. */
export interface Summary extends CpuTime, ExitStatus {
  /** ISO 8601, with the UTC offset of the machine. */
  startedAt: string;
  platform: Platform;
  /** The kernel sources that were used; see `capabilities`. */
  sources: string[];
  /** What `launch` ran. */
  command: string[] | null;
  missing: MissingTarget[];
  durationMs: number;
  /** How much of the capture came before: 0, except for a window, or what `save` kept. */
  fromMs: number;
  /** An estimate of how much of `durationMs` was lost because others had the cores. Null if no wait could be read. */
  delayMs: number | null;
  /** The part of `cpuMs` with no known owner: children that started or ended between two samples. */
  unattributedMs: number;
  /** As much of `unattributedMs` as has a known parent, the busiest first. */
  briefChildren: BriefChildren[];
  /** How much of the roles' time is an estimate. On Linux only its sharing among them is, and never `cpuMs` itself. */
  estimatedMs: number;
  /** The highest sum of the tree's RSS in a sample, or the peak of one process if that is more. Null if none was read. */
  peakRssBytes: number | null;
  /** An estimate of how much of that is shared pages, counted again for each further process that has them. */
  repeatedRssBytes: number | null;
  peakPssBytes: number | null;
  processes: ProcessCounts;
  /** Null unless the capture is of the whole machine. */
  machine: MachineLoad | null;
  gaps: Gap[];
  /** What was still running when a launched command ended. */
  leftRunning: ProcessIdentity[];
  /** Warnings first. Each has its strongest evidence. */
  findings: Finding[];
  /** The kinds of finding that could have gone unnoticed in this capture. */
  unchecked: Unchecked[];
  /** The busiest first. */
  roles: Role[];
  /** The 20 processes that used most CPU, ended ones included. */
  costliest: CostlyProcess[];
  /** The cores that a launched command could use for most of its work, by affinity and quota. Null for `watch`. */
  usableCores: number | null;
  /** The 200 longest parts of a launched command's wall time, in order of time. */
  stretches: Stretch[];
  /** The milliseconds of each kind of stretch, which add up to `durationMs`. Null for `watch`. */
  stretchTotals: Record<StretchKind, number> | null;
  /** The 20 busiest, ended ones included. */
  threads: Thread[];
  /** Those that still run, and the 1,000 costliest that have ended, in order of their start. */
  tasks: TaskSummary[];
  /** The last 1,000. */
  marks: Mark[];
  /** How many those lists leave out. Only threads that ran are counted. */
  omitted: { tasks: number; marks: number; threads: number };
  /** The tree's CPU time in each of up to 64 equal steps, the last of which may be cut short. */
  timeline: { stepMs: number; cpuMs: number[] };
  sampling: {
    /** The interval that was asked for. */
    intervalMs: number;
    samples: number;
    /** How often a thread was read while it ran, averaged over the threads' CPU time. Null if none ran. */
    threadReadingsPerSecond: number | null;
    /** Samples merged into later ones because JavaScript did not collect them in time. */
    dropped: number;
    /** Samples that ended after the next one was due. */
    late: number;
    /** Samples that were put off to stay within the CPU budget. */
    throttled: number;
    /** Our own cost: the sampling thread, and the JavaScript up to your listeners. */
    cpuMs: number;
  };
}

/** What works on this machine. */
export interface Capabilities {
  platform: Platform;
  /** Each kernel source that this platform can have, and whether it was seen to work. */
  sources: Record<string, boolean>;
  /** The step in which the CPU time of a running thread grows. */
  clockStepMs: number;
}
