// Processes of one role that pile up.
import { formatBytes, formatCommand, formatCount } from '../../model/format';
import { sumOf } from '../../model/sum';
import type { ProcessNode, Tree } from '../../model/tree';
import type { ProcessStormFinding } from '../../model/types';
import type { CaptureState } from '../stream';
import { type Detector, ifShorterThan, NOTE_MS, type Report, toFinding, type Window } from './detector';

/** Younger ones may be quick churn. */
const SETTLED_MS = 1000;
/** A crowd that has not been seen to grow, or that may be a pool of workers, must be this many times larger. */
const STANDING_FACTOR = 5;
/** One that has run this lately, and not just to start, is in use, as the workers of a server are. */
const IN_USE_MS = 1500;
const STARTING_MS = 250;
const MOST_FOR_EACH_TASK = 3;
const SHELL = /^(sh|bash|dash|zsh|cmd|powershell|pwsh)( |$)/;
const LONGEST_EXAMPLE = 200;

/** A supervisor gives each task a helper that runs another program. A shell around a command is no such helper. */
function countTasks({ processes }: Tree, underPid?: number): number {
  const supervisors = new Set<number>();
  for (const { parentId, role } of processes.values()) {
    const parent = processes.get(parentId ?? 0);
    if (underPid !== undefined && parent?.ppid !== underPid) continue;
    if (parent && parent.role !== role && !SHELL.test(parent.role) && role !== 'conhost') supervisors.add(parent.id);
  }
  return supervisors.size;
}

function commonestParent(
  group: readonly ProcessNode[],
  tree: Tree,
): { pid: number; role: string | null; count: number } {
  const counts = new Map<number, number>();
  for (const { ppid } of group) counts.set(ppid, (counts.get(ppid) ?? 0) + 1);
  const [pid, count] = [...counts].reduce((most, next) => (next[1] > most[1] ? next : most));
  const parentId = group.find(({ ppid }) => ppid === pid)?.parentId;
  return { pid, role: tree.processes.get(parentId ?? 0)?.role ?? null, count };
}

const rssOf = (group: readonly ProcessNode[]): number => sumOf(group, ({ counters }) => counters.rssBytes);

interface Storm {
  role: string;
  group: readonly ProcessNode[];
  /** What a healthy program has that looks like it. */
  doubt?: string;
}

function describe({ role, group, doubt }: Storm, tree: Tree, timeMs: number): ProcessStormFinding {
  const parent = commonestParent(group, tree);
  const argv = group.find((process) => process.argv)?.argv;
  const example = argv ? Array.from(formatCommand(argv)).slice(0, LONGEST_EXAMPLE).join('') : null;
  const rssBytes = rssOf(group);
  const pssBytes = sumOf(group, ({ counters }) => counters.pssBytes) || null;
  const starter = parent.role === null ? `pid ${parent.pid}` : `${parent.role} (pid ${parent.pid})`;
  return toFinding('process-storm', {
    severity: doubt ? 'note' : 'warning',
    role,
    startMs: group[0]?.startMs ?? 0,
    endMs: timeMs,
    sentences: [
      `${formatCount(group.length)} processes of ${role} piled up under ${starter}, with ${formatBytes(rssBytes)} of RSS` +
        (pssBytes === null ? '.' : ` and ${formatBytes(pssBytes)} of PSS.`),
      `${doubt ? `Unless they are ${doubt}, check` : 'Check'} why the parent does not stop them.`,
      ...(example === null ? [] : [`One of them: ${example}`]),
    ],
    evidence: { peak: group.length, parentPid: parent.pid, parentRole: parent.role, example, rssBytes, pssBytes },
  }) as ProcessStormFinding;
}

const mostly = (group: readonly ProcessNode[], test: (process: ProcessNode) => boolean): boolean =>
  2 * group.filter(test).length > group.length;

/** `ranAtMs` is when each was last seen to run, after it had settled. */
function findStorms({ start, tree, census, toMs }: Window, ranAtMs: WeakMap<ProcessNode, number>): Storm[] {
  const least = start.thresholds.stormProcesses;
  const crowds = [...census.byRole].filter(([, group]) => group.length >= least);
  const crowdRoles = new Set(crowds.map(([role]) => role));
  let tasks: number | undefined;
  return crowds.flatMap(([role, group]): Storm[] => {
    const settled = group.filter(({ startMs }) => toMs - startMs >= SETTLED_MS);
    const isHuge = settled.length >= STANDING_FACTOR * least;
    if (!isHuge && settled.filter(({ born }) => born).length < least) return [];
    // The children of a crowd are told of with it.
    const parentRoleOf = ({ parentId }: ProcessNode): string => tree.processes.get(parentId ?? 0)?.role ?? role;
    if (mostly(group, (process) => parentRoleOf(process) !== role && crowdRoles.has(parentRoleOf(process)))) return [];
    // On a machine, one role is shared by programs that have nothing to do with each other.
    const starter = start.wholeMachine ? commonestParent(settled, tree) : undefined;
    if (starter && starter.count < least) return [];
    const itsTasks = starter ? countTasks(tree, starter.pid) : (tasks ??= countTasks(tree));
    const areHelpers = settled.length <= MOST_FOR_EACH_TASK * itsTasks;
    const isInUse = mostly(settled, (process) => toMs - (ranAtMs.get(process) ?? -Infinity) <= IN_USE_MS);
    if (isInUse && (areHelpers || !isHuge)) return [];
    if (areHelpers) return [{ role, group, doubt: 'tasks that are meant to run at once' }];
    if (starter && settled.filter(({ born }) => born).length < least)
      return [{ role, group, doubt: 'meant to be there' }];
    // A pool gets its work once all of it has started.
    if (settled.length < 2 * least && group.length > settled.length) {
      const hasGrownForLong = settled.filter(({ startMs }) => toMs - startMs >= NOTE_MS).length >= least;
      return hasGrownForLong ? [{ role, group, doubt: 'a pool that is still starting' }] : [];
    }
    const isPool = !isHuge && mostly(settled, ({ resources }) => resources.forked);
    return [{ role, group, doubt: isPool ? 'a pool of idle workers' : undefined }];
  });
}

export function processStorms(report: Report, capture: CaptureState): Detector {
  const worst = new Map<string, ProcessStormFinding>();
  const ranAtMs = new WeakMap<ProcessNode, number>();
  let storms: Storm[] = [];
  let crowdRanAtMs = -Infinity;
  const search = (window: Window): void => {
    const { census, fromMs, toMs, start } = window;
    for (const process of window.usedMs.keys()) {
      const isInCrowd = (census.byRole.get(process.role)?.length ?? 0) >= start.thresholds.stormProcesses;
      if (!isInCrowd || fromMs < process.startMs + STARTING_MS) continue;
      ranAtMs.set(process, toMs);
      crowdRanAtMs = toMs;
    }
    // An idle tree is not walked.
    if (fromMs < Math.max(census.takenAtMs + SETTLED_MS, crowdRanAtMs + IN_USE_MS))
      storms = findStorms(window, ranAtMs);
    for (const storm of storms) {
      const { role, group, doubt } = storm;
      const known = worst.get(role);
      const { peak = 0, rssBytes = 0 } = known?.evidence ?? {};
      const isGraver = !doubt && known?.severity === 'note';
      const noWorse =
        known && !isGraver && (group.length < peak || (group.length === peak && rssOf(group) <= rssBytes));
      const finding = noWorse ? known : describe(storm, window.tree, toMs);
      worst.set(role, finding);
      report(finding);
    }
  };
  return { window: search, unchecked: () => ifShorterThan(2 * SETTLED_MS, capture) };
}
