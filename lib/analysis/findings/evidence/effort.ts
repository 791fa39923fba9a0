// What a busy process did in a window, and in a run of windows.
import type { StartRecord } from '../../../model/records';
import type { ProcessNode, ThreadNode } from '../../../model/tree';
import { ownWakeups } from '../../syscalls';

/** For each second of CPU time. Real work is far above these, and a loop's background noise far below. */
const MOST_BYTES = 100_000;
const MOST_FAULTS = 2000;
const LEAST_EMPTY_CALLS = 1000;
/** A collector gives pages back and takes them again, which is no work. Real use of memory moves the RSS. */
const LEAST_RSS_CHANGE = 16e6;
const LEAST_BYTES_KEPT_A_FAULT = 1024;
const MOST_FAULTS_OF_A_COLLECTOR = 100_000;
/** Of earlier windows' CPU time, in the effort of a later one. */
const MOST_CARRIED_MS = 5;

export interface Effort {
  cpuMs: number;
  userMs: number;
  kernelMs: number;
  bytes: number | null;
  readCalls: number | null;
  writeCalls: number | null;
  faults: number | null;
  /** Its change, which may be negative. */
  rssBytes: number | null;
  /** Of the thread that waited longest for a core in each window, as threads can wait side by side. */
  queuedMs: number | null;
  wakeups: number | null;
}

/** Windows that follow each other, and what was used in them. */
export interface Run {
  sinceMs: number;
  untilMs: number;
  used: Effort;
}

const NOTHING: Effort = {
  cpuMs: 0,
  userMs: 0,
  kernelMs: 0,
  bytes: null,
  readCalls: null,
  writeCalls: null,
  faults: null,
  rssBytes: null,
  queuedMs: null,
  wakeups: null,
};

function combine(a: Effort, sign: 1 | -1, b: Effort): Effort {
  const known = (x: number | null, y: number | null): number | null => (x === null ? null : x + sign * (y ?? 0));
  return {
    cpuMs: a.cpuMs + sign * b.cpuMs,
    userMs: a.userMs + sign * b.userMs,
    kernelMs: a.kernelMs + sign * b.kernelMs,
    bytes: known(a.bytes, b.bytes),
    readCalls: known(a.readCalls, b.readCalls),
    writeCalls: known(a.writeCalls, b.writeCalls),
    faults: known(a.faults, b.faults),
    rssBytes: known(a.rssBytes, b.rssBytes),
    queuedMs: known(a.queuedMs, b.queuedMs),
    wakeups: known(a.wakeups, b.wakeups),
  };
}

export function extend(run: Run | undefined, effort: Effort, fromMs: number, toMs: number): Run {
  return { sinceMs: run?.sinceMs ?? fromMs, untilMs: toMs, used: combine(effort, 1, run?.used ?? NOTHING) };
}

export class Efforts {
  readonly #totals = new WeakMap<ProcessNode, Effort>();
  /** Threads come and go, so their counters are summed as they grow. */
  readonly #threads = new WeakMap<ThreadNode, { queuedMs: number; wakeups: number }>();

  /** What it did since it was last measured, without procscope's own thread. */
  measure(process: ProcessNode, { hostPid, sources }: StartRecord): Effort {
    const last = this.#totals.get(process) ?? NOTHING;
    const { cpuMs, userMs, kernelMs, readBytes, writeBytes, otherBytes, readCalls, writeCalls } = process.counters;
    const bytes = readBytes === null ? null : readBytes + (writeBytes ?? 0) + (otherBytes ?? 0);
    const { queuedMs, wakeups } = last;
    const { pageFaults: faults, rssBytes } = process.counters;
    const totals = { cpuMs, userMs, kernelMs, bytes, readCalls, writeCalls, faults, rssBytes, queuedMs, wakeups };
    for (const thread of process.threads) {
      if (process.pid !== hostPid || thread.name !== 'procscope') this.#addThread(totals, thread, queuedMs ?? 0);
      else for (const time of ['cpuMs', 'userMs', 'kernelMs'] as const) totals[time] -= thread.counters[time];
    }
    this.#totals.set(process, totals);
    const effort = combine(totals, -1, last);
    // The bytes of disks alone can show work, but not the lack of it.
    return sources.includes('diskIo') && !movesData(effort) ? { ...effort, bytes: null } : effort;
  }

  /** For one that used little in a window, so that its quiet past is not later taken for its first busy window. */
  passOver(process: ProcessNode, start: StartRecord): void {
    if (process.counters.cpuMs - (this.#totals.get(process)?.cpuMs ?? 0) > MOST_CARRIED_MS)
      this.measure(process, start);
  }

  #addThread(totals: Effort, thread: ThreadNode, lastQueuedMs: number): void {
    const { runQueueMs, wakeups } = thread.counters;
    const now = { queuedMs: runQueueMs ?? 0, wakeups: ownWakeups(wakeups, thread.calls) ?? 0 };
    const before = this.#threads.get(thread);
    this.#threads.set(thread, now);
    if (runQueueMs !== null)
      totals.queuedMs = Math.max(totals.queuedMs ?? 0, lastQueuedMs + now.queuedMs - (before?.queuedMs ?? 0));
    if (wakeups !== null) totals.wakeups = (totals.wakeups ?? 0) + now.wakeups - (before?.wakeups ?? 0);
  }
}

export const perCpuSecond = (count: number | null, { cpuMs }: Effort): number => (1000 * (count ?? 0)) / cpuMs;
export const kernelShareOf = ({ userMs, kernelMs }: Effort): number => kernelMs / (userMs + kernelMs) || 0;

export const movesData = (used: Effort): boolean => perCpuSecond(used.bytes, used) > MOST_BYTES;
export const faultsOften = (used: Effort): boolean => perCpuSecond(used.faults, used) > MOST_FAULTS;

/** Whether it moved data or took memory. */
export function showsWork(used: Effort): boolean {
  const { faults, rssBytes } = used;
  const rssMoved =
    Math.abs(rssBytes ?? Infinity) >= Math.max(LEAST_RSS_CHANGE, LEAST_BYTES_KEPT_A_FAULT * (faults ?? 0));
  const takesMemory = (faultsOften(used) && rssMoved) || perCpuSecond(faults, used) > MOST_FAULTS_OF_A_COLLECTOR;
  return takesMemory || movesData(used);
}

/** Whether it kept much of what it faulted in. Only a run of windows can tell that of a collected heap. */
export function keepsMemory(used: Effort): boolean {
  return faultsOften(used) && (used.rssBytes ?? 0) >= LEAST_BYTES_KEPT_A_FAULT * (used.faults ?? 0);
}

/** Which calls it made many of, if they moved nothing. */
export function emptyCalls(used: Effort): 'read' | 'write' | undefined {
  const [reads, writes] = [used.readCalls ?? 0, used.writeCalls ?? 0];
  if (perCpuSecond(reads + writes, used) < LEAST_EMPTY_CALLS || (used.bytes ?? 0) >= 0.5 * (reads + writes))
    return undefined;
  return writes > reads ? 'write' : 'read';
}

export function isRunning({ threads }: ProcessNode): boolean {
  return Array.from(threads).some(({ counters }) => counters.state === 'running');
}
