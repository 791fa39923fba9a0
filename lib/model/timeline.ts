// A capture laid out over time, for the page and the trace. Not public.
import type { ExitStatus, Summary } from './types';

export interface ThreadLife {
  id: number;
  tid: number;
  name: string;
  startMs: number;
  endMs: number;
  cpuMs: number;
}

export interface ProcessLife extends ExitStatus {
  id: number;
  parentId: number | null;
  pid: number;
  role: string;
  argv: string[] | null;
  startMs: number;
  endMs: number;
  /** Otherwise it was running before the capture. */
  born: boolean;
  ended: boolean;
  cpuMs: number;
  estimatedMs: number;
  peakRssBytes: number | null;
  /** Its busiest. */
  threads: ThreadLife[];
  /** How many were seen. */
  threadsSeen: number;
}

/** Lines that share their times. Where they are thinned out, each stretch keeps its lowest and its highest value. */
export interface Curves {
  /** The middles of equal steps. */
  timesMs: number[];
  /** What a value is taken over. A step is longer where they are thinned out. */
  frameMs: number;
  cpuPercent: number[];
  /** Null where the split into user and kernel time is unknown. */
  kernelPercent: (number | null)[];
  processes: number[];
  rssBytes: number[];
  /** Whether every process was seen. */
  complete: boolean;
  /** The busiest of the roles and of the parts of the unattributed time, and then the others as one. */
  roles: { name: string; estimated: boolean; cpuPercent: number[] }[];
  /** Of the first few cgroups that have one. */
  quotas: { path: string; cpuPercent: (number | null)[] }[];
}

export interface LogLine {
  timeMs: number;
  text: string;
  /** The process that the line is about. */
  tie: { pid: number; role: string; doubtful: boolean } | null;
  /** The name of its log, where there are several. */
  file?: string;
}

export interface Log {
  lines: LogLine[];
  /** `notice` says how many lines were placed, and why the others were not. */
  files: { name: string; shown: number; notice: string }[];
}

export interface Timeline {
  summary: Summary;
  curves: Curves;
  processes: ProcessLife[];
  /** How many more there were. */
  omittedProcesses: number;
}
