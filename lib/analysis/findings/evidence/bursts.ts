import { sumOf } from '../../../model/sum';
import type { Activity, ProcessNode } from '../../../model/tree';

const GAPS_KEPT = 256;
const FEWEST_GAPS = 8;
/** Runtimes wake now and then for little. A burst is a run of samples with at least this much of the largest one. */
const BURST_SHARE = 0.4;
const MOST_ROLES = 1000;

interface Rhythm {
  runStartMs: number;
  /** How long before that it may have started. */
  runDoubtMs: number;
  /** How long it was seen to rest before that. */
  restMs: number;
  runCpuMs: number;
  lastMs: number;
  largestMs: number;
  burstAtMs: number | null;
}

interface Gap {
  lengthMs: number;
  doubtMs: number;
  restMs: number;
}

const medianOf = (values: number[]): number => values.sort((a, b) => a - b)[values.length >> 1] ?? 0;

/** Finds how often the processes of a role wake up to do something. */
export class Bursts {
  readonly #rhythms = new WeakMap<ProcessNode, Rhythm>();
  readonly #gapsByRole = new Map<string, Gap[]>();

  /** A reading that covers more than `longestSpanMs` is left out, and so is the gap that it falls in. */
  constructor(private readonly longestSpanMs = Infinity) {}

  note({ process, cpuMs, sinceMs }: Activity, timeMs: number): void {
    if (timeMs - sinceMs > this.longestSpanMs) return void this.#rhythms.delete(process);
    let rhythm = this.#rhythms.get(process);
    if (!rhythm) {
      rhythm = {
        runStartMs: timeMs,
        runDoubtMs: 0,
        restMs: 0,
        runCpuMs: 0,
        lastMs: timeMs,
        largestMs: 0,
        burstAtMs: null,
      };
      this.#rhythms.set(process, rhythm);
    } else if (rhythm.lastMs < sinceMs) {
      this.#endRun(process.role, rhythm);
      rhythm.runStartMs = timeMs;
      rhythm.runDoubtMs = timeMs - sinceMs;
      rhythm.restMs = sinceMs - rhythm.lastMs;
      rhythm.runCpuMs = 0;
    }
    rhythm.runCpuMs += cpuMs;
    rhythm.lastMs = timeMs;
  }

  /** Null unless most gaps between bursts are alike. */
  periodMs(role: string): number | null {
    const gaps = this.#gapsByRole.get(role) ?? [];
    const lengths = gaps.map(({ lengthMs }) => lengthMs);
    const median = medianOf(lengths);
    const doubtMs = medianOf(gaps.map((gap) => gap.doubtMs));
    // If only single readings find rest, bursts that come sooner have run together.
    if (medianOf(gaps.map((gap) => gap.restMs)) < 1.5 * doubtMs) return null;
    // Readings that are far apart show one period as two lengths, and only their mean is right.
    const toleranceMs = Math.max(0.2 * median, 1.2 * doubtMs);
    const alike = lengths.filter((gap) => Math.abs(gap - median) <= toleranceMs);
    if (alike.length < FEWEST_GAPS || alike.length < 0.6 * gaps.length) return null;
    return Number((sumOf(alike, (gap) => gap) / alike.length).toPrecision(2));
  }

  #endRun(role: string, rhythm: Rhythm): void {
    // The largest fades, so that the cost of starting up does not hide all that follows.
    const isBurst = rhythm.runCpuMs >= BURST_SHARE * rhythm.largestMs;
    rhythm.largestMs = Math.max(rhythm.runCpuMs, 0.9 * rhythm.largestMs);
    if (!isBurst) return;
    if (rhythm.burstAtMs !== null && (this.#gapsByRole.has(role) || this.#gapsByRole.size < MOST_ROLES)) {
      const gaps = this.#gapsByRole.get(role) ?? [];
      const gap = { lengthMs: rhythm.runStartMs - rhythm.burstAtMs, doubtMs: rhythm.runDoubtMs, restMs: rhythm.restMs };
      if (gaps.push(gap) > 2 * GAPS_KEPT) gaps.splice(0, GAPS_KEPT);
      this.#gapsByRole.set(role, gaps);
    }
    rhythm.burstAtMs = rhythm.runStartMs;
  }
}
