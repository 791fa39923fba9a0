// Chooses the threads whose system calls the launcher has a look at, and turns its answers into records.
import type { CaptureRecord } from '../../model/records';
import type { ThreadNode, Tree } from '../../model/tree';
import type { ThreadCounters } from '../../model/types';
import type { LauncherChannel } from '../launcher/channel';
import { WINDOWS } from '../system/platform';
import { type Answer, Looker, startLookingLauncher } from './looker';

const WINDOW_MS = 400;
/** Of a core, running or waiting for one; and of that CPU time, in the kernel. */
const HOT_SHARE = 0.15;
const KERNEL_SHARE = 0.25;
/** An interpreter's loop spends less there. Only of a thread that gets most of a core is that more than a stray tick. */
const BUSY_SHARE = 0.6;
const BUSY_KERNEL_SHARE = 0.05;
const MOST_LOOKS_A_WINDOW = 4;
/** A look takes up to 10 ms of a thread. After the first few, there is less to learn. */
const GAPS_MS = [1000, 1000, 1000, 3000, 10_000];

interface History {
  atMs: number;
  counters: ThreadCounters;
  looks: number;
  nextLookMs: number;
  busyShare: number;
}

function isHot(now: ThreadCounters, before: ThreadCounters, spanMs: number): boolean {
  const wantedMs = now.cpuMs - before.cpuMs + (now.runQueueMs ?? 0) - (before.runQueueMs ?? 0);
  const [userMs, kernelMs] = [now.userMs - before.userMs, now.kernelMs - before.kernelMs];
  const leastShare = userMs + kernelMs >= BUSY_SHARE * spanMs ? BUSY_KERNEL_SHARE : KERNEL_SHARE;
  return wantedMs >= HOT_SHARE * spanMs && kernelMs > 0 && kernelMs >= leastShare * (userMs + kernelMs);
}

export class SyscallLooks {
  readonly #tree: Tree;
  readonly #shared: LauncherChannel | undefined;
  readonly #report: (record: CaptureRecord) => void;
  readonly #histories = new WeakMap<ThreadNode, History>();
  readonly #active = new Set<ThreadNode>();
  #hotProcesses = new Set<number>();
  #channel: LauncherChannel | undefined;
  #looker: Looker | undefined;
  #queue: ThreadNode[] = [];
  #consideredAtMs = 0;
  #closed = false;

  /** Without a `shared` launcher, one is started when it is first needed. */
  constructor(tree: Tree, shared: LauncherChannel | undefined, report: (record: CaptureRecord) => void) {
    this.#tree = tree;
    // On Windows that one is killed when the host dies, and being an ancestor does not help.
    this.#shared = WINDOWS ? undefined : shared;
    this.#report = report;
    if (this.#shared) this.#listen(this.#shared);
  }

  /** Call when the Tree has applied a tick. */
  noteActivity(): void {
    if (this.#closed) return;
    for (const { threads } of this.#tree.activity) for (const thread of threads) this.#active.add(thread);
  }

  /** Call when the Tree is up to date. */
  consider(): void {
    const nowMs = this.#tree.timeMs;
    if (this.#closed || nowMs - this.#consideredAtMs < WINDOW_MS) return;
    this.#consideredAtMs = nowMs;

    const wasHot = this.#hotProcesses;
    const due: [ThreadNode, History][] = [];
    this.#hotProcesses = new Set();
    for (const thread of this.#active) {
      const { counters, startMs, process } = thread;
      const unread = { ...counters, cpuMs: 0, userMs: 0, kernelMs: 0, runQueueMs: 0 };
      const history = this.#histories.get(thread) ?? {
        atMs: startMs,
        counters: unread,
        looks: 0,
        nextLookMs: 0,
        busyShare: 0,
      };
      if (thread.endMs === null && isHot(counters, history.counters, nowMs - history.atMs)) {
        // It is the process that must stay hot, as a spin can move between its threads.
        this.#hotProcesses.add(process.id);
        if (wasHot.has(process.id) && nowMs >= history.nextLookMs) due.push([thread, history]);
      }
      const busyShare = (counters.cpuMs - history.counters.cpuMs) / (nowMs - history.atMs);
      this.#histories.set(thread, Object.assign(history, { atMs: nowMs, counters, busyShare }));
    }
    this.#active.clear();
    if (this.#queue.length > 0) return;

    for (const [thread, history] of due.sort(([, a], [, b]) => a.looks - b.looks).slice(0, MOST_LOOKS_A_WINDOW)) {
      history.nextLookMs = nowMs + (GAPS_MS[Math.min(history.looks++, GAPS_MS.length - 1)] ?? 0);
      this.#queue.push(thread);
    }
    this.#ask();
  }

  close(): void {
    this.#closed = true;
    if (this.#channel !== this.#shared) this.#channel?.close();
  }

  #ask(): void {
    const [thread] = this.#queue;
    if (!thread) return;
    if (!this.#looker) this.#listen(startLookingLauncher());
    const busyShare = this.#histories.get(thread)?.busyShare ?? 1;
    this.#looker?.ask({ pid: thread.process.pid, tid: thread.tid, busyShare });
  }

  #listen(channel: LauncherChannel | undefined): void {
    if (!channel) return this.#giveUp('syscalls-unavailable');
    this.#channel = channel.on('close', () => this.#giveUp('syscalls-launcher-ended'));
    this.#looker = new Looker(channel, channel === this.#shared, (answer) => this.#finishLook(answer));
  }

  #finishLook({ calls, gap }: Answer): void {
    const thread = this.#queue.shift();
    if (this.#closed || !thread) return;
    if (calls && thread.endMs === null) this.#report({ type: 'syscalls', id: thread.id, calls });
    if (gap && thread.endMs === null) this.#report({ type: 'gap', reason: gap });
    this.#ask();
  }

  #giveUp(reason: string): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#report({ type: 'gap', reason });
  }
}
