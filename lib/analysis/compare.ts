import type { Comparison, RoleComparison, RoleCost } from '../model/comparison';
import { kernelShare } from '../model/format';
import { sumOf } from '../model/sum';
import type { Role, Summary } from '../model/types';
import { round } from './findings/detector';
import { coresOverTime } from './series';

/** A capture is cut into up to this many parts to see how its rates vary, each long enough to hold a periodic burst. */
const MOST_PARTS = 8;
const SHORTEST_PART_MS = 2000;
/** Two runs differ by more than one run's parts do. These are the least changes that count. */
const LEAST_PERCENT = 0.5;
const LEAST_RATIO = 1.1;
/** The cost of waking up depends on what else the machine does: mostly idle processes differ by half between runs. */
const LEAST_IDLE_RATIO = 1.6;
const IDLE_PERCENT = 10;
/** How much a count must differ between captures for its growth to be fitted. */
const LEAST_COUNT_RATIO = 1.5;

type Costed = Pick<Role, 'cpuMs' | 'userMs' | 'kernelMs' | 'peak' | 'peakRssBytes' | 'timeline'>;
const ABSENT: Costed = { cpuMs: 0, userMs: 0, kernelMs: 0, peak: 0, peakRssBytes: null, timeline: [] };

const mean = (values: readonly number[]): number => sumOf(values, (value) => value) / values.length;

function costOf(role: Costed, { durationMs, timeline }: Summary): RoleCost {
  const cpuPercent = durationMs > 0 ? (100 * role.cpuMs) / durationMs : 0;
  const count = Math.max(2, Math.min(MOST_PARTS, Math.floor(durationMs / SHORTEST_PART_MS)));
  const parts = coresOverTime(role.timeline, timeline.stepMs, durationMs, count).map((cores) => 100 * cores);
  const share = kernelShare(role);
  return {
    cpuPercent: round(cpuPercent, 3),
    deviationPercent: round(Math.sqrt(sumOf(parts, (part) => (part - mean(parts)) ** 2) / (count - 1)), 3),
    kernelPercent: share === null ? null : round(100 * share),
    processes: role.peak,
    cpuPercentEach: role.peak > 0 ? round(cpuPercent / role.peak, 4) : null,
    peakRssBytes: role.peakRssBytes || null,
  };
}

function isWithinVariation(first: RoleCost, last: RoleCost): boolean {
  const [low, high] = [Math.min(first.cpuPercent, last.cpuPercent), Math.max(first.cpuPercent, last.cpuPercent)];
  const idle = first.processes === last.processes && high < IDLE_PERCENT * first.processes;
  const noise = Math.max(LEAST_PERCENT, first.deviationPercent + last.deviationPercent);
  return high - low <= noise || high <= low * (idle ? LEAST_IDLE_RATIO : LEAST_RATIO);
}

/** The slope of cost over count, both as logarithms. */
function growthExponent(costs: readonly RoleCost[]): number | null {
  const points = costs.filter(({ processes, cpuPercent }) => processes > 0 && cpuPercent > 0);
  const [xs, ys] = [
    points.map(({ processes }) => Math.log(processes)),
    points.map(({ cpuPercent }) => Math.log(cpuPercent)),
  ];
  if (!(Math.max(...xs) - Math.min(...xs) >= Math.log(LEAST_COUNT_RATIO))) return null;
  const covariance = sumOf(xs.entries(), ([i, x]) => (x - mean(xs)) * ((ys[i] ?? 0) - mean(ys)));
  return round(covariance / sumOf(xs, (x) => (x - mean(xs)) ** 2), 2);
}

export function compareSummaries(summaries: readonly [Summary, Summary, ...Summary[]]): Comparison {
  const row = (name: string, pick: (summary: Summary) => Costed): RoleComparison => {
    const captures = summaries.map((summary) => costOf(pick(summary), summary));
    const [first, last] = [captures[0], captures.at(-1)] as [RoleCost, RoleCost];
    return {
      name,
      ratio: first.cpuPercent > 0 ? round(last.cpuPercent / first.cpuPercent, 3) : null,
      changePercent: round(last.cpuPercent - first.cpuPercent, 3),
      withinVariation: isWithinVariation(first, last),
      growthExponent: growthExponent(captures),
      captures,
    };
  };
  const names = new Set(summaries.flatMap(({ roles }) => roles.map(({ name }) => name)));
  const roles = [...names].map((name) =>
    row(name, (summary) => summary.roles.find((role) => role.name === name) ?? ABSENT),
  );
  return {
    captures: summaries.map(({ startedAt, durationMs, platform, command }) => ({
      startedAt,
      durationMs,
      platform,
      command,
    })),
    total: row('(total)', (summary) => ({
      ...summary,
      peak: summary.processes.peak,
      timeline: summary.timeline.cpuMs,
    })),
    roles: roles.sort((a, b) => Math.abs(b.changePercent) - Math.abs(a.changePercent)),
  };
}
