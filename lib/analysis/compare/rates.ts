import type { Comparison, CpuCost, RoleComparison, RoleCost } from '../../model/comparison';
import { kernelShare } from '../../model/format';
import { sumOf } from '../../model/sum';
import type { CpuTime, Finding, Role, Summary } from '../../model/types';
import { briefChildrenOf, isWorthShowing, UNATTRIBUTED, unattributedRest } from '../../model/unattributed';
import { keyOf } from '../findings/findings';
import { round } from '../rounding';
import { coresOverTime } from '../series';
import { compareTotals, endingOf } from './totals';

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

type Timed = CpuTime & Pick<Role, 'timeline'>;
/** A Summary of release 0.1.0 has no `estimatedMs`. */
type Costed = Timed & Pick<Role, 'peak' | 'peakRssBytes'> & { estimatedMs?: number };
type Cost = CpuCost & { processes?: number };
const ABSENT: Costed = { cpuMs: 0, userMs: 0, kernelMs: 0, peak: 0, peakRssBytes: null, timeline: [] };

const percentOf = (ms: number, { durationMs }: Summary): number => (durationMs > 0 ? (100 * ms) / durationMs : 0);
const ends = <T>(items: readonly T[]): [T, T] => [items[0], items.at(-1)] as [T, T];
const mean = (values: readonly number[]): number => sumOf(values, (value) => value) / values.length;

function cpuCostOf(role: Timed, summary: Summary): CpuCost {
  const { durationMs, timeline } = summary;
  const count = Math.max(2, Math.min(MOST_PARTS, Math.floor(durationMs / SHORTEST_PART_MS)));
  const parts = coresOverTime(role.timeline, timeline.stepMs, durationMs, count).map((cores) => 100 * cores);
  const share = kernelShare(role);
  return {
    cpuPercent: round(percentOf(role.cpuMs, summary), 3),
    deviationPercent: round(Math.sqrt(sumOf(parts, (part) => (part - mean(parts)) ** 2) / (count - 1)), 3),
    kernelPercent: share === null ? null : round(100 * share),
  };
}

function costOf(role: Costed, summary: Summary): RoleCost {
  return {
    ...cpuCostOf(role, summary),
    estimatedPercent: round(percentOf(role.estimatedMs ?? 0, summary), 3),
    processes: role.peak,
    cpuPercentEach: role.peak ? round(percentOf(role.cpuMs, summary) / role.peak, 4) : null,
    peakRssBytes: role.peakRssBytes || null,
  };
}

function isWithinVariation(first: Cost, last: Cost): boolean {
  const [low, high] = [Math.min(first.cpuPercent, last.cpuPercent), Math.max(first.cpuPercent, last.cpuPercent)];
  const idle = first.processes === last.processes && high < IDLE_PERCENT * (first.processes ?? 0);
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

function rowOf<Each extends Cost>(name: string, captures: Each[], growth: number | null): RoleComparison<Each> {
  const [first, last] = ends(captures);
  return {
    name,
    ratio: first.cpuPercent > 0 ? round(last.cpuPercent / first.cpuPercent, 3) : null,
    changePercent: round(last.cpuPercent - first.cpuPercent, 3),
    withinVariation: isWithinVariation(first, last),
    doubtful: false,
    growthExponent: growth,
    captures,
  };
}

function unattributedRows(summaries: readonly Summary[]): RoleComparison<CpuCost>[] {
  // Release 0.1.0 and Windows name no parents. Beside such a capture, every name would look like a change.
  const named = summaries.map(({ briefChildren = [] }) => briefChildren);
  const nameless = summaries.some((each, i) => named[i]?.length === 0 && isWorthShowing(each.unattributedMs, each));
  const lists = nameless ? [] : named;
  const row = (
    name: string,
    pick: (list: Summary['briefChildren'], summary: Summary) => Timed,
  ): RoleComparison<CpuCost> =>
    rowOf(
      name,
      summaries.map((summary, i) => cpuCostOf(pick(lists[i] ?? [], summary), summary)),
      null,
    );
  const parents = new Set(lists.flat().map(({ parentRole }) => parentRole));
  const rows = Array.from(parents, (parent) =>
    row(briefChildrenOf(parent), (list) => list.find(({ parentRole }) => parentRole === parent) ?? ABSENT),
  );
  rows.push(row(UNATTRIBUTED, (list, summary) => unattributedRest(summary, list)));
  return rows.filter(({ captures }) => captures.some(({ cpuPercent }) => cpuPercent > 0));
}

/** What one capture gives to a role, another may leave unattributed. That looks like two opposite changes. */
function markDoubts({ roles, unattributed, captures }: Comparison): void {
  const shift = sumOf(unattributed, ({ changePercent }) => changePercent);
  const opposed = roles.filter(({ changePercent }) => changePercent * shift < 0);
  const moved = Math.min(
    Math.abs(shift),
    sumOf(opposed, ({ changePercent }) => Math.abs(changePercent)),
  );
  for (const row of [...opposed, ...unattributed.filter(({ changePercent }) => changePercent * shift > 0)]) {
    const [first, last] = ends<Cost>(row.captures);
    const explained = Math.max(-moved, Math.min(moved, row.changePercent));
    row.doubtful =
      !row.withinVariation && isWithinVariation(first, { ...last, cpuPercent: last.cpuPercent - explained });
  }
  const [first, last] = ends(captures);
  if (first.complete !== last.complete) for (const row of unattributed) row.doubtful = !row.withinVariation;
}

function newWarnings(summaries: readonly Summary[]): Finding[] {
  const [first, last] = ends(
    summaries.map(({ findings }) => findings.filter(({ severity }) => severity === 'warning')),
  );
  const known = new Set(first.map(keyOf));
  return last.filter((finding) => !known.has(keyOf(finding)));
}

export function byChange(a: RoleComparison<CpuCost>, b: RoleComparison<CpuCost>): number {
  return Math.abs(b.changePercent) - Math.abs(a.changePercent);
}

export function compareSummaries(summaries: readonly [Summary, Summary, ...Summary[]]): Comparison {
  const row = (name: string, pick: (summary: Summary) => Costed): RoleComparison => {
    const captures = summaries.map((summary) => costOf(pick(summary), summary));
    return rowOf(name, captures, growthExponent(captures));
  };
  const names = new Set(summaries.flatMap(({ roles }) => roles.map(({ name }) => name)));
  const roles = [...names].map((name) =>
    row(name, (summary) => summary.roles.find((role) => role.name === name) ?? ABSENT),
  );
  const comparison = {
    captures: summaries.map((summary) => {
      const { startedAt, durationMs, platform, command, processes } = summary;
      return { startedAt, durationMs, platform, command, complete: processes.complete, ending: endingOf(summary) };
    }),
    totals: compareTotals(summaries),
    newWarnings: newWarnings(summaries),
    total: row('(total)', (summary) => ({
      ...summary,
      estimatedMs: 0,
      peak: summary.processes.peak,
      timeline: summary.timeline.cpuMs,
    })),
    roles: roles.sort(byChange),
    unattributed: unattributedRows(summaries).sort(byChange),
  };
  markDoubts(comparison);
  return comparison;
}
