// The public types of findings. Later releases may add kinds and fields.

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

/** A process stays hot, mostly in the kernel, and gets nothing done. The evidence is of one such process. */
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

/** Something that is wrong, or worth knowing. */
export type Finding = KernelSpinFinding | ProcessStormFinding | HelperOverheadFinding | OrphansFinding;

/** When findings are raised. */
export interface Thresholds {
  /** How long a spin must last. Default: 3,000. */
  spinMs: number;
  /** How much of a core it must use or wait for. Default: 50. */
  spinCpuPercent: number;
  /** How much of its CPU time must be kernel time. Default: 50. */
  spinKernelPercent: number;
  /** How many new processes of one role make a storm. Default: 100. */
  stormProcesses: number;
  /** How many processes of one role can be helpers. Default: 10. */
  helperProcesses: number;
  /** How much of a core they must use together for a note. Default: 5. */
  helperCpuPercent: number;
  /** And for a warning. Default: 50. */
  helperWarningPercent: number;
}
