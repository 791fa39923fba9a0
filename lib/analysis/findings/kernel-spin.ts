// A process that stays hot, mostly in the kernel, and gets nothing done.
import { formatCount, formatMs, formatPercent } from '../../model/format';
import type { StartRecord } from '../../model/records';
import { sumOf } from '../../model/sum';
import type { ProcessNode, ThreadNode } from '../../model/tree';
import type { KernelSpinFinding, Syscall } from '../../model/types';
import { ownWakeups, summarizeCalls } from '../syscalls';
import { byRole, type Detector, type Report, round, type Window } from './detector';

/** For each second of CPU time. Real kernel work is far above these, and a spinner's background noise far below. */
const MOST_BYTES = 100_000;
const MOST_FAULTS = 2000;
const MOST_WAKEUPS = 5000;
/** Of a core: the least that a process gets which is hot and starved. */
const LEAST_SHARE = 0.01;

/** Calls whose work shows in no counter. */
const WORK =
  /^(send|recv|splice|tee|vmsplice|unlink|mkdir|rmdir|rename|link|symlink|f?ch(mod|own)|getrandom|f(data)?sync|fallocate|accept|connect|io_submit|io_uring|Nt(SetInformationFile|DeleteFile|FlushBuffersFile|CreateUserProcess))/;
/** Calls whose work shows in the counters of I/O, and of faults, where there are any. */
const IO = /^(p?(read|write)(v2?|64)?$|copy_file_range|Nt(Read|Write|DeviceIoControl)File|NtCopyFileChunk)/;
const PAGING = /^(m(un|re)?map|madvise|brk|Nt(Allocate|Free)VirtualMemory|Nt(Map|Unmap)ViewOfSection)/;
const MOST_WORK_SHARE = 0.05;
/** A walk lists up to a thousand files with one call, and then makes a call for each. */
const MOST_LISTING_SHARE = 0.0005;
/** Work that comes less often than this, such as a health check, can go on beside a spin. */
const LEAST_WORK_GAP_MS = 1400;
const WSL_EPOLL_FIXED = 17763;

interface Totals {
  cpuMs: number;
  userMs: number;
  kernelMs: number;
  bytes: number | null;
  faults: number | null;
  queuedMs: number | null;
  wakeups: number | null;
}

interface Watch {
  /** Threads come and go, so their counters are summed here as they grow. */
  threads: WeakMap<ThreadNode, { queuedMs: number; wakeups: number }>;
  last: Totals;
  readAtMs: number;
  workedAtMs: number;
  /** Where its present run of being hot, with nothing to show for it, began. */
  run: { sinceMs: number; totals: Totals } | null;
}

const minus = (a: number | null, b: number | null): number | null => (a === null ? null : a - (b ?? 0));

function growth(now: Totals, before: Totals): Totals {
  return {
    cpuMs: now.cpuMs - before.cpuMs,
    userMs: now.userMs - before.userMs,
    kernelMs: now.kernelMs - before.kernelMs,
    bytes: minus(now.bytes, before.bytes),
    faults: minus(now.faults, before.faults),
    queuedMs: minus(now.queuedMs, before.queuedMs),
    wakeups: minus(now.wakeups, before.wakeups),
  };
}

const NOTHING: Totals = { cpuMs: 0, userMs: 0, kernelMs: 0, bytes: null, faults: null, queuedMs: null, wakeups: null };

const newWatch = (): Watch => ({
  threads: new WeakMap(),
  last: NOTHING,
  readAtMs: 0,
  workedAtMs: -Infinity,
  run: null,
});

function readTotals(process: ProcessNode, watch: Watch, hostPid: number): Totals {
  const { cpuMs, userMs, kernelMs, readBytes, writeBytes, otherBytes, pageFaults } = process.counters;
  const bytes = readBytes === null ? null : readBytes + (writeBytes ?? 0) + (otherBytes ?? 0);
  const totals = { ...watch.last, cpuMs, userMs, kernelMs, bytes, faults: pageFaults };
  for (const thread of process.threads) {
    const { counters } = thread;
    if (process.pid === hostPid && thread.name === 'procscope') {
      for (const time of ['cpuMs', 'userMs', 'kernelMs'] as const) totals[time] -= counters[time];
      continue;
    }
    const now = { queuedMs: counters.runQueueMs ?? 0, wakeups: ownWakeups(counters.wakeups, thread.calls) ?? 0 };
    const before = watch.threads.get(thread);
    watch.threads.set(thread, now);
    if (counters.runQueueMs !== null) totals.queuedMs = (totals.queuedMs ?? 0) + now.queuedMs - (before?.queuedMs ?? 0);
    if (counters.wakeups !== null) totals.wakeups = (totals.wakeups ?? 0) + now.wakeups - (before?.wakeups ?? 0);
  }
  return totals;
}

function isHot(process: ProcessNode, used: Totals, { start, fromMs, toMs, saturated }: Window): boolean {
  const spanMs = toMs - fromMs;
  if (used.cpuMs + (used.queuedMs ?? 0) >= (start.thresholds.spinCpuPercent / 100) * spanMs) return true;
  if (used.queuedMs !== null || used.cpuMs < LEAST_SHARE * spanMs) return false;
  // With no time waiting for a core, a spinner that shares one shows by never being asleep.
  const states = Array.from(process.threads, ({ counters }) => counters.state);
  return states.includes('running') || (saturated && states.every((state) => state === null));
}

function doesWork({ cpuMs, bytes, faults, wakeups }: Totals): boolean {
  const perSecond = (count: number | null): number => (1000 * (count ?? 0)) / cpuMs;
  return perSecond(bytes) > MOST_BYTES || perSecond(faults) > MOST_FAULTS || perSecond(wakeups) > MOST_WAKEUPS;
}

function callsOf(process: ProcessNode): Syscall[] {
  return summarizeCalls(Array.from(process.threads).flatMap(({ calls }) => calls ?? []));
}

function callsDoWork(process: ProcessNode): boolean {
  const succeeding = callsOf(process).filter(({ error }) => !error);
  const shareOf = (names: RegExp): number => sumOf(succeeding, ({ name, share }) => (names.test(name) ? share : 0));
  const { readBytes, pageFaults } = process.counters;
  const uncounted =
    shareOf(WORK) + (readBytes === null ? shareOf(IO) : 0) + (pageFaults === null ? shareOf(PAGING) : 0);
  return uncounted >= MOST_WORK_SHARE || shareOf(/^(getdents|NtQueryDirectoryFile)/) >= MOST_LISTING_SHARE;
}

function outcomeOf({ error, returnsAtOnce }: Syscall): string {
  if (error) return error === 'EOF' ? ', at the end of its input' : `, failing with ${error}`;
  return returnsAtOnce ? ', returning at once' : '';
}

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
  return [
    `${formatPercent(call.share)} of its sampled calls are ${call.name}${outcomeOf(call)}.`,
    ...(known ? wsl : [next]),
  ];
}

function describe(process: ProcessNode, watch: Watch, others: number, { start, toMs }: Window): KernelSpinFinding[] {
  if (!watch.run) return [];
  const { sinceMs } = watch.run;
  const used = growth(watch.last, watch.run.totals);
  const [call] = callsOf(process);
  const kernelShare = used.kernelMs / (used.userMs + used.kernelMs);
  const unknown = [...(used.bytes === null ? ['I/O'] : []), ...(used.faults === null ? ['page faults'] : [])];
  const who = `${process.role} (pid ${process.pid}${others > 0 ? `, and ${formatCount(others)} more like it` : ''})`;
  const sentences = [
    `${who} has been busy for ${formatMs(toMs - sinceMs)}, ${formatPercent(round(kernelShare, 2))} of it in the kernel` +
      (used.bytes === null ? '.' : `, with ${used.bytes === 0 ? 'no' : 'hardly any'} reads or writes.`),
    ...(unknown.length > 0
      ? [`Its ${unknown.join(' and ')} cannot be seen here${call ? '' : ', so it may be doing real work'}.`]
      : []),
    ...advise(call, start),
  ];
  const evidence = {
    pid: process.pid,
    processes: others + 1,
    durationMs: round(toMs - sinceMs),
    cpuPercent: round((100 * used.cpuMs) / (toMs - sinceMs)),
    kernelPercent: round(100 * kernelShare),
    ioBytes: used.bytes,
    pageFaults: used.faults,
    wakeups: used.wakeups,
  };
  const { role } = process;
  return [
    {
      kind: 'kernel-spin',
      // A plain copy of a file looks the same, until its call is known.
      severity: unknown.length > 0 && !call ? 'note' : 'warning',
      role,
      timeMs: toMs,
      startMs: sinceMs,
      endMs: toMs,
      message: sentences.join(' '),
      evidence,
      active: true,
      syscall: call?.name ?? null,
    },
  ];
}

/** Extends or ends its run. Returns whether that is a spin. */
function follow(process: ProcessNode, watch: Watch, window: Window): boolean {
  const { start, fromMs, toMs } = window;
  const before = watch.last;
  const unbroken = watch.readAtMs === fromMs;
  watch.last = readTotals(process, watch, start.hostPid);
  watch.readAtMs = toMs;
  const used = growth(watch.last, before);
  // A window with hardly any kernel time ends a run, so that a spin after long computing is not diluted.
  const computes = used.userMs >= 100 && used.kernelMs < 0.15 * used.userMs;
  const works = doesWork(used) || window.parents.has(process.id);
  const run = unbroken ? watch.run : null;
  const workIsRare = run && toMs - watch.workedAtMs >= LEAST_WORK_GAP_MS && !doesWork(growth(watch.last, run.totals));
  if (works) watch.workedAtMs = toMs;
  if (!isHot(process, used, window) || computes || (works && !workIsRare)) {
    watch.run = null;
    return false;
  }
  watch.run = run ?? { sinceMs: Math.max(fromMs, process.startMs), totals: before };

  const { userMs, kernelMs } = growth(watch.last, watch.run.totals);
  return (
    toMs - watch.run.sinceMs >= start.thresholds.spinMs &&
    100 * kernelMs > start.thresholds.spinKernelPercent * (userMs + kernelMs) &&
    !callsDoWork(process)
  );
}

export function kernelSpins(report: Report): Detector {
  const watches = new WeakMap<ProcessNode, Watch>();
  const search = (window: Window): void => {
    const spinners: ProcessNode[] = [];
    for (const [process, usedMs] of window.usedMs) {
      if (usedMs < LEAST_SHARE * (window.toMs - window.fromMs) || process.counters.state === 'exited') continue;
      const watch = watches.get(process) ?? newWatch();
      watches.set(process, watch);
      if (follow(process, watch, window)) spinners.push(process);
    }
    for (const group of byRole(spinners).values()) {
      const named = group.find((process) => callsOf(process).length > 0) ?? group[0];
      const watch = named && watches.get(named);
      if (watch) describe(named, watch, group.length - 1, window).forEach(report);
    }
  };
  return { window: search };
}
