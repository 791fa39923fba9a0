// Processes that the system killed for lack of memory. Linux counts such kills for each cgroup, and names no victim.
import { formatBytes, formatMs } from '../../model/format';
import type { CgroupRecord, ExitRecord } from '../../model/records';
import type { Cgroup } from '../../model/resources';
import type { ProcessNode } from '../../model/tree';
import type { Finding } from '../../model/types';
import type { CaptureState } from '../stream';
import { type Detector, isWindows, nameOf, type Report, toFinding } from './detector';
import { formatCode, isUnknown, saysOutOfMemory } from './statuses';

/** A kill is counted before its victim has ended, and the count is read up to 3.2 s after that. */
const LONGEST_LAG_MS = 4000;
/** A victim whose status is unknown must have been this large, as the cgroup may hold strangers. */
const LEAST_SHARE_OF_LIMIT = 0.25;
const LEAST_BYTES_WITH_NO_LIMIT = 200e6;
const MOST_KEPT = 100;

interface Ended {
  process: ProcessNode;
  record: ExitRecord;
}

const peakOf = ({ process }: Ended): number => process.peakRssBytes ?? 0;

function describe({ process, record }: Ended, cgroup: Cgroup | undefined, count: number): Finding {
  const { role, pid, peakRssBytes } = process;
  const limitBytes = cgroup?.memoryLimitBytes ?? null;
  const who = `${nameOf(process, count - 1)}`;
  const held = peakRssBytes === null ? '' : `, when it had ${formatBytes(peakRssBytes)} or more`;
  const fate = cgroup
    ? `${isUnknown(record) ? 'ended as the kernel killed a process' : 'was killed by the kernel'} for lack of memory`
    : `ended for lack of memory (${formatCode(record.exitCode ?? 0)})`;
  const advice =
    limitBytes === null
      ? ['The machine ran out: run less at once, or find what grows.']
      : [
          `Its cgroup ${cgroup?.path} may use ${formatBytes(limitBytes)}.`,
          'Raise that limit, run less at once, or find what grows.',
        ];
  return toFinding('out-of-memory', {
    severity: 'warning',
    role,
    startMs: record.timeMs,
    endMs: record.timeMs,
    sentences: [`${who} ${fate} at ${formatMs(record.timeMs)}${held}.`, ...advice],
    evidence: { processes: count, pid, peakRssBytes, limitBytes },
  });
}

export function outOfMemory(report: Report, capture: CaptureState): Detector {
  const known = new Map<number, Cgroup>();
  const counts = new Map<string, number>();
  let kills: { cgroup: Cgroup; timeMs: number }[] = [];
  let suspects: Ended[] = [];
  let unexplained = 0;

  const blame = (victim: Ended, cgroup?: Cgroup): void => {
    const count = (counts.get(victim.process.role) ?? 0) + 1;
    if (counts.size < MOST_KEPT || count > 1) counts.set(victim.process.role, count);
    report(describe(victim, cgroup, count));
  };

  // The kernel chooses the largest.
  const match = (): void => {
    const oldestMs = capture.tree.timeMs - LONGEST_LAG_MS;
    suspects = suspects.filter(({ record }) => record.timeMs >= oldestMs).sort((a, b) => peakOf(b) - peakOf(a));
    suspects.length = Math.min(suspects.length, MOST_KEPT);
    kills = kills.filter(({ cgroup, timeMs }) => {
      const at = suspects.findIndex(({ process }) => process.cgroupId === cgroup.id);
      for (const victim of at < 0 ? [] : suspects.splice(at, 1)) blame(victim, cgroup);
      if (at >= 0) unexplained--;
      return at < 0 && timeMs >= oldestMs;
    });
  };

  const cgroup = (now: CgroupRecord): void => {
    const before = known.get(now.id);
    known.set(now.id, now);
    const added = before?.path === now.path ? (now.oomKills ?? 0) - (before.oomKills ?? Infinity) : 0;
    for (let i = 0; i < Math.min(added, MOST_KEPT); i++) kills.push({ cgroup: now, timeMs: capture.tree.timeMs });
    unexplained += Math.max(0, Math.min(added, MOST_KEPT));
    if (added > 0) match();
  };

  const exit = (process: ProcessNode, record: ExitRecord): void => {
    if (saysOutOfMemory(record)) return blame({ process, record });
    const limitBytes = known.get(process.cgroupId ?? -1)?.memoryLimitBytes;
    const leastBytes = limitBytes ? LEAST_SHARE_OF_LIMIT * limitBytes : LEAST_BYTES_WITH_NO_LIMIT;
    if (record.exitSignal !== 'SIGKILL' && !(isUnknown(record) && (process.peakRssBytes ?? 0) >= leastBytes)) return;
    suspects.push({ process, record });
    match();
  };

  const unchecked = (): string | undefined => {
    if (unexplained > 0) return 'the kernel killed a process of the same cgroup for memory, and it is not known which';
    return isWindows(capture.start) || capture.start.sources.includes('cgroups')
      ? undefined
      : 'cgroups cannot be read here';
  };
  return { cgroup, exit, unchecked };
}
