import type { ChildProcess } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import type { Analysis } from '../../analysis/analysis';
import {
  type CaptureRecord,
  type ExitRecord,
  NOTHING_SPENT,
  type TaskEndRecord,
  type TaskRecord,
} from '../../model/records';
import type { ProcessNode, TaskNode } from '../../model/tree';
import type { Snapshot, TaskSummary } from '../../model/types';
import { Deferred } from '../deferred';
import { checkKillOptions, type KillOptions, type KillResult } from '../kill-tree';
import { hasEnded } from '../target';
import type { Subtree } from './lineage';

/** Helpers that end because their root has, take a moment to. These add up to 0.3 s, as under `launch`. */
const STRAGGLER_WAITS_MS = [10, 20, 40, 80, 160];

/** Options of `track`. */
export interface TrackOptions {
  /** Default: the role of its root. */
  name?: string;
}

/** @internal What a Task needs of its Sampler. */
export interface TaskHost {
  readonly analysis: Analysis;
  apply(record: CaptureRecord): void;
  /** Resolves also if the capture has ended or failed. */
  refresh(): Promise<unknown>;
  /** Ends those that `list` gives after a fresh sample. */
  kill(list: () => Iterable<ProcessNode>, options: Required<KillOptions>): Promise<KillResult>;
}

/** One process and all its descendants, orphans included, within a Sampler's tree. */
export class Task {
  /** Its figures once its root has ended, or the capture has. It rejects if there was no such process, but never as an unhandled rejection. */
  readonly done: Promise<TaskSummary>;
  /** Of its root. */
  readonly pid: number;

  readonly #done = new Deferred<TaskSummary>();
  readonly #host: TaskHost;
  readonly #name: string | undefined;
  readonly #child: ChildProcess | undefined;
  readonly #onExit = (): void => void this.#host.refresh();
  #node: TaskNode;
  #isBound = false;
  #result: TaskSummary | undefined;

  /** @internal */
  constructor(
    host: TaskHost,
    { id, pid, timeMs }: Pick<TaskRecord, 'id' | 'pid' | 'timeMs'>,
    child: ChildProcess | undefined,
    name?: string,
  ) {
    this.done = this.#done.promise;
    this.pid = pid;
    this.#host = host;
    this.#name = name;
    this.#child = child?.once('exit', this.#onExit);
    const record: TaskRecord = { type: 'task', id, timeMs, name: name ?? '', pid, processIds: [], ...NOTHING_SPENT };
    this.#node = { record, processes: new Set() };
  }

  /** Its figures, as of the samples that have arrived so far. */
  summary(): TaskSummary {
    return structuredClone(this.#result) ?? this.#host.analysis.tasks.describe(this.#node);
  }

  /** Its live processes, as of the samples that have arrived so far. After its end, those that it left running. */
  tree(): Snapshot {
    return { ...this.#host.analysis.tree.snapshot(this.#node.processes), missing: [] };
  }

  /** Ends all its processes, as `killTree` does. */
  kill(options: KillOptions = {}): Promise<KillResult> {
    return this.#host.kill(() => this.#node.processes, checkKillOptions(options));
  }

  /** @internal A sample has shown its root. */
  bind({ root, alive, spent }: Subtree): void {
    const { record } = this.#node;
    const [timeMs, processIds] = [Math.min(record.timeMs, root.startMs), alive.map(({ id }) => id)];
    this.#host.apply({ ...record, ...spent, timeMs, name: this.#name ?? root.role, processIds });
    this.#node = this.#host.analysis.tree.task(record.id);
    this.#isBound = true;
  }

  /** @internal Its root has ended. */
  async finish(exit: ExitRecord): Promise<void> {
    const child = this.#child;
    // Node is about to notice.
    if (child && !hasEnded(child)) await new Promise((resolve) => child.once('exit', resolve).ref());
    for (const waitMs of STRAGGLER_WAITS_MS) {
      if (this.#node.processes.size === 0 || this.#result) break;
      await delay(waitMs);
      await this.#host.refresh();
    }
    this.close(exit);
  }

  /** @internal Nothing more will be known. `exit` is that of its root. */
  close(exit: ExitRecord | undefined): void {
    if (this.#result) return;
    const child = this.#child?.off('exit', this.#onExit);
    const end: TaskEndRecord | undefined = exit && {
      type: 'taskEnd',
      id: this.#node.record.id,
      timeMs: exit.timeMs,
      ...(child && hasEnded(child)
        ? { exitCode: child.exitCode, exitSignal: child.signalCode }
        : { exitCode: exit.exitCode, exitSignal: exit.exitSignal }),
    };
    this.#result = this.#host.analysis.tasks.describe(this.#node, end);
    if (end && this.#isBound) this.#host.apply(end);
    this.#done.resolve(this.summary());
  }

  /** @internal */
  fail(error: Error): void {
    this.#child?.off('exit', this.#onExit);
    this.#result ??= this.summary();
    this.#done.reject(error);
  }
}
