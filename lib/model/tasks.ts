// The public types of tasks, marks and limits.
import type { CpuTime, ProcessIdentity } from './counters';

/** How many processes there were. */
export interface ProcessCounts {
  total: number;
  /** The most that were alive at once; if process events were lost on Linux, before that. */
  peak: number;
  /** Whether every process is known to have been seen, however short its life. If not, the counts are lower bounds. */
  complete: boolean;
}

/** What one process and all its descendants used, up to its end. */
export interface TaskSummary extends CpuTime {
  name: string;
  /** Of its root. */
  pid: number;
  startMs: number;
  durationMs: number;
  /** Whether its root has ended. */
  ended: boolean;
  exitCode: number | null;
  exitSignal: string | null;
  /** The part of `cpuMs` that is an estimate. */
  estimatedMs: number;
  /** The highest sum of its RSS in a sample, or the peak of one process if that is more. Null if none was read. */
  peakRssBytes: number | null;
  processes: ProcessCounts;
  /** What was still running 0.3 s after its root had ended. */
  leftRunning: ProcessIdentity[];
}

/** A named instant. */
export interface Mark {
  name: string;
  timeMs: number;
}

/** Past any of these, the warning `limit` is raised. Nothing is killed. */
export interface Limits {
  /** The tree's CPU time. */
  cpuMs?: number;
  /** The length of the capture. */
  durationMs?: number;
  /** The sum of the tree's RSS, or the peak of one process. */
  rssBytes?: number;
  /** How many are alive at once. */
  processes?: number;
}
