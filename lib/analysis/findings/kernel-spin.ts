// A process that stays hot, much of that in the kernel, and gets nothing done.
import { formatMs, formatPercent, plural } from '../../model/format';
import { byRole } from '../../model/group';
import { isMac } from '../../model/platforms';
import type { StartRecord } from '../../model/records';
import type { ProcessNode } from '../../model/tree';
import type { Finding, Syscall } from '../../model/types';
import { round } from '../rounding';
import type { CaptureState } from '../stream';
import { type Detector, ifShorterThan, nameOf, type Report, toFinding, type Window } from './detector';
import { addSyscalls, callsDoWork, callsOf, describeCall, failsHard } from './evidence/calls';
import {
  type Effort,
  emptyCalls,
  extend,
  faultsOften,
  kernelShareOf,
  movesData,
  perCpuSecond,
  type Run,
  showsWork,
} from './evidence/effort';
import { isHot } from './evidence/heat';

/** For each second of CPU time. One that sleeps more often is being woken for something. */
const MOST_WAKEUPS = 5000;
const MOST_CHILDREN = 5;
/** Work that comes less often than this, such as a health check, can go on beside a spin. */
const LEAST_WORK_GAP_MS = 1400;
/** Of its CPU time. Below this, a program that computes and makes a call now and then looks the same. */
const SURE_KERNEL_SHARE = 0.3;
/** What a page fault can cost: of a new page in a virtual machine, and of one that a collector has just given back. */
const FAULT_MS = 0.015;
const REPEATED_FAULT_MS = 0.002;
const LEAST_WAKEUPS_OF_A_COLLECTOR = 200;
/** What a runtime calls to manage its threads and its heap. */
const RUNTIME_CALL = /^(futex|sched_yield|(clock_)?nanosleep|madvise|m(un)?map|mprotect|brk|tgkill|getpid|rt_sig)/;
const WAITING_CALL = /poll|select|^wait|^Nt(Wait|Delay|RemoveIo|Yield)/;
const LESS_IF_NAMED_PERCENT = 5;
const LEAST_CALL_SHARE = 0.1;
const WSL_EPOLL_FIXED = 17763;

interface Watch {
  workedAtMs: number;
  /** Of being hot, with nothing to show for it. */
  run?: Run;
}

const wakesOften = (used: Effort): boolean => perCpuSecond(used.wakeups, used) > MOST_WAKEUPS;

/** So few faults explain no kernel time, but they move the RSS by more than a page each. */
const takesHugePages = (used: Effort): boolean =>
  showsWork(used) && Math.abs(used.rssBytes ?? 0) > 4096 * (used.faults ?? 0);

function doesWork({ resources: { sockets }, threads }: ProcessNode, used: Effort): boolean {
  const faultMs = perCpuSecond(used.wakeups, used) > LEAST_WAKEUPS_OF_A_COLLECTOR ? REPEATED_FAULT_MS : FAULT_MS;
  const isPaging = faultsOften(used) && faultMs * (used.faults ?? 0) > used.kernelMs / 2;
  // Otherwise its threads may be waking each other.
  const isWokenFromOutside = sockets === null || (sockets > 0 && threads.size < 3);
  return showsWork(used) || isPaging || (wakesOften(used) && isWokenFromOutside);
}

const neverWaits = ({ name, returnsAtOnce, share }: Syscall): boolean =>
  WAITING_CALL.test(name) && returnsAtOnce === true && share >= LEAST_CALL_SHARE;

/** One that fails or should wait; or else the commonest, but for those of a busy runtime. */
function callToBlame(process: ProcessNode, used: Effort): Syscall | undefined {
  const hasBusyRuntime = wakesOften(used) || faultsOften(used);
  const calls = callsOf(process).filter(
    ({ name, share }) => !hasBusyRuntime || (!RUNTIME_CALL.test(name) && share >= LEAST_CALL_SHARE),
  );
  return calls.find(failsHard) ?? calls.find(neverWaits) ?? calls[0];
}

function advise(process: ProcessNode, call: Syscall | undefined, start: StartRecord): string[] {
  const { platform, syscalls } = start;
  if (isMac(start)) return [`\`sample ${process.pid}\` shows the call.`];
  const oldWsl = platform.kind === 'wsl1' && (platform.windowsBuild ?? 0) < WSL_EPOLL_FIXED;
  const known = oldWsl && (!call || call.name.startsWith('epoll'));
  const wsl = known
    ? [`WSL 1 before build ${WSL_EPOLL_FIXED} has a known epoll fault (microsoft/WSL#3276); update Windows.`]
    : [];
  if (!call)
    return [syscalls ? 'Its calls could not be named.' : `${addSyscalls(process, start)} to name the call.`, ...wsl];
  const mayWalk = /^(newf|[fl])?stat(x|at)?$/.test(call.name) && !call.error;
  const next = mayWalk
    ? 'Unless it is walking a large directory, look for a loop around that call that should wait.'
    : 'Look for a loop around that call that should wait.';
  return [describeCall(call), ...(known ? wsl : [next])];
}

/** Why it may be healthy. A copy, a sender and a walk all look like a spin until a call is named. */
function doubtAbout(process: ProcessNode, used: Effort, call: Syscall | undefined): string | undefined {
  const { sockets, directories } = process.resources;
  const unknown = [...(used.bytes === null ? ['I/O'] : []), ...(used.faults === null ? ['page faults'] : [])];
  if (emptyCalls(used) || call?.error || WAITING_CALL.test(call?.name ?? '')) return undefined;
  if (!call && unknown.length > 0) return `Its ${unknown.join(' and ')} cannot be seen here`;
  if (!call && sockets) return `It has ${plural(sockets, 'socket')}, and Linux does not count send and recv`;
  if (!call && directories) return 'It has had a directory open, and Linux does not count a walk';
  if (wakesOften(used)) return 'Its threads keep waking each other';
  if (faultsOften(used)) return 'It keeps taking memory and giving it back';
  return kernelShareOf(used) < SURE_KERNEL_SHARE ? 'Most of that time is in its own code' : undefined;
}

function describe(process: ProcessNode, { sinceMs, used }: Run, others: number, { start, toMs }: Window): Finding {
  const call = callToBlame(process, used);
  const kernelShare = kernelShareOf(used);
  const doubt = doubtAbout(process, used, call);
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
      ...advise(process, call, start),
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
  const { fromMs, toMs } = window;
  const { spinMs, spinKernelPercent } = window.start.thresholds;
  const before = watch.run?.untilMs === fromMs ? watch.run : undefined;
  const run = extend(before, effort, Math.max(fromMs, process.startMs), toMs);
  // A window with hardly any kernel time ends a run, so that a spin after long computing is not diluted.
  const computes = effort.userMs >= 100 && 100 * kernelShareOf(effort) < Math.min(13, spinKernelPercent / 3);
  // A collector's use of memory differs much from one window to the next, so that is judged on the run.
  const startsChildren = perCpuSecond(window.parents.get(process.id) ?? 0, effort) > MOST_CHILDREN;
  const works = startsChildren || movesData(effort) || takesHugePages(effort) || doesWork(process, run.used);
  const workIsRare = before && toMs - watch.workedAtMs >= LEAST_WORK_GAP_MS && !doesWork(process, run.used);
  if (works) watch.workedAtMs = toMs;
  watch.run = !isHot(process, effort, window) || computes || (works && !workIsRare) ? undefined : run;
  if (!watch.run || toMs - run.sinceMs < spinMs) return false;
  // Even an interpreter that does nothing else spends little in a wait that returns at once.
  const call = callToBlame(process, run.used);
  if (100 * kernelShareOf(run.used) <= spinKernelPercent - (call && neverWaits(call) ? LESS_IF_NAMED_PERCENT : 0))
    return false;

  // Writes that fail, and empty reads in a loop that is mostly user time, are told as a busy loop.
  const empty = emptyCalls(run.used);
  if (empty === 'write' || (empty === 'read' && kernelShareOf(run.used) <= 0.5)) return false;
  return !callsDoWork(process) && (callsOf(process).length === 0 || call !== undefined);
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
