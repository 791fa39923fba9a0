// The tree has gone over a limit that its user set.
import { formatBytes, formatCount, formatMs } from '../../model/format';
import { byRole } from '../../model/group';
import { sumOf } from '../../model/sum';
import type { ProcessNode } from '../../model/tree';
import type { Finding, Limits } from '../../model/types';
import { losesExits } from '../blind-spots';
import type { CaptureState } from '../stream';
import { type Detector, type Report, toFinding } from './detector';

type Name = keyof Limits;

const MOST_ROLES = 1000;

const WORDING: Record<Name, { format: (value: number) => string; reached: string; blame: string }> = {
  cpuMs: { format: formatMs, reached: "The tree's CPU time reached", blame: 'had used most of it' },
  durationMs: { format: formatMs, reached: 'The run reached', blame: 'was the newest that still ran' },
  rssBytes: { format: formatBytes, reached: "The tree's RSS reached", blame: 'held most of it' },
  processes: { format: formatCount, reached: 'The processes alive at once reached', blame: 'had started last' },
};

interface Excess {
  limit: number;
  value: number;
  role: string;
  startMs: number;
  endMs: number;
}

function describe(name: Name, { limit, value, role, startMs, endMs }: Excess): Finding {
  const { format, reached, blame } = WORDING[name];
  return toFinding('limit', {
    severity: 'warning',
    role,
    startMs,
    endMs,
    sentences: [
      `${reached} ${format(value)}, over its limit of ${format(limit)} (${name}).`,
      `When it went over, at ${formatMs(startMs)}, ${role} ${blame}.`,
    ],
    evidence: { name, limit, value },
  });
}

function largest(amounts: Iterable<[string, number]>): string {
  return [...amounts].reduce((a, b) => (b[1] > a[1] ? b : a), ['the tree', 0])[0];
}

export function limits(report: Report, capture: CaptureState): Detector {
  const { tree } = capture;
  if (Object.keys(capture.start.limits).length === 0) return { unchecked: () => undefined };
  const excesses = new Map<Name, Excess>();
  const usedMs = new Map<string, number>();
  /** Of the sample so far, as processes can come and go within it. */
  let [mostAlive, peakBytes, peakRole] = [0, 0, ''];
  /** Its role is taken late, as it has its parent's until it execs. */
  let newest: ProcessNode | undefined;
  let countIsKnown = true;

  const heaviest = (weigh: (process: ProcessNode) => number | null): string =>
    largest(Array.from(byRole(tree.processes.values()), ([role, processes]) => [role, sumOf(processes, weigh)]));
  const noteUse = (role: string, cpuMs: number): void => {
    if (usedMs.size < MOST_ROLES || usedMs.has(role)) usedMs.set(role, (usedMs.get(role) ?? 0) + cpuMs);
  };
  const notePeak = (bytes: number | null, role = 'one process'): void => {
    if (bytes !== null && bytes > peakBytes) [peakBytes, peakRole] = [bytes, role];
  };
  const check = (name: Name, value: number, blame: () => string): void => {
    const limit = capture.start.limits[name] ?? Infinity;
    if (value <= limit) return;
    const known = excesses.get(name);
    if (known) return void Object.assign(known, { value: Math.max(known.value, value), endMs: tree.timeMs });
    const excess = { limit, value, role: blame(), startMs: tree.timeMs, endMs: tree.timeMs };
    excesses.set(name, excess);
    report(describe(name, excess));
  };
  const reportSince = (fromMs: number): void => {
    for (const [name, excess] of excesses) if (excess.endMs > fromMs) report(describe(name, excess));
  };
  let windowEndMs = 0;

  return {
    unchecked: () => undefined,
    gap: ({ reason }) => void (countIsKnown &&= !losesExits(reason, capture.start.platform)),
    spawn(process) {
      if (tree.processes.size > mostAlive) [mostAlive, newest] = [tree.processes.size, process];
    },
    peak: ({ id, rssBytes }) => notePeak(rssBytes, tree.processes.get(id ?? 0)?.role),
    exit: ({ counters, role }) => notePeak(counters.rssBytes, role),
    ran: ({ process, cpuMs }) => noteUse(process.role, cpuMs),
    briefChildren: ({ parentRole, cpuMs }) => noteUse(parentRole, cpuMs),
    tick({ timeMs, cpuMs }) {
      check('cpuMs', cpuMs, () => largest(usedMs));
      check('durationMs', timeMs, () => [...tree.processes.values()].at(-1)?.role ?? largest(usedMs));
      check('rssBytes', tree.rssBytes, () => heaviest(({ counters }) => counters.rssBytes));
      check('rssBytes', peakBytes, () => peakRole);
      if (countIsKnown) check('processes', mostAlive, () => newest?.role ?? 'the tree');
      [mostAlive, peakBytes] = [tree.processes.size, 0];
    },
    window({ fromMs, toMs }) {
      reportSince(fromMs);
      windowEndMs = toMs;
      // The next time, another role may be to blame.
      for (const [name, { endMs }] of excesses) if (endMs <= fromMs) excesses.delete(name);
    },
    end: () => reportSince(windowEndMs),
  };
}
