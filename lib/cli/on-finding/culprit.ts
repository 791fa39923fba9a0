// Whom to hand a profiler or a debugger.
import { setTimeout as delay } from 'node:timers/promises';
import { KINDS, subjectOf } from '../../model/kinds';
import type { Finding, ProcessInfo } from '../../model/types';
import type { Sampler } from '../../sampling/sampler';

/** After hours, the thread that has used most need not be the one that is busy now. */
const RECENT_MS = 200;

export interface Culprit {
  pid?: number;
  /** The capture's id of the process, if it was alive at the warning. */
  id?: number;
  tid?: number;
}

function most<T>(items: readonly T[], weigh: (item: T) => number): T | undefined {
  return items.reduce<T | undefined>((best, item) => (best && weigh(best) >= weigh(item) ? best : item), undefined);
}

export function culpritOf(finding: Finding, sampler: Sampler): Culprit {
  const { processes } = sampler.tree();
  const { pid, parentPid, tid } = subjectOf(finding);
  const named = pid ?? parentPid;
  // Its pid still finds its core dump, and its lines in a log.
  if (KINDS[finding.kind].namesEnded) return { pid: named };
  if (named !== undefined) {
    const id = processes.find((each) => each.pid === named)?.id;
    return id === undefined ? {} : { pid: named, id, tid };
  }
  const isMemory = finding.kind === 'limit' && finding.evidence.name === 'rssBytes';
  const ofRole = processes.filter(({ role }) => role === finding.role);
  const heaviest = most(ofRole, ({ rssBytes, cpuMs }) => (isMemory ? (rssBytes ?? 0) : cpuMs));
  return { pid: heaviest?.pid, id: heaviest?.id };
}

/** One that has ended since the warning is left out, as its pid may be another's by now. */
export async function asOfNow(culprit: Culprit, sampler: Sampler): Promise<Culprit> {
  if (culprit.id === undefined) return culprit;
  const find = (): ProcessInfo | undefined => sampler.tree().processes.find(({ id }) => id === culprit.id);
  const before = new Map(find()?.threads.map(({ tid, cpuMs }) => [tid, cpuMs]));
  await delay(RECENT_MS);
  await sampler.sampleNow().catch(() => {});
  const threads = find()?.threads;
  if (!threads) return {};
  if (threads.some(({ tid }) => tid === culprit.tid)) return culprit;
  const used = threads
    .map(({ tid, cpuMs }) => ({ tid, ms: cpuMs - (before.get(tid) ?? 0) }))
    .filter(({ ms }) => ms > 0);
  return { ...culprit, tid: most(used, ({ ms }) => ms)?.tid };
}
