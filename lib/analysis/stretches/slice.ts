// A tenth of a second of a capture, and what kind of time that was.
import { sumOf } from '../../model/sum';
import type { ProcessNode } from '../../model/tree';
import type { StretchKind } from '../../model/types';
import type { Wait } from './waits';

const FULL_SHARE = 0.85;
const MOST_IDLE_CORES = 0.05;
export const MOST_WAITING_CORES = 0.5;
/** Time lost in the queue for a core, against the time that passed and against the time on one. */
const LEAST_LOST_SHARE = 0.25;
/** Of the slice's CPU time: what a process may use and not count as running, and what all such may use together. */
const MOST_ASIDE_SHARE = 0.1;
/** One process ends and the next starts within a sample or two. */
const MOST_OVERLAP_MS = 25;
/** Use beyond this shows that the processes or threads are pinned to different cores. */
const BEYOND_AFFINITY = 1.25;

/** What a process used in a slice, and between which times. */
export interface Use {
  role: string;
  cpuMs: number;
  fromMs: number;
  toMs: number;
}

export class Slice {
  toMs: number;
  /** With what has no owner. */
  cpuMs = 0;
  /** Summed over threads. */
  queuedMs = 0;
  /** What the rest of the machine used, over the second or so around it. */
  othersCores: number | undefined;
  readonly uses = new Map<ProcessNode, Use>();
  /** By the name of their row. */
  readonly briefMs = new Map<string, number>();
  /** 0 until it is known. */
  affinity = 0;
  quota = Infinity;
  wait: Wait | undefined;

  constructor(readonly fromMs: number) {
    this.toMs = fromMs;
  }

  get spanMs(): number {
    return this.toMs - this.fromMs;
  }

  /** Those that used more than a trifle, the busiest first. */
  leaders(): [ProcessNode, Use][] {
    return [...this.uses]
      .filter(([, { cpuMs }]) => cpuMs > MOST_ASIDE_SHARE * this.cpuMs)
      .sort(([, a], [, b]) => b.cpuMs - a.cpuMs);
  }

  usableCores(cpus: number): number {
    return Math.min(this.quota, this.cpuMs > BEYOND_AFFINITY * this.affinity * this.spanMs ? cpus : this.affinity);
  }

  kind(cores: number): StretchKind {
    const { cpuMs, spanMs, wait } = this;
    if (cpuMs >= FULL_SHARE * cores * spanMs) return 'full';
    // Threads that wake each other often queue on one core while another is idle. Nobody took that time from them.
    const unwantedMs = Math.max(0, cores * spanMs - cpuMs - this.queuedMs);
    const takenMs = (this.othersCores ?? Infinity) * spanMs - unwantedMs;
    const lostMs = Math.min(this.queuedMs, cores * spanMs - cpuMs, takenMs);
    if (lostMs >= LEAST_LOST_SHARE * Math.max(Math.min(1, cores) * spanMs, cpuMs)) return 'starved';
    if (wait?.state === 'blocked' && cpuMs < MOST_WAITING_CORES * spanMs) return 'blocked';
    const isShutOut = wait?.state === 'running' && !this.uses.get(wait.process)?.cpuMs;
    if (cpuMs < MOST_IDLE_CORES * Math.min(1, cores) * spanMs) return isShutOut ? 'starved' : 'idle';
    return this.isSerial() ? 'serial' : 'partial';
  }

  isSerial(): boolean {
    const uses = this.leaders().map(([, use]) => use);
    if (sumOf(uses, ({ cpuMs }) => cpuMs) < (1 - MOST_ASIDE_SHARE) * this.cpuMs) return false;
    const coveredMs = Math.max(...uses.map(({ toMs }) => toMs)) - Math.min(...uses.map(({ fromMs }) => fromMs));
    return sumOf(uses, ({ fromMs, toMs }) => toMs - fromMs) - coveredMs <= MOST_OVERLAP_MS;
  }
}
