// A process that stays hot, much of that in the kernel, and gets nothing done.
import { formatMs, formatPercent, plural } from '../../model/format';
import type { StartRecord } from '../../model/records';
import type { ProcessNode } from '../../model/tree';
import type { Finding, Syscall } from '../../model/types';
import type { CaptureState } from '../stream';
import { callsDoWork, callsOf, describeCall } from './calls';
import { byRole, type Detector, ifShorterThan, nameOf, type Report, round, toFinding, type Window } from './detector';
import { callsAreEmpty, type Effort, extend, kernelShareOf, perCpuSecond, type Run, showsWork } from './effort';
import { isHot } from './heat';

/** For each second of CPU time. One that sleeps more often is being woken for something. */
const MOST_WAKEUPS = 5000;
/** Work that comes less often than this, such as a health check, can go on beside a spin. */
const LEAST_WORK_GAP_MS = 1400;
const WSL_EPOLL_FIXED = 17763;

interface Watch {
  workedAtMs: number;
  /** Of being hot, with nothing to show for it. */
  run?: Run;
}

const doesWork = (used: Effort): boolean => showsWork(used) || perCpuSecond(used.wakeups, used) > MOST_WAKEUPS;

function advise(call: Syscall | undefined, { platform, syscalls }: StartRecord): string[] {
  const oldWsl = platform.kind === 'wsl1' && (platform.windowsBuild ?? 0) < WSL_EPOLL_FIXED;
  const known = oldWsl && (!call || call.name.startsWith('epoll'));
  const wsl = known
    ? [`WSL 1 before build ${WSL_EPOLL_FIXED} has a known epoll fault (microsoft/WSL#3276); update Windows.`]
    : [];
  if (!call) return [syscalls ? 'Its calls could not be named.' : 'Add --syscalls to name the call.', ...wsl];
  const mayWalk = /^(newf|[fl])?stat(x|at)?$/.test(call.name) && !call.error;
  const next = mayWalk
    ? 'Unless it is walking a large directory, look for a loop around that call that should wait.'
    : 'Look for a loop around that call that should wait.';
  return [describeCall(call), ...(known ? wsl : [next])];
}

/** What it could be doing that no counter shows. A copy, a sender and a walk all look like a spin until a call is named. */
function doubtAbout({ resources: { sockets, directories } }: ProcessNode, used: Effort): string | undefined {
  const unknown = [...(used.bytes === null ? ['I/O'] : []), ...(used.faults === null ? ['page faults'] : [])];
  if (unknown.length > 0) return `Its ${unknown.join(' and ')} cannot be seen here`;
  if (callsAreEmpty(used)) return undefined;
  if (sockets) return `It has ${plural(sockets, 'socket')}, and Linux does not count send and recv`;
  return directories ? 'It has had a directory open, and Linux does not count a walk' : undefined;
}

function describe(process: ProcessNode, { sinceMs, used }: Run, others: number, { start, toMs }: Window): Finding {
  const [call] = callsOf(process);
  const kernelShare = kernelShareOf(used);
  const doubt = call ? undefined : doubtAbout(process, used);
  return toFinding('kernel-spin', {
    severity: doubt ? 'note' : 'warning',
    role: process.role,
    startMs: sinceMs,
    endMs: toMs,
    syscall: call?.name,
    sentences: [
      `${nameOf(process, others)} has been busy for ${formatMs(toMs - sinceMs)}, ${formatPercent(round(kernelShare, 2))} of it in the kernel` +
        (used.bytes === null ? '.' : `, with ${used.bytes === 0 ? 'no' : 'hardly any'} reads or writes.`),
      ...(doubt ? [`${doubt}, so it may be doing real work.`] : []),
      ...advise(call, start),
    ],
    evidence: {
      pid: process.pid,
      processes: others + 1,
      durationMs: round(toMs - sinceMs),
      cpuPercent: round((100 * used.cpuMs) / (toMs - sinceMs)),
      kernelPercent: round(100 * kernelShare),
      ioBytes: used.bytes,
      pageFaults: used.faults,
      wakeups: used.wakeups,
    },
  });
}

/** Extends or ends its run. Returns whether that is a spin. */
function follow(process: ProcessNode, effort: Effort, watch: Watch, window: Window): boolean {
  const { start, fromMs, toMs } = window;
  const before = watch.run?.untilMs === fromMs ? watch.run : undefined;
  const run = extend(before, effort, Math.max(fromMs, process.startMs), toMs);
  // A window with hardly any kernel time ends a run, so that a spin after long computing is not diluted.
  const computes = effort.userMs >= 100 && effort.kernelMs < 0.15 * effort.userMs;
  const works = doesWork(effort) || window.parents.has(process.id);
  const workIsRare = before && toMs - watch.workedAtMs >= LEAST_WORK_GAP_MS && !doesWork(run.used);
  if (works) watch.workedAtMs = toMs;
  watch.run = !isHot(process, effort, window) || computes || (works && !workIsRare) ? undefined : run;

  // Failing writes in a loop that is mostly user time are better told as a busy loop.
  const leastPercent = Math.max(start.thresholds.spinKernelPercent, callsAreEmpty(run.used) ? 50 : 0);
  return (
    watch.run !== undefined &&
    toMs - run.sinceMs >= start.thresholds.spinMs &&
    100 * kernelShareOf(run.used) > leastPercent &&
    !callsDoWork(process)
  );
}

export function kernelSpins(report: Report, capture: CaptureState): Detector {
  const watches = new WeakMap<ProcessNode, Watch>();
  const search = (window: Window): void => {
    const spinners: ProcessNode[] = [];
    for (const [process, effort] of window.efforts) {
      const watch = watches.get(process) ?? { workedAtMs: -Infinity };
      watches.set(process, watch);
      if (follow(process, effort, watch, window)) spinners.push(process);
    }
    for (const process of spinners) window.explained.add(process);
    for (const group of byRole(spinners).values()) {
      const named = group.find((process) => callsOf(process).length > 0) ?? group[0];
      const run = named && watches.get(named)?.run;
      if (run) report(describe(named, run, group.length - 1, window));
    }
  };
  const unchecked = (): string | undefined =>
    capture.start.platform.kind === 'gvisor'
      ? 'under gVisor, a spin looks like computing'
      : ifShorterThan(capture.start.thresholds.spinMs, capture);
  return { window: search, unchecked };
}
