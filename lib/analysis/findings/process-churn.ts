// One command line that is started again and again: it fails each time, or its starts are much of the tree's CPU time.
import { formatCount, formatMs, formatPercent } from '../../model/format';
import type { ExitRecord } from '../../model/records';
import { sumOf } from '../../model/sum';
import type { ProcessNode } from '../../model/tree';
import type { Finding } from '../../model/types';
import { briefChildrenOf } from '../../model/unattributed';
import { round } from '../rounding';
import type { BriefUse, CaptureState } from '../stream';
import { type Detector, ifShorterThan, NOTE_MS, type Report, toFinding, type Window } from './detector';
import { crashOf, formatCode, isUnknown, whyEndsAreUnknown } from './evidence/statuses';

/** A rest of this length ends an episode, and so does a minute that comes to nothing. */
const LONGEST_REST_MS = 10_000;
const LONGEST_TRIAL_MS = 60_000;
const FEWEST_STARTS = 20;
const LEAST_TREE_SHARE = 0.3;
const LEAST_CORES = 0.05;
const FEWEST_FAILURES = 5;
/** A healthy script that waits for something also fails again and again, but it rests in between or uses little. */
const WARNING = { failures: 10, ms: 3000, aliveShare: 0.8, cores: 0.2 };
/** Children that start this close together, and run side by side, are a pipeline. */
const PIPELINE_MS = 50;
const MOST_ROLES = 200;
const MOST_COMMANDS = 512;

interface Tally {
  sinceMs: number;
  lastMs: number;
  count: number;
  cpuMs: number;
  aliveMs: number;
  exitCode: number | null;
}

interface Episode extends Tally {
  parentRole: string | null;
  /** The tree's CPU time since it began. */
  treeMs: number;
  /** Of those whose command line is known, how many were the first with theirs. */
  firsts: number;
  /** How many ended with no known status. */
  unknown: number;
  /** For each command line, its failures since it last succeeded. */
  commands: Map<number, Tally | null>;
  /** The one that failed last. */
  failing?: Tally;
  /** Then one command line can work on other input each time, as grep does. */
  isPiped?: boolean;
}

const newTally = (sinceMs: number): Tally => ({
  sinceMs,
  lastMs: sinceMs,
  count: 0,
  cpuMs: 0,
  aliveMs: 0,
  exitCode: null,
});
const spanOf = ({ sinceMs, lastMs }: Tally): number => lastMs - sinceMs;

/** Command lines can be long, and only their sameness matters. */
function digest(argv: readonly string[]): number {
  let hash = 0;
  for (const arg of argv)
    for (let i = 0; i <= arg.length; i++) hash = (Math.imul(hash, 31) + (arg.charCodeAt(i) || 0)) | 0;
  return hash;
}

function count(tally: Tally, { counters, startMs }: ProcessNode, { timeMs }: ExitRecord): Tally {
  tally.count++;
  tally.cpuMs += counters.cpuMs;
  tally.aliveMs += timeMs - startMs;
  tally.lastMs = Math.max(tally.lastMs, timeMs);
  return tally;
}

function add(episode: Episode, process: ProcessNode, record: ExitRecord): void {
  count(episode, process, record);
  if (isUnknown(record)) episode.unknown++;
  if (!process.argv) return;
  const { commands } = episode;
  const key = digest(process.argv);
  if (!commands.has(key)) episode.firsts++;
  if (commands.size === MOST_COMMANDS && !commands.has(key)) commands.clear();
  const { exitCode } = record;
  const failures = exitCode ? count(commands.get(key) ?? newTally(process.startMs), process, record) : null;
  if (failures) episode.failing = Object.assign(failures, { exitCode });
  // An unknown status says nothing either way.
  commands.set(key, exitCode === null ? (commands.get(key) ?? null) : failures);
}

function toChurn(role: string, episode: Episode, tally: Tally, isWarning: boolean, sentences: string[]): Finding {
  return toFinding('process-churn', {
    severity: isWarning ? 'warning' : 'note',
    role,
    startMs: tally.sinceMs,
    endMs: tally.lastMs,
    sentences,
    evidence: {
      processes: tally.count || null,
      durationMs: round(spanOf(tally)),
      cpuPercent: round((100 * tally.cpuMs) / spanOf(tally)),
      parentRole: episode.parentRole,
      exitCode: tally.exitCode,
    },
  });
}

function started(role: string, { parentRole }: Episode, tally: Tally): string {
  return `${role} was started ${formatCount(tally.count)} times in ${formatMs(spanOf(tally))}${parentRole === null ? '' : ` by ${parentRole}`}`;
}

function describeFailures(role: string, episode: Episode): Finding | undefined {
  const { failing } = episode;
  if (!failing || failing.count < FEWEST_FAILURES) return undefined;
  const [spanMs, { count, aliveMs, cpuMs, exitCode }] = [spanOf(failing), failing];
  const isWarning =
    !episode.isPiped &&
    count >= WARNING.failures &&
    spanMs >= WARNING.ms &&
    aliveMs >= WARNING.aliveShare * spanMs &&
    cpuMs >= WARNING.cores * spanMs;
  if (!isWarning && (spanMs < NOTE_MS || cpuMs < LEAST_CORES * spanMs)) return undefined;
  return toChurn(role, episode, failing, isWarning, [
    `${started(role, episode, failing)} with one command line, and failed each time, last with exit code ${formatCode(exitCode ?? 0)}.`,
    `That used ${formatPercent(round(cpuMs / spanMs, 2))} of a core.`,
    `${isWarning ? 'Run' : 'Unless it is waiting for something to be ready, run'} that command alone to see why it fails.`,
  ]);
}

const shareOf = (episode: Episode | undefined): number => (episode ? episode.cpuMs / episode.treeMs : 0);

/** The role of most of a parent's children that were seen, which those that were not are likely to have too. */
function usualChild(parentRole: string | null, episodes: Map<string, Episode>): Episode | undefined {
  const seen = [...episodes.values()].filter((episode) => episode.parentRole === parentRole);
  const all = sumOf(seen, ({ count }) => count);
  return seen.find(({ count }) => count >= FEWEST_STARTS / 2 && count > all / 2);
}

function describeCost(
  role: string,
  episode: Episode,
  episodes: Map<string, Episode>,
  { start, couldTrace }: CaptureState,
): Finding | undefined {
  const { count, cpuMs, firsts, parentRole } = episode;
  const spanMs = spanOf(episode);
  // The compilers of a build each have a command line of their own.
  if (spanMs < NOTE_MS || (count > 0 && (count < FEWEST_STARTS || firsts > count / 2))) return undefined;
  const usual = usualChild(parentRole, episodes);
  const unseen = usual === episode ? episodes.get(briefChildrenOf(parentRole ?? '')) : undefined;
  const share = shareOf(episode) + shareOf(unseen);
  if (share < LEAST_TREE_SHARE || cpuMs + (unseen?.cpuMs ?? 0) < LEAST_CORES * spanMs) return undefined;
  const cost = `${formatPercent(round(Math.min(1, share), 2))} of ${start.wholeMachine ? 'the CPU time that was seen' : "the tree's CPU time"}`;
  if (count > 0) {
    const used = unseen ? `. With what no reading saw of that parent's children, it used` : ', and used';
    return toChurn(role, episode, episode, false, [
      `${started(role, episode, episode)}${used} ${cost}.`,
      episode.unknown > count / 2 && couldTrace
        ? 'See whether it can be started less often; --trace shows whether it fails.'
        : 'See whether it can be started less often, or be kept running.',
    ]);
  }
  if (usual) return undefined;
  return toChurn(role, episode, episode, false, [
    `Children of ${parentRole} that were too brief to be seen used ${cost} for ${formatMs(spanMs)}.`,
    `${couldTrace ? '--trace would' : 'A shorter interval may'} name them.`,
  ]);
}

export function processChurn(report: Report, capture: CaptureState): Detector {
  const episodes = new Map<string, Episode>();
  const episodeOf = (role: string, sinceMs: number): Episode | undefined => {
    if (!episodes.has(role) && episodes.size < MOST_ROLES) {
      // What the tree used before this window is not known here, so the episode starts within it.
      const fromMs = Math.max(sinceMs, capture.tree.timeMs - 500);
      episodes.set(role, {
        ...newTally(fromMs),
        parentRole: null,
        treeMs: 0,
        firsts: 0,
        unknown: 0,
        commands: new Map(),
      });
    }
    return episodes.get(role);
  };

  const lastChildren = new WeakMap<ProcessNode, ProcessNode>();
  const siblings = new WeakMap<ProcessNode, ProcessNode>();
  let unknown = 0;

  const spawn = (process: ProcessNode): void => {
    const parent = process.born ? capture.tree.processes.get(process.parentId ?? 0) : undefined;
    if (!parent) return;
    const last = lastChildren.get(parent);
    lastChildren.set(parent, process);
    if (last && last.counters.state !== 'exited' && process.startMs - last.startMs <= PIPELINE_MS)
      siblings.set(process, last);
  };

  const exit = (process: ProcessNode, record: ExitRecord): void => {
    const sibling = siblings.get(process);
    // Or each would keep the one before it in memory.
    siblings.delete(process);
    if (isUnknown(record)) unknown++;
    if (!process.born || record.timeMs - process.startMs > LONGEST_REST_MS || crashOf(record)) return;
    const episode = episodeOf(process.role, process.startMs);
    if (!episode) return;
    add(episode, process, record);
    episode.isPiped ||= sibling && sibling.role !== process.role;
    episode.parentRole = capture.tree.processes.get(process.parentId ?? 0)?.role ?? episode.parentRole;
  };

  const briefChildren = ({ parentRole, cpuMs, sinceMs }: BriefUse, lastMs: number): void => {
    const episode = episodeOf(briefChildrenOf(parentRole), sinceMs);
    if (episode) Object.assign(episode, { parentRole, lastMs, cpuMs: episode.cpuMs + cpuMs });
  };

  const search = (window: Window): void => {
    for (const episode of episodes.values()) episode.treeMs += window.cpuMs;
    for (const [role, episode] of episodes) {
      if (window.toMs - episode.lastMs > LONGEST_REST_MS) episodes.delete(role);
      if (episode.lastMs < window.fromMs) continue;
      const failures = describeFailures(role, episode);
      const finding =
        failures?.severity === 'warning' ? failures : (describeCost(role, episode, episodes, capture) ?? failures);
      if (finding) report(finding);
      else if (spanOf(episode) > LONGEST_TRIAL_MS) episodes.delete(role);
      episode.failing = undefined;
    }
  };
  const unchecked = (): string | undefined =>
    ifShorterThan(NOTE_MS, capture) ?? (unknown >= FEWEST_FAILURES ? whyEndsAreUnknown(unknown, capture) : undefined);
  return { spawn, exit, briefChildren, window: search, unchecked };
}
