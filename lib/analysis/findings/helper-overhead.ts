// Many processes of one role, each cool, that add up to a lot.
import { formatCount, formatMs, formatPercent } from '../../model/format';
import { sumOf } from '../../model/sum';
import type { ProcessNode } from '../../model/tree';
import type { Finding } from '../../model/types';
import { round } from '../rounding';
import type { CaptureState } from '../stream';
import { type Detector, ifShorterThan, type Report, toFinding, type Window } from './detector';
import { Bursts } from './evidence/bursts';

/** What a process uses to start up is not its running cost. */
const SETTLED_MS = 1000;
const SHORTEST_SPAN_MS = 4000;
/** What is older fades, so that a change shows within seconds however long the capture is. */
const LONGEST_SPAN_MS = 15_000;
/** Of a core. */
const COOL_SHARE = 0.05;
const FEWEST_TASKS = 5;
/** In a crowd, only a few at a time are read more often than this, and only they show the period. */
const FINE_SPAN_MS = 150;

/** Summed over the windows since a role has had enough settled processes. */
interface Tally {
  spanMs: number;
  processMs: number;
  cpuMs: number;
  /** Of those that used much more than is cool. */
  hotMs: number;
  /** Process time in which one wanted a core. The compilers of a large build get little each, and are no helpers. */
  awakeMs: number;
}

function add(tally: Tally, group: readonly ProcessNode[], { usedMs, fromMs, toMs, saturated }: Window): void {
  const spanMs = toMs - fromMs;
  const used = group.map((process) => usedMs.get(process) ?? 0);
  tally.spanMs += spanMs;
  tally.processMs += group.length * spanMs;
  tally.cpuMs += sumOf(used, (ms) => ms);
  tally.hotMs += sumOf(used, (ms) => (ms > 5 * COOL_SHARE * spanMs ? ms : 0));
  tally.awakeMs += sumOf(group, ({ counters: { state } }) =>
    state === 'running' || (state === null && saturated) ? spanMs : 0,
  );
  if (tally.spanMs <= LONGEST_SPAN_MS) return;
  const kept = LONGEST_SPAN_MS / tally.spanMs;
  for (const field of Object.keys(tally) as (keyof Tally)[]) tally[field] *= kept;
}

/** Whether they are workers that their parent hands tasks to, as each read of theirs has a write of its. */
function areFed(group: readonly ProcessNode[], { tree }: Window): boolean {
  const reads = sumOf(group, ({ counters }) => counters.readCalls);
  const writes = tree.processes.get(group.at(-1)?.parentId ?? 0)?.counters.writeCalls ?? 0;
  return reads > 0 && writes >= Math.max(reads / 16, FEWEST_TASKS * group.length);
}

function describe(
  group: readonly ProcessNode[],
  role: string,
  tally: Tally,
  periodMs: number | null,
  window: Window,
): Finding {
  const { start, toMs } = window;
  const [processes, share, each] = [
    tally.processMs / tally.spanMs,
    tally.cpuMs / tally.spanMs,
    tally.cpuMs / tally.processMs,
  ];
  // The workers of a server are as many and as cool, but are forked, or run when requests come.
  const polls = periodMs !== null && !group.some(({ resources }) => resources.forked);
  return toFinding('helper-overhead', {
    severity: polls && 100 * share >= start.thresholds.helperWarningPercent ? 'warning' : 'note',
    role,
    startMs: round(toMs - tally.spanMs),
    endMs: toMs,
    sentences: [
      `${formatCount(processes)} processes of ${role} use ${formatPercent(share)} of a core together, and ${(100 * each).toPrecision(2)}% each.`,
      ...(periodMs === null ? [] : [`Each has a burst about every ${formatMs(periodMs)}.`]),
      `${polls ? 'The' : 'Unless they are serving requests, the'} cost grows with their number: see whether they can poll less often, and compare two versions with \`procscope compare\`.`,
    ],
    evidence: {
      processes: Math.round(processes),
      durationMs: round(tally.spanMs),
      cpuPercent: round(100 * share),
      cpuPercentEach: round(100 * each, 3),
      periodMs,
    },
  });
}

export function helperOverheads(report: Report, capture: CaptureState): Detector {
  const [fine, all] = [new Bursts(FINE_SPAN_MS), new Bursts()];
  let tallies = new Map<string, Tally>();
  const search = (window: Window): void => {
    const { helperProcesses, helperCpuPercent } = window.start.thresholds;
    // An idle tree is not walked.
    if (tallies.size === 0 && window.usedMs.size < 2) return;
    const earlier = tallies;
    tallies = new Map();
    for (const [role, members] of window.census.byRole) {
      const group = members.filter(({ born, startMs }) => !born || window.fromMs - startMs >= SETTLED_MS);
      if (group.length < helperProcesses) continue;
      const tally = earlier.get(role) ?? { spanMs: 0, processMs: 0, cpuMs: 0, hotMs: 0, awakeMs: 0 };
      add(tally, group, window);
      if (tally.cpuMs > 0) tallies.set(role, tally);

      const { spanMs, processMs, cpuMs, hotMs, awakeMs } = tally;
      const cool = cpuMs < COOL_SHARE * processMs && hotMs < cpuMs / 2 && awakeMs < processMs / 2;
      if (cool && spanMs >= SHORTEST_SPAN_MS && 100 * cpuMs >= helperCpuPercent * spanMs && !areFed(group, window)) {
        report(describe(group, role, tally, fine.periodMs(role) ?? all.periodMs(role), window));
      }
    }
  };
  return {
    ran(activity, timeMs) {
      fine.note(activity, timeMs);
      all.note(activity, timeMs);
    },
    window: search,
    unchecked: () => ifShorterThan(SETTLED_MS + SHORTEST_SPAN_MS, capture),
  };
}
