// Processes of one role that pile up.
import { formatBytes, formatCommand, formatCount } from '../../model/format';
import { sumOf } from '../../model/sum';
import type { ProcessNode, Tree } from '../../model/tree';
import type { ProcessStormFinding } from '../../model/types';
import type { Detector, Report, Window } from './detector';

/** Younger ones may be quick churn. */
const SETTLED_MS = 1000;
/** A crowd that was there before the capture has not been seen to grow, so it must be this many times larger. */
const STANDING_FACTOR = 5;
const MOST_FOR_EACH_TASK = 3;
const SHELL = /^(sh|bash|dash|zsh|cmd|powershell|pwsh)( |$)/;
const LONGEST_EXAMPLE = 200;

/** A supervisor gives each task a helper that runs another program. A shell around a command is no such helper. */
function countTasks({ processes }: Tree): number {
  const supervisors = new Set<number>();
  for (const { parentId, role } of processes.values()) {
    const parent = processes.get(parentId ?? 0);
    if (parent && parent.role !== role && !SHELL.test(parent.role) && role !== 'conhost') supervisors.add(parent.id);
  }
  return supervisors.size;
}

function commonestParent(group: readonly ProcessNode[], tree: Tree): { pid: number; role: string | null } {
  const counts = new Map<number, number>();
  for (const { ppid } of group) counts.set(ppid, (counts.get(ppid) ?? 0) + 1);
  const [pid] = [...counts].reduce((most, next) => (next[1] > most[1] ? next : most));
  const parentId = group.find(({ ppid }) => ppid === pid)?.parentId;
  return { pid, role: tree.processes.get(parentId ?? 0)?.role ?? null };
}

const rssOf = (group: readonly ProcessNode[]): number => sumOf(group, ({ counters }) => counters.rssBytes);

function describe(role: string, group: readonly ProcessNode[], tree: Tree, timeMs: number): ProcessStormFinding {
  const parent = commonestParent(group, tree);
  const argv = group.find((process) => process.argv)?.argv;
  const example = argv ? Array.from(formatCommand(argv)).slice(0, LONGEST_EXAMPLE).join('') : null;
  const rssBytes = rssOf(group);
  const pssBytes = sumOf(group, ({ counters }) => counters.pssBytes) || null;
  const starter = parent.role === null ? `pid ${parent.pid}` : `${parent.role} (pid ${parent.pid})`;
  const sentences = [
    `${formatCount(group.length)} processes of ${role} piled up under ${starter}, with ${formatBytes(rssBytes)} of RSS` +
      (pssBytes === null ? '.' : ` and ${formatBytes(pssBytes)} of PSS.`),
    'Check why the parent does not stop them.',
    ...(example === null ? [] : [`One of them: ${example}`]),
  ];
  const evidence = { peak: group.length, parentPid: parent.pid, parentRole: parent.role, example, rssBytes, pssBytes };
  return {
    kind: 'process-storm',
    severity: 'warning',
    role,
    timeMs,
    startMs: group[0]?.startMs ?? 0,
    endMs: timeMs,
    message: sentences.join(' '),
    evidence,
    active: true,
    syscall: null,
  };
}

/** The roles that are storms, each with its processes. */
function findStorms({ start, tree, census, toMs }: Window): [string, readonly ProcessNode[]][] {
  const least = start.thresholds.stormProcesses;
  let tasks: number | undefined;
  return [...census.byRole].filter(([, group]) => {
    if (group.length < least) return false;
    const settled = group.filter(({ startMs }) => toMs - startMs >= SETTLED_MS);
    if (settled.filter(({ born }) => born).length < least && settled.length < STANDING_FACTOR * least) return false;
    return settled.length > MOST_FOR_EACH_TASK * (tasks ??= countTasks(tree));
  });
}

export function processStorms(report: Report): Detector {
  const worst = new Map<string, ProcessStormFinding>();
  let storms: ReturnType<typeof findStorms> = [];
  const search = (window: Window): void => {
    if (window.fromMs < window.census.takenAtMs + SETTLED_MS) storms = findStorms(window);
    for (const [role, group] of storms) {
      const known = worst.get(role);
      const { peak = 0, rssBytes = 0 } = known?.evidence ?? {};
      const noWorse = known && (group.length < peak || (group.length === peak && rssOf(group) <= rssBytes));
      const finding = noWorse ? known : describe(role, group, window.tree, window.toMs);
      worst.set(role, finding);
      report(finding);
    }
  };
  return { window: search };
}
