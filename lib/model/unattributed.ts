// CPU time that no process was credited with, as the views divide it.
import { sumOf } from './sum';
import type { BriefChildren, Summary } from './types';

export const UNATTRIBUTED = '(unattributed)';

/** Less than this share of the tree's CPU time is not worth a row or a line. */
const LEAST_SHARE = 0.01;
/** What the rounding of the parts can leave in one step of a timeline. */
const STEP_NOISE_MS = 0.05;

export type Unowned = Pick<Summary, 'unattributedMs' | 'briefChildren'>;
export type BriefTime = Omit<BriefChildren, 'timeline'>;

export function briefChildrenOf(parentRole: string): string {
  return `brief children of ${parentRole}`;
}

export function isWorthShowing(ms: number, { cpuMs }: Summary): boolean {
  return ms > 0 && ms >= LEAST_SHARE * cpuMs;
}

/** What `named` leaves of the unattributed time. Its split into user and kernel time is not known. */
export function unattributedRest(summary: Summary, named: readonly BriefChildren[]): Omit<BriefChildren, 'parentRole'> {
  const parts = [...summary.roles, ...named];
  return {
    cpuMs: Math.max(0, summary.unattributedMs - sumOf(named, ({ cpuMs }) => cpuMs)),
    userMs: 0,
    kernelMs: 0,
    timeline: summary.timeline.cpuMs.map((ms, step) =>
      Math.max(0, ms - sumOf(parts, ({ timeline }) => timeline[step] ?? 0) - STEP_NOISE_MS),
    ),
  };
}

/** Old time changes its name when an alias is learnt, so the parts are held to the growth of the whole. */
export function briefGrowth(now: Unowned, before: Unowned): BriefTime[] {
  const earlier = new Map(before.briefChildren.map((row) => [row.parentRole, row]));
  const grown = now.briefChildren.map((row) => {
    const more = (time: 'cpuMs' | 'userMs' | 'kernelMs'): number =>
      Math.max(0, row[time] - (earlier.get(row.parentRole)?.[time] ?? 0));
    const cpuMs = more('cpuMs');
    const userMs = Math.min(more('userMs'), cpuMs);
    return { parentRole: row.parentRole, cpuMs, userMs, kernelMs: Math.min(more('kernelMs'), cpuMs - userMs) };
  });
  const scale = Math.min(1, (now.unattributedMs - before.unattributedMs) / sumOf(grown, ({ cpuMs }) => cpuMs));
  return grown
    .filter(({ cpuMs }) => scale * cpuMs > 0)
    .map(({ parentRole, cpuMs, userMs, kernelMs }) => ({
      parentRole,
      cpuMs: scale * cpuMs,
      userMs: scale * userMs,
      kernelMs: scale * kernelMs,
    }));
}
