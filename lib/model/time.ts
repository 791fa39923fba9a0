// The public types that say where the time went.

/** One of the processes that used most CPU. */
export interface CostlyProcess {
  pid: number;
  /** With what looks like a secret masked. */
  argv: string[] | null;
  role: string;
  startMs: number;
  /** For how much of the capture it was alive. */
  durationMs: number;
  cpuMs: number;
  /** The part of `cpuMs` that is an estimate. */
  estimatedMs: number;
  peakRssBytes: number | null;
  /** Tells one that still runs from one whose status is unknown. */
  ended: boolean;
  exitCode: number | null;
  exitSignal: string | null;
}

/**
 * - `full`: the tree used the cores that it may use.
 * - `partial`: several processes ran, or brief ones, and did not fill them.
 * - `serial`: one process ran at a time, and did not fill them.
 * - `starved`: the tree waited for cores that it did not get.
 * - `blocked`: little ran, and a process was in an uninterruptible wait, which is mostly for a disk.
 * - `idle`: next to nothing ran.
 */
export type StretchKind = 'full' | 'partial' | 'serial' | 'starved' | 'blocked' | 'idle';

/** A part of a command's wall time. At least nine tenths of it were of its kind. */
export interface Stretch {
  kind: StretchKind;
  startMs: number;
  durationMs: number;
  cpuMs: number;
  /** The cores that those who ran could use, by affinity and quota. */
  usableCores: number;
  /** The three busiest roles, which can be `brief children of` one. `pid` is set if one process did nearly all of it. */
  running: { role: string; pid: number | null; cpuMs: number }[];
  /** The wait that best explains it, if it mostly used less than half a core. */
  waiting: { role: string; pid: number; waitingIn: string | null } | null;
}
