// What a report says of a command's wall time.
import { formatMs, formatPercent, printable } from '../../model/format';
import type { Stretch, StretchKind, Summary } from '../../model/types';
import { tellApart } from '../tell-apart';

/** A few slices, below which the edges of a stretch are most of it. */
const LEAST_MS = 300;
const LEAST_TOTAL_SHARE = 0.02;
const ONLY = 0.98;
const NEARLY = 0.9;
const NEXT_TO_NO_CORES = 0.05;

const figure = (cores: number): string => String(Number(cores.toFixed(cores < 0.95 ? 2 : 1)));
const cores = (count: number): string => `${figure(count)} ${figure(count) === '1' ? 'core' : 'cores'}`;

export const LABELS: Record<StretchKind, string> = {
  full: 'cores full',
  partial: 'partly busy',
  serial: 'one process at a time',
  starved: 'waiting for a core',
  blocked: 'blocked, as on a disk',
  idle: 'idle',
};

function nameOf({ role, pid }: { role: string; pid: number | null }, { costliest }: Summary): string {
  const known = costliest.find((process) => process.pid === pid && process.role === role);
  const name = known ? tellApart(known, costliest) : role;
  return name.length > 60 ? `${role} (pid ${pid})` : name;
}

function busiest({ running, cpuMs }: Stretch, summary: Summary): string {
  const [first, second] = running;
  if (!first || first.cpuMs < 0.2 * cpuMs) return '';
  if (first.cpuMs >= (2 / 3) * cpuMs) return `, mostly ${nameOf(first, summary)}`;
  return `, led by ${first.role}${second && second.cpuMs >= 0.1 * cpuMs ? ` and ${second.role}` : ''}`;
}

function whoRanAlone({ running: [first], cpuMs }: Stretch, summary: Summary): string {
  if (!first) return 'one process ran at a time';
  if (first.pid === null) return `one process ran at a time, mostly ${first.role}`;
  const name = nameOf(first, summary);
  if (first.cpuMs < ONLY * cpuMs) return `${name} ran nearly alone`;
  return summary.processes.complete ? `only ${name} ran` : `only ${name} was seen to run`;
}

function isOneProcess({ running: [first], cpuMs }: Stretch): boolean {
  return first !== undefined && first.pid !== null && first.cpuMs >= NEARLY * cpuMs;
}

function whatHappened(stretch: Stretch, summary: Summary): string {
  const { kind, cpuMs, durationMs, usableCores } = stretch;
  const used = cpuMs / durationMs;
  const load = `${cores(used)} of ${figure(usableCores)}`;
  switch (kind) {
    case 'full':
      return `it filled its ${cores(usableCores)}${busiest(stretch, summary)}`;
    case 'partial':
      return `it used ${load}${busiest(stretch, summary)}`;
    case 'serial':
      return `${whoRanAlone(stretch, summary)}, on ${load}`;
    case 'starved':
      // More free cores would not have made that one step parallel.
      return isOneProcess(stretch)
        ? `${whoRanAlone(stretch, summary)}; it waited for cores and got ${figure(used)} of ${figure(usableCores)}`
        : `it waited for cores and got ${figure(used)} of ${figure(usableCores)}${busiest(stretch, summary)}`;
    case 'blocked':
      return `it was blocked, as on a disk, and used ${load}`;
    case 'idle':
      if (used >= NEXT_TO_NO_CORES) return 'it was idle but for short bursts';
      return cpuMs === 0 && summary.processes.complete ? 'nothing ran' : 'next to nothing ran';
  }
}

export function explain(stretch: Stretch, summary: Summary): string {
  const { waiting } = stretch;
  const how =
    waiting?.waitingIn === 'stopped' ? 'was stopped' : `waited${waiting?.waitingIn ? ` in ${waiting.waitingIn}` : ''}`;
  const which = waiting?.pid === null ? 'several in turn' : `pid ${waiting?.pid}`;
  const wait = waiting ? `; ${waiting.role} (${which}) ${how}` : '';
  return printable(whatHappened(stretch, summary) + wait);
}

function describe(stretch: Stretch, summary: Summary): string {
  const { startMs, durationMs } = stretch;
  return `For ${formatMs(durationMs)} from ${startMs === 0 ? 'the start' : formatMs(startMs)}, ${explain(stretch, summary)}.`;
}

/** How the wall time divides, the largest part first. None for a capture that is too short, or of no command. */
export function wallTime({ stretchTotals, usableCores, durationMs, platform }: Summary): string[] {
  if (!stretchTotals || usableCores === null || durationMs < 2 * LEAST_MS) return [];
  const parts = (Object.entries(stretchTotals) as [StretchKind, number][])
    .filter(([, ms]) => ms >= LEAST_TOTAL_SHARE * durationMs)
    .sort(([, a], [, b]) => b - a)
    .map(([kind, ms]) => `${formatPercent(Math.round((100 * ms) / durationMs) / 100)} ${LABELS[kind]}`);
  const of = usableCores < platform.cpus ? ` of the machine's ${platform.cpus}` : '';
  return [`Wall time on ${cores(usableCores)}${of}: ${parts[0]}`, ...parts.slice(1)];
}

/** A sentence for each of the longest, in order of time. `leastShare` of the wall time earns one. */
export function longestStretches(summary: Summary, most: number, leastShare = 0): string[] {
  if (wallTime(summary).length === 0) return [];
  return summary.stretches
    .filter(({ durationMs }) => durationMs >= Math.max(LEAST_MS, leastShare * summary.durationMs))
    .sort((a, b) => b.durationMs - a.durationMs)
    .slice(0, most)
    .sort((a, b) => a.startMs - b.startMs)
    .map((stretch) => describe(stretch, summary));
}
