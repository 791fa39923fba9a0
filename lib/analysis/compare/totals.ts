// What whole runs of a command took. Rates cannot show a job that takes twice as long at the same pace.
import type { Comparison, Ending, TotalComparison } from '../../model/comparison';
import type { Summary } from '../../model/types';
import { round, roundMs } from '../rounding';

/** By this much, two runs of even the smallest job differ. */
const NOISE = { cpuMs: 100, durationMs: 250, rssBytes: 20e6 };
/** A shared processor's speed swings from one second to the next, and a short job does not average that out. */
const SWING = { share: 0.5, mostMs: 500 };
/** How much of the estimate of a delay may be wrong. */
const DELAY_ERROR = 0.1;
const LEAST_RATIO = 1.1;

export function endingOf({ command, exitCode, exitSignal, gaps, fromMs }: Summary): Ending {
  if (command === null) return 'attached';
  if (fromMs > 0 || (exitCode === null && exitSignal === null)) return 'partial';
  if (gaps.some(({ reason }) => reason === 'recording-cut')) return 'partial';
  return exitCode === 0 ? 'finished' : 'failed';
}

const timeNoise = ([firstMs = 0]: number[], leastMs: number): number =>
  Math.max(leastMs, Math.min(SWING.share * firstMs, SWING.mostMs));

/** Whether processes reach their peaks together is chance, up to about one large process more or less. */
function overlapNoise({ roles, peakRssBytes }: Summary): number {
  const largest = Math.max(0, ...roles.map((role) => (role.peakRssBytes ?? 0) / Math.max(1, role.peak)));
  return Math.min(largest, ((peakRssBytes ?? 0) - largest) / 2);
}

function totalOf(captures: number[], noise: number): TotalComparison {
  const [first, last] = [captures[0] ?? 0, captures.at(-1) ?? 0];
  return {
    captures,
    ratio: first > 0 ? round(last / first, 3) : null,
    noise: roundMs(noise),
    withinVariation: Math.abs(last - first) <= Math.max(noise, (LEAST_RATIO - 1) * Math.min(first, last)),
  };
}

export function compareTotals(summaries: readonly [Summary, ...Summary[]]): Comparison['totals'] {
  if (summaries.some((summary) => endingOf(summary) !== 'finished')) return null;
  const all = (pick: (summary: Summary) => number): number[] => summaries.map(pick);
  // Taken off one run only, a delay would look like a change.
  const delaysAreKnown = summaries.every(({ delayMs }) => typeof delayMs === 'number');
  const delayOf = ({ delayMs }: Summary): number => (delaysAreKnown ? (delayMs ?? 0) : 0);
  const [cpu, peaks, delays] = [all(({ cpuMs }) => cpuMs), all(({ peakRssBytes }) => peakRssBytes ?? 0), all(delayOf)];
  const net = all((summary) => roundMs(summary.durationMs - delayOf(summary)));
  return {
    cpuMs: totalOf(cpu, timeNoise(cpu, NOISE.cpuMs)),
    netDurationMs: totalOf(
      net,
      timeNoise(net, NOISE.durationMs) + DELAY_ERROR * Math.max(delays[0] ?? 0, delays.at(-1) ?? 0),
    ),
    peakRssBytes: peaks.includes(0) ? null : totalOf(peaks, NOISE.rssBytes + overlapNoise(summaries[0])),
  };
}
