// A process that keeps busy with calls that fail, with a flood of short writes, with polling, or with computing.
import { formatCount, formatMs, formatPercent } from '../../model/format';
import { isMac, traitsOf } from '../../model/platforms';
import type { StartRecord } from '../../model/records';
import { sumOf } from '../../model/sum';
import type { ProcessNode, ThreadNode } from '../../model/tree';
import type { Finding, Syscall } from '../../model/types';
import { round } from '../rounding';
import type { CaptureState } from '../stream';
import { type Detector, ifShorterThan, nameOf, NOTE_MS, type Report, toFinding, type Window } from './detector';
import { Bursts } from './evidence/bursts';
import { addSyscalls, callsDoWork, callsOf, describeCall, failsHard, syscallsFlag } from './evidence/calls';
import {
  type Effort,
  emptyCalls,
  extend,
  keepsMemory,
  kernelShareOf,
  perCpuSecond,
  type Run,
  showsWork,
} from './evidence/effort';
import { isHot } from './evidence/heat';

const LEAST_SHORT_WRITES = 2000;
const LONGEST_SHORT_WRITE = 1000;
/** Of a core, that it must have got, however much more it wanted. */
const LEAST_COMPUTING_SHARE = 0.1;
/** Of a core; and the longest rest between two bursts of one run. */
const LEAST_POLLING_SHARE = 0.05;
const LONGEST_REST_MS = 2000;
/** Of its CPU time. From here on, to name its calls tells more than its stacks would. */
const TELLING_KERNEL_SHARE = 0.1;
/** Of the tree's CPU time. A role that uses less is not what eats the machine, and a build has many such. */
const LEAST_TREE_SHARE = 1 / 3;

interface Watch {
  /** Of being hot, whatever it does. */
  hot?: Run;
  /** Of moving no data and taking no memory. */
  quiet?: Run;
  startedChildAtMs?: number;
  /** Its last note. To word one costs more than all the rest of a window, so that of steady computing is kept a while. */
  note?: Finding;
  /** Made once it is quiet and not hot. */
  bursts?: Bursts;
}

interface Verdict {
  severity: Finding['severity'];
  run: Run;
  /** Completes the sentence that says how busy it has been. */
  how: string;
  advice: string[];
  call?: Syscall;
  periodMs?: number | null;
}

const spanOf = ({ sinceMs, untilMs }: Run): number => untilMs - sinceMs;
const perSecond = (count: number | null, run: Run): string =>
  formatCount(Number(((1000 * (count ?? 0)) / spanOf(run)).toPrecision(2)));

function busiestThread({ threads }: ProcessNode): ThreadNode | undefined {
  return Array.from(threads).sort((a, b) => b.counters.cpuMs - a.counters.cpuMs)[0];
}

function profilerFor(process: ProcessNode, start: StartRecord): string {
  const tid = busiestThread(process)?.tid ?? process.pid;
  if (/^python/.test(process.role)) return `py-spy top --pid ${process.pid}`;
  return traitsOf(start).profiler(process.pid, tid);
}

function failing(process: ProcessNode, { hot, quiet }: Watch, { start }: Window): Verdict | undefined {
  if (!hot || spanOf(hot) < start.thresholds.spinMs) return undefined;
  const calls = callsOf(process);
  const call = calls.find(failsHard);
  const next = 'Look for a loop that tries again where it should give up or wait.';
  // One that logs nothing is soon told of as a spin.
  const maySpin = quiet && !emptyCalls(hot.used) && spanOf(hot) < start.thresholds.spinMs + 2000;
  if (call && !maySpin) return { severity: 'warning', run: hot, how: '', advice: [describeCall(call), next], call };
  const what = emptyCalls(hot.used);
  if (!what || callsDoWork(process)) return undefined;
  const how = `, making ${perSecond(hot.used[`${what}Calls`], hot)} ${what} calls a second that move no bytes`;
  const named = calls.find(({ name, error }) => name.includes(what) && error);
  const advice = [
    ...(named ? [describeCall(named)] : []),
    next,
    ...(start.syscalls ? [] : [`${syscallsFlag(process, start)} names the error.`]),
  ];
  return { severity: 'warning', run: hot, how, advice, call: named };
}

function flooding(
  process: ProcessNode,
  { hot, startedChildAtMs = -Infinity }: Watch,
  { start }: Window,
): Verdict | undefined {
  if (
    !hot ||
    hot.untilMs - Math.max(hot.sinceMs, startedChildAtMs) < NOTE_MS ||
    (start.syscalls && callsOf(process).length > 0)
  )
    return undefined;
  const { writeCalls, readCalls, bytes } = hot.used;
  const isFlood =
    perCpuSecond(writeCalls, hot.used) >= LEAST_SHORT_WRITES &&
    (bytes ?? 0) <= LONGEST_SHORT_WRITE * (writeCalls ?? 0) &&
    (readCalls ?? 0) <= 0.02 * (writeCalls ?? 0);
  if (!isFlood) return undefined;
  const how = `, making ${perSecond(writeCalls, hot)} short writes a second and hardly any reads`;
  const advice = [
    'A loop that logs an error and tries again looks like that.',
    start.syscalls ? 'Its calls could not be named.' : `${addSyscalls(process, start)} to see whether a call fails.`,
  ];
  return { severity: 'note', run: hot, how, advice };
}

/** Traffic on sockets is in no counter. */
function mayServe(process: ProcessNode, { used }: Run): boolean {
  if (callsOf(process).length > 0) return callsDoWork(process);
  return kernelShareOf(used) >= TELLING_KERNEL_SHARE && (used.bytes === null || Boolean(process.resources.sockets));
}

function adviseOnQuiet(process: ProcessNode, { used }: Run, start: StartRecord): string {
  const [call] = callsOf(process);
  const inKernel = kernelShareOf(used) >= TELLING_KERNEL_SHARE;
  const where = `\`${profilerFor(process, start)}\` shows where`;
  if (call && inKernel) return `${describeCall(call).slice(0, -1)}, and ${where}.`;
  return `${where}${inKernel && !start.syscalls && !isMac(start) ? `, and ${syscallsFlag(process, start)} names its calls` : ''}.`;
}

function polling(process: ProcessNode, { quiet, hot, bursts }: Watch, { start }: Window): Verdict | undefined {
  if (!quiet || spanOf(quiet) < NOTE_MS || quiet.used.cpuMs < LEAST_POLLING_SHARE * spanOf(quiet)) return undefined;
  const { wakeups, cpuMs, queuedMs } = quiet.used;
  // Where samples are too far apart to show them, a lone thread's bursts are as many as its sleeps.
  const sleeps = process.threads.size === 1 && (wakeups ?? 0) >= 8 && cpuMs >= 5 * (wakeups ?? 0);
  const periodMs =
    bursts?.periodMs(process.role) ?? (sleeps ? Number((spanOf(quiet) / (wakeups ?? 1)).toPrecision(2)) : null);
  const rests = cpuMs + (queuedMs ?? 0) < 0.8 * spanOf(quiet);
  const polls = periodMs !== null || (!hot && kernelShareOf(quiet.used) >= TELLING_KERNEL_SHARE);
  if (!rests || !polls || mayServe(process, quiet)) return undefined;
  const how = `, in bursts${periodMs === null ? '' : ` about every ${formatMs(periodMs)}`}, with nothing to show for it`;
  const advice = ['It may be polling for what it could be told of.', adviseOnQuiet(process, quiet, start)];
  return { severity: 'note', run: quiet, how, advice, periodMs, call: callsOf(process)[0] };
}

function computing(process: ProcessNode, { quiet, hot }: Watch, { start }: Window): Verdict | undefined {
  if (!quiet || !hot) return undefined;
  const run = spanOf(quiet) < spanOf(hot) ? quiet : hot;
  if (spanOf(run) < NOTE_MS || run.used.cpuMs < LEAST_COMPUTING_SHARE * spanOf(run) || mayServe(process, run))
    return undefined;
  const share = formatPercent(round(1 - kernelShareOf(run.used), 2));
  const how = `, ${share} of it in its own code${run.used.bytes === null ? '' : ', with hardly any reads or writes'}`;
  return {
    severity: 'note',
    run,
    how,
    advice: ['It is computing, or it is stuck in a loop.', adviseOnQuiet(process, run, start)],
  };
}

function describe(process: ProcessNode, { severity, run, how, advice, call, periodMs = null }: Verdict): Finding {
  const share = run.used.cpuMs / spanOf(run);
  return toFinding('busy-loop', {
    severity,
    role: process.role,
    startMs: run.sinceMs,
    endMs: run.untilMs,
    syscall: call?.name,
    sentences: [
      `${nameOf(process)} has used ${formatPercent(round(share, 2))} of a core for ${formatMs(spanOf(run))}${how}.`,
      ...advice,
    ],
    evidence: {
      pid: process.pid,
      tid: busiestThread(process)?.tid ?? null,
      durationMs: round(spanOf(run)),
      cpuPercent: round(100 * share),
      error: call?.error ?? null,
      periodMs,
    },
  });
}

function follow(process: ProcessNode, effort: Effort, watch: Watch, window: Window): void {
  const { toMs } = window;
  const fromMs = Math.max(window.fromMs, process.startMs);
  const [hot, quiet] = [watch.hot, watch.quiet];
  if (window.parents.has(process.id)) watch.startedChildAtMs = toMs;
  // What it did before it began to fail would hide that.
  const goesOn = hot?.untilMs === fromMs && (emptyCalls(hot.used) !== undefined || !emptyCalls(effort));
  watch.hot = isHot(process, effort, window) ? extend(goesOn ? hot : undefined, effort, fromMs, toMs) : undefined;
  const longer = extend(quiet && fromMs - quiet.untilMs <= LONGEST_REST_MS ? quiet : undefined, effort, fromMs, toMs);
  watch.quiet = showsWork(longer.used) || (spanOf(longer) >= NOTE_MS && keepsMemory(longer.used)) ? undefined : longer;
  if (!watch.quiet) watch.bursts = undefined;
  else if (effort.cpuMs < 0.8 * (toMs - fromMs)) watch.bursts ??= new Bursts();
}

function isMuchOfTree({ role }: ProcessNode, { start, efforts, cpuMs, fromMs, toMs }: Window): boolean {
  // A core that is lost counts, however busy the rest of the machine is.
  const wholeMs = start.wholeMachine ? Math.min(cpuMs, toMs - fromMs) : cpuMs;
  return sumOf(efforts, ([other, effort]) => (other.role === role ? effort.cpuMs : 0)) >= LEAST_TREE_SHARE * wholeMs;
}

function stillHolds({ note, hot, quiet }: Watch, { toMs }: Window): boolean {
  if (!note || !hot || !quiet || Math.max(hot.sinceMs, quiet.sinceMs) > note.startMs) return false;
  return toMs - note.endMs < 0.2 * (note.endMs - note.startMs);
}

export function busyLoops(report: Report, capture: CaptureState): Detector {
  const watches = new WeakMap<ProcessNode, Watch>();
  const search = (window: Window): void => {
    const noted = new Set<string>();
    for (const [process, effort] of window.efforts) {
      const watch = watches.get(process) ?? {};
      watches.set(process, watch);
      follow(process, effort, watch, window);
      if (window.explained.has(process)) continue;
      const warning = failing(process, watch, window);
      if (warning) report(describe(process, warning));
      if (warning || noted.has(process.role)) continue;
      if (!stillHolds(watch, window)) {
        const note =
          flooding(process, watch, window) ?? polling(process, watch, window) ?? computing(process, watch, window);
        if (note) noted.add(process.role);
        watch.note = note && isMuchOfTree(process, window) ? describe(process, note) : undefined;
      }
      if (watch.note && noted.add(process.role)) report(watch.note);
    }
  };
  return {
    ran(activity, timeMs) {
      // A runtime's own threads wake in between, for little.
      if (activity.cpuMs >= 0.1 * (timeMs - activity.sinceMs))
        watches.get(activity.process)?.bursts?.note(activity, timeMs);
    },
    window: search,
    unchecked: () => ifShorterThan(NOTE_MS, capture),
  };
}
