// Processes that the system killed for lack of memory. Linux counts such kills for each cgroup, and names no victim.
import { formatBytes, formatMs } from '../../model/format';
import { isMac, isWindows } from '../../model/platforms';
import type { CgroupRecord, ExitRecord, PeakRecord } from '../../model/records';
import type { Cgroup } from '../../model/resources';
import type { ProcessNode } from '../../model/tree';
import type { Finding } from '../../model/types';
import type { CaptureState } from '../stream';
import { type Detector, nameOf, type Report, toFinding } from './detector';
import { formatCode, isUnknown, saysOutOfMemory } from './evidence/statuses';

/** A kill is counted before its victim has ended, and that end can be seen this much later. */
const LONGEST_DYING_MS = 4000;
/** One whose status is unknown is blamed only if no other has ended by SIGKILL within this long. */
const PATIENCE_MS = 1500;
/** It must also have been this large, as the cgroup may hold strangers. */
const LEAST_SHARE_OF_LIMIT = 0.25;
const SURE_SHARE_OF_LIMIT = 0.5;
const LEAST_BYTES_WITH_NO_LIMIT = 200e6;
const MOST_KEPT = 100;

interface Ended {
  process: ProcessNode;
  record: ExitRecord;
}

const peakOf = ({ process }: Ended): number => process.peakRssBytes ?? 0;

function describe({ process, record }: Ended, cgroup: Cgroup | undefined, count: number, likelyBytes: number): Finding {
  const { role, pid, peakRssBytes } = process;
  const limitBytes = cgroup?.memoryLimitBytes ?? null;
  const who = nameOf(process, count - 1);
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
    severity: isUnknown(record) && likelyBytes < SURE_SHARE_OF_LIMIT * (limitBytes ?? Infinity) ? 'note' : 'warning',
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
  let suspects: (Ended & { seenAtMs: number })[] = [];
  let unexplained = 0;
  let largestEndedBytes = 0;
  let anyonesPeakBytes = 0;

  const blame = (victim: Ended, cgroup?: Cgroup): void => {
    const count = (counts.get(victim.process.role) ?? 0) + 1;
    if (counts.size < MOST_KEPT || count > 1) counts.set(victim.process.role, count);
    // Memory can grow fast after the last reading. A peak with no owner is taken for that of the largest that has ended.
    const likelyBytes = Math.max(peakOf(victim), peakOf(victim) >= largestEndedBytes ? anyonesPeakBytes : 0);
    report(describe(victim, cgroup, count, likelyBytes));
  };

  const match = (isLast: boolean): void => {
    if (suspects.length === 0 && kills.length === 0) return;
    const nowMs = capture.tree.timeMs;
    // native/linux/read/cgroup_watch.cc reads the count this soon after an exit.
    const lagMs = 250 + Math.max(250, 50 * known.size);
    // The kernel chooses the largest.
    suspects.sort((a, b) => Number(isUnknown(a.record)) - Number(isUnknown(b.record)) || peakOf(b) - peakOf(a));
    kills = kills.filter(({ cgroup, timeMs }) => {
      const victim = suspects.find(
        ({ process, seenAtMs }) => process.cgroupId === cgroup.id && seenAtMs >= timeMs - lagMs,
      );
      if (!victim) return nowMs - timeMs < LONGEST_DYING_MS;
      if (isUnknown(victim.record) && !isLast && nowMs - timeMs < PATIENCE_MS) return true;
      suspects.splice(suspects.indexOf(victim), 1);
      blame(victim, cgroup);
      unexplained--;
      return false;
    });
    suspects = suspects.filter(({ seenAtMs }) => nowMs - seenAtMs < lagMs + 2 * PATIENCE_MS).slice(0, MOST_KEPT);
  };

  const cgroup = (now: CgroupRecord): void => {
    const before = known.get(now.id);
    known.set(now.id, now);
    const added = before?.path === now.path ? (now.oomKills ?? 0) - (before.oomKills ?? Infinity) : 0;
    for (let i = 0; i < Math.min(added, MOST_KEPT); i++) kills.push({ cgroup: now, timeMs: capture.tree.timeMs });
    unexplained += Math.max(0, Math.min(added, MOST_KEPT));
  };

  const peak = ({ id, rssBytes }: PeakRecord): void => {
    if (id === null) anyonesPeakBytes = rssBytes;
  };

  const exit = (process: ProcessNode, record: ExitRecord): void => {
    largestEndedBytes = Math.max(largestEndedBytes, process.peakRssBytes ?? 0);
    if (saysOutOfMemory(record)) return blame({ process, record });
    const limitBytes = known.get(process.cgroupId ?? -1)?.memoryLimitBytes;
    const leastBytes = limitBytes ? LEAST_SHARE_OF_LIMIT * limitBytes : LEAST_BYTES_WITH_NO_LIMIT;
    if (record.exitSignal !== 'SIGKILL' && !(isUnknown(record) && (process.peakRssBytes ?? 0) >= leastBytes)) return;
    suspects.push({ process, record, seenAtMs: capture.tree.timeMs });
  };

  const unchecked = (): string | undefined => {
    if (unexplained > 0) return 'the kernel killed a process of the same cgroup for memory, and it is not known which';
    if (isMac(capture.start)) return 'macOS does not say why it killed a process';
    return isWindows(capture.start) || capture.start.sources.includes('cgroups')
      ? undefined
      : 'cgroups cannot be read here';
  };
  return { cgroup, peak, exit, window: () => match(false), end: () => match(true), unchecked };
}
