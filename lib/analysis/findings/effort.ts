// What a busy process did in a window, and in a run of windows.
import type { ProcessNode, ThreadNode } from '../../model/tree';
import { ownWakeups } from '../syscalls';

/** For each second of CPU time. Real work is far above these, and a loop's background noise far below. */
const MOST_BYTES = 100_000;
const MOST_FAULTS = 2000;
const LEAST_EMPTY_CALLS = 1000;

export interface Effort {
  cpuMs: number;
  userMs: number;
  kernelMs: number;
  bytes: number | null;
  readCalls: number | null;
  writeCalls: number | null;
  faults: number | null;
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
  measure(process: ProcessNode, hostPid: number): Effort {
    const last = this.#totals.get(process) ?? NOTHING;
    const { cpuMs, userMs, kernelMs, readBytes, writeBytes, otherBytes, readCalls, writeCalls } = process.counters;
    const bytes = readBytes === null ? null : readBytes + (writeBytes ?? 0) + (otherBytes ?? 0);
    const { queuedMs, wakeups } = last;
    const faults = process.counters.pageFaults;
    const totals = { cpuMs, userMs, kernelMs, bytes, readCalls, writeCalls, faults, queuedMs, wakeups };
    for (const thread of process.threads) {
      if (process.pid !== hostPid || thread.name !== 'procscope') this.#addThread(totals, thread);
      else for (const time of ['cpuMs', 'userMs', 'kernelMs'] as const) totals[time] -= thread.counters[time];
    }
    this.#totals.set(process, totals);
    return combine(totals, -1, last);
  }

  #addThread(totals: Effort, thread: ThreadNode): void {
    const { runQueueMs, wakeups } = thread.counters;
    const now = { queuedMs: runQueueMs ?? 0, wakeups: ownWakeups(wakeups, thread.calls) ?? 0 };
    const before = this.#threads.get(thread);
    this.#threads.set(thread, now);
    if (runQueueMs !== null) totals.queuedMs = (totals.queuedMs ?? 0) + now.queuedMs - (before?.queuedMs ?? 0);
    if (wakeups !== null) totals.wakeups = (totals.wakeups ?? 0) + now.wakeups - (before?.wakeups ?? 0);
  }
}

export const perCpuSecond = (count: number | null, { cpuMs }: Effort): number => (1000 * (count ?? 0)) / cpuMs;
export const kernelShareOf = ({ userMs, kernelMs }: Effort): number => kernelMs / (userMs + kernelMs) || 0;

/** Whether it moved data or took memory. */
export function showsWork(used: Effort): boolean {
  return perCpuSecond(used.bytes, used) > MOST_BYTES || perCpuSecond(used.faults, used) > MOST_FAULTS;
}

/** Whether it made many reads or writes that moved nothing. */
export function callsAreEmpty(used: Effort): boolean {
  const calls = (used.readCalls ?? 0) + (used.writeCalls ?? 0);
  return perCpuSecond(calls, used) >= LEAST_EMPTY_CALLS && (used.bytes ?? 0) < 0.5 * calls;
}

export function isRunning({ threads }: ProcessNode): boolean {
  return Array.from(threads).some(({ counters }) => counters.state === 'running');
}
