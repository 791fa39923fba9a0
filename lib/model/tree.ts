import { RowReader } from './columns';
import { describeProcess, processCounters, threadCounters } from './counters';
import type {
  CallCount,
  CaptureRecord,
  ExitRecord,
  ProcessRecord,
  SpawnRecord,
  Spent,
  TaskRecord,
  ThreadInfoRecord,
  ThreadRecord,
  TickRecord,
} from './records';
import { type Cgroup, NO_RESOURCES, type Resources } from './resources';
import type { MissingTarget, ProcessCounters, ProcessIdentity, Snapshot, ThreadCounters } from './types';

export interface ThreadNode {
  readonly id: number;
  readonly tid: number;
  readonly process: ProcessNode;
  readonly startMs: number;
  endMs: number | null;
  name: string;
  waitingIn: string | null;
  lastWaitingIn: string | null;
  counters: ThreadCounters;
  /** What the last reading that found it to have run added to its CPU time, and when it was read before that. */
  usedMs: number;
  sinceMs: number;
  /** From all the looks at it. */
  calls: CallCount[] | null;
}

export interface ProcessNode extends ProcessIdentity {
  readonly startMs: number;
  readonly born: boolean;
  readonly threads: Set<ThreadNode>;
  parentId: number | null;
  orphaned: boolean;
  counters: ProcessCounters;
  resources: Resources;
  /** Its parent's, until its own has been read. */
  cgroupId: number | null;
  /** The same. */
  affinity: number | null;
  peakRssBytes: number | null;
  /** Null unless it has run since the last tick. */
  activity: Activity | null;
  tasks: readonly TaskNode[];
}

export interface TaskNode {
  readonly record: TaskRecord;
  /** The live ones. What it has left running stays here after its end. */
  readonly processes: Set<ProcessNode>;
}

/** What a process used in one sample. */
export interface Activity {
  readonly process: ProcessNode;
  cpuMs: number;
  sinceMs: number;
  readonly threads: ThreadNode[];
}

/** For how many samples after its exit a process can still be named as the parent of a new one. */
export const SAMPLES_AS_PARENT = 3;

const NO_TASKS: readonly TaskNode[] = [];
const UNREAD_THREAD = threadCounters(new RowReader());
const UNREAD_PROCESS = processCounters(new RowReader());

/** The live processes and threads. Applying a record costs the same whatever their number. */
export class Tree {
  readonly processes = new Map<number, ProcessNode>();
  readonly threads = new Map<number, ThreadNode>();
  readonly cgroups = new Map<number, Cgroup>();
  /** Those that have not ended. */
  readonly tasks = new Map<number, TaskNode>();
  readonly missing: MissingTarget[] = [];
  /** Who ran in the sample that the last tick closed. */
  activity: readonly Activity[] = [];
  /** Grows when a process starts, ends or execs. */
  revision = 0;
  /** Of the last tick. */
  timeMs = 0;
  threadCount = 0;
  rssBytes = 0;
  pssBytes: number | null = null;
  #ranSinceTick: Activity[] = [];
  #ticks = 0;
  readonly #endedInTasks = new Map<number, { tasks: readonly TaskNode[]; untilTick: number }>();

  apply(record: CaptureRecord): void {
    switch (record.type) {
      case 'tick':
        this.applyTick(record);
        break;
      case 'process':
        this.applyProcess(record);
        break;
      case 'thread':
        this.applyThread(record);
        break;
      case 'missing':
        this.missing.push({ pid: record.pid, code: record.code, message: record.message });
        break;
      case 'spawn':
        this.#spawn(record);
        this.revision++;
        break;
      case 'exec':
        Object.assign(this.process(record.id), { name: record.name, argv: record.argv, role: record.role });
        this.revision++;
        break;
      case 'orphan':
        Object.assign(this.process(record.id), { ppid: record.ppid, parentId: record.parentId, orphaned: true });
        break;
      case 'peak':
        if (record.id !== null) raisePeak(this.process(record.id), record.rssBytes);
        break;
      case 'resources': {
        const process = this.process(record.id);
        process.resources = record;
        process.cgroupId = record.cgroupId ?? process.cgroupId;
        process.affinity = record.affinity ?? process.affinity;
        break;
      }
      case 'cgroup':
        this.cgroups.set(record.id, record);
        break;
      case 'exit':
        this.#exit(this.process(record.id), record);
        this.revision++;
        break;
      case 'task':
        this.#startTask(record);
        break;
      case 'taskEnd':
        this.tasks.delete(record.id);
        break;
      case 'threadInfo':
        this.#describeThread(record);
        break;
      case 'threadExit':
        this.#endThread(this.thread(record.id), this.timeMs);
        break;
      case 'syscalls': {
        const thread = this.thread(record.id);
        thread.calls = mergeCalls([...(thread.calls ?? []), ...record.calls]);
        break;
      }
    }
  }

  process(id: number): ProcessNode {
    return this.processes.get(id) ?? unknownId('process', id);
  }

  thread(id: number): ThreadNode {
    return this.threads.get(id) ?? unknownId('thread', id);
  }

  task(id: number): TaskNode {
    return this.tasks.get(id) ?? unknownId('task', id);
  }

  snapshot(processes: Iterable<ProcessNode> = this.processes.values()): Snapshot {
    return {
      processes: Array.from(processes, (process) => describeProcess(process, [...process.threads])),
      missing: this.missing.map((target) => ({ ...target })),
    };
  }

  #spawn({ id, pid, ppid, name, argv, role, parentId, born, timeMs }: SpawnRecord): void {
    const parent = this.processes.get(parentId ?? 0);
    const process: ProcessNode = {
      id,
      pid,
      ppid,
      name,
      argv,
      role,
      parentId,
      born,
      startMs: timeMs,
      threads: new Set(),
      orphaned: false,
      counters: UNREAD_PROCESS,
      resources: NO_RESOURCES,
      cgroupId: parent?.cgroupId ?? null,
      affinity: parent?.affinity ?? null,
      peakRssBytes: null,
      activity: null,
      tasks: (parent ?? this.#endedInTasks.get(parentId ?? 0))?.tasks ?? NO_TASKS,
    };
    this.processes.set(id, process);
    for (const task of process.tasks) task.processes.add(process);
  }

  #startTask(record: TaskRecord): void {
    const task = { record, processes: new Set(record.processIds.map((id) => this.process(id))) };
    this.tasks.set(record.id, task);
    for (const process of task.processes) process.tasks = [...process.tasks, task];
  }

  #forgetEnded(): void {
    for (const [id, { untilTick }] of this.#endedInTasks) if (untilTick < this.#ticks) this.#endedInTasks.delete(id);
  }

  applyTick({ timeMs }: TickRecord): void {
    this.timeMs = timeMs;
    this.#ticks++;
    if (this.#endedInTasks.size > 0) this.#forgetEnded();
    this.activity = this.#ranSinceTick;
    this.#ranSinceTick = [];
    for (let i = 0; i < this.activity.length; i++) (this.activity[i] as Activity).process.activity = null;
  }

  applyProcess({ id, sinceMs, counters }: ProcessRecord): void {
    const process = this.process(id);
    if (sinceMs !== null) this.#activityOf(process, sinceMs).cpuMs += counters.cpuMs - process.counters.cpuMs;
    if (counters.rssBytes !== null) raisePeak(process, counters.rssBytes);
    this.#replaceGauges(process.counters, counters);
    process.counters = counters;
  }

  #replaceGauges(before: ProcessCounters, after: ProcessCounters): void {
    this.threadCount += (after.threadCount ?? 0) - (before.threadCount ?? 0);
    this.rssBytes += (after.rssBytes ?? 0) - (before.rssBytes ?? 0);
    if (after.pssBytes !== before.pssBytes) {
      this.pssBytes = (this.pssBytes ?? 0) + (after.pssBytes ?? 0) - (before.pssBytes ?? 0);
    }
  }

  #exit(process: ProcessNode, { timeMs }: ExitRecord): void {
    for (const thread of process.threads) this.#endThread(thread, timeMs);
    this.#replaceGauges(process.counters, UNREAD_PROCESS);
    process.counters = { ...process.counters, state: 'exited' };
    this.processes.delete(process.id);
    const { id, tasks } = process;
    for (const task of tasks) task.processes.delete(process);
    if (tasks.length > 0) this.#endedInTasks.set(id, { tasks, untilTick: this.#ticks + SAMPLES_AS_PARENT });
  }

  #describeThread({ id, processId, tid, name, waitingIn }: ThreadInfoRecord): void {
    const known = this.threads.get(id);
    if (known) {
      Object.assign(known, { name, waitingIn, lastWaitingIn: waitingIn ?? known.lastWaitingIn });
      return;
    }
    const process = this.process(processId);
    const thread = {
      id,
      tid,
      process,
      name,
      waitingIn,
      lastWaitingIn: waitingIn,
      startMs: Math.max(this.timeMs, process.born ? process.startMs : 0),
      endMs: null,
      calls: null,
      counters: UNREAD_THREAD,
      usedMs: 0,
      sinceMs: 0,
    };
    this.threads.set(id, thread);
    process.threads.add(thread);
  }

  applyThread({ id, sinceMs, counters }: ThreadRecord): void {
    const thread = this.thread(id);
    if (sinceMs !== null) {
      this.#activityOf(thread.process, sinceMs).threads.push(thread);
      thread.usedMs = counters.cpuMs - thread.counters.cpuMs;
      thread.sinceMs = sinceMs;
    }
    thread.counters = counters;
  }

  #endThread(thread: ThreadNode, timeMs: number): void {
    thread.endMs = timeMs;
    thread.process.threads.delete(thread);
    this.threads.delete(thread.id);
  }

  #activityOf(process: ProcessNode, sinceMs: number): Activity {
    if (process.activity) return process.activity;
    const threads: ThreadNode[] = [];
    this.#ranSinceTick.push((process.activity = { process, cpuMs: 0, sinceMs, threads }));
    return process.activity;
  }
}

/** The 0 of a zombie is no reading. */
function raisePeak(process: ProcessNode, rssBytes: number): void {
  if (rssBytes > (process.peakRssBytes ?? 0)) process.peakRssBytes = rssBytes;
}

function mergeCalls(calls: CallCount[]): CallCount[] {
  const merged = new Map<string, CallCount>();
  for (const call of calls) {
    const key = `${call.name} ${call.atOnce} ${call.error}`;
    merged.set(key, { ...call, count: call.count + (merged.get(key)?.count ?? 0) });
  }
  return [...merged.values()];
}

function unknownId(kind: string, id: number): never {
  throw new RangeError(`a record names ${kind} ${id}, which is not alive`);
}

export function identityOf({ id, pid, ppid, name, argv, role }: ProcessNode): ProcessIdentity {
  return { id, pid, ppid, name, argv, role };
}

export function spentBy({ counters, peakRssBytes }: ProcessNode): Spent {
  const { cpuMs, userMs, kernelMs, estimatedMs } = counters;
  return { cpuMs, userMs, kernelMs, estimatedMs, processes: 1, peakProcesses: 1, peakRssBytes };
}
