// How tables, curves and detectors take the records of a capture.
import { couldAddTrace, rulesOutTracing } from '../model/platforms';
import type {
  CaptureRecord,
  ExecRecord,
  ExitRecord,
  LoadRecord,
  SpawnRecord,
  StartRecord,
  TaskEndRecord,
  TickRecord,
} from '../model/records';
import { type Activity, type ProcessNode, type TaskNode, type ThreadNode, Tree } from '../model/tree';
import type { CpuTime, ExitStatus, ProcessCounters } from '../model/types';
import { hidesProcesses, isVirtualMachine } from './blind-spots';
import type { Load } from './load';

/** What the brief children of a process used in one sample. */
export interface BriefUse extends CpuTime {
  /** Not its last one: the children of a script are not those of the program that it ends by running. */
  parentRole: string;
  parent: ProcessNode;
  sinceMs: number;
}

interface NodeHooks {
  spawn(process: ProcessNode, record: SpawnRecord): void;
  exec(process: ProcessNode, record: ExecRecord): void;
  process(process: ProcessNode, before: ProcessCounters): void;
  exit(process: ProcessNode, record: ExitRecord): void;
  task(task: TaskNode): void;
  taskEnd(task: TaskNode, record: TaskEndRecord): void;
  threadInfo(thread: ThreadNode): void;
  /** Also for each thread that ends with its process. */
  threadExit(thread: ThreadNode): void;
  /** For each process that ran in a sample, just before the tick that closes it. */
  ran(activity: Activity, timeMs: number): void;
  /** Just before the tick that counts this time as unattributed. */
  briefChildren(use: BriefUse, timeMs: number): void;
  /** Just before the tick of the sample that read it. */
  load(load: Load): void;
}

/** Any other kind of record is passed on as it is. */
type Hooks = NodeHooks & {
  [Other in CaptureRecord as Exclude<Other['type'], keyof NodeHooks>]: (record: Other) => void;
};

/** Has a method for each type of record that it wants, which is called once the Tree has that record. */
export type Observer = Partial<Hooks> & {
  /** If this says no, it is shown nothing. */
  appliesTo?(start: StartRecord): boolean;
};

/** Where a capture stands. */
export interface CaptureState {
  readonly tree: Tree;
  readonly start: StartRecord;
  readonly status: ExitStatus;
  /** Whether a launched command has ended, as opposed to its capture being stopped. */
  readonly commandEnded: boolean;
  readonly sawEveryProcess: boolean;
  /** Whether `--trace` is worth suggesting. */
  readonly couldTrace: boolean;
}

type Hook = (first: unknown, second: unknown) => void;

/** Applies each record to a Tree, and then shows it to the observers, in the order in which they were added. */
export class RecordStream implements CaptureState {
  readonly tree = new Tree();
  status: ExitStatus = { exitCode: null, exitSignal: null };
  readonly #observers: Observer[] = [];
  /** By type, so that a record costs nothing for the observers that do not want it. */
  readonly #hooks = new Map<keyof Hooks, Hook[]>();
  readonly #briefUses: BriefUse[] = [];
  #load: LoadRecord | undefined;
  #missedProcesses = false;
  #tracingIsRuledOut = false;

  /** `start` stands in until the records bring their own. */
  constructor(public start: StartRecord) {}

  get commandEnded(): boolean {
    return this.start.command !== null && (this.status.exitCode !== null || this.status.exitSignal !== null);
  }

  get sawEveryProcess(): boolean {
    const { sources } = this.start;
    return (sources.includes('processEvents') || sources.includes('trace')) && !this.#missedProcesses;
  }

  get couldTrace(): boolean {
    return couldAddTrace(this.start) && !this.#tracingIsRuledOut;
  }

  observe(...observers: Observer[]): void {
    this.#observers.push(...observers);
    this.#hooks.clear();
  }

  apply(record: CaptureRecord): void {
    const { tree } = this;
    switch (record.type) {
      case 'tick':
        tree.applyTick(record);
        for (let i = 0; i < tree.activity.length; i++) this.#show('ran', tree.activity[i] as Activity, record.timeMs);
        if (this.#briefUses.length > 0) this.#showBriefUses(record.timeMs);
        if (this.#load) this.#showLoad(this.#load, record);
        return this.#show('tick', record);
      case 'process': {
        const process = tree.process(record.id);
        const before = process.counters;
        tree.applyProcess(record);
        return this.#show('process', process, before);
      }
      case 'thread':
        tree.applyThread(record);
        return this.#show('thread', record);
      default:
        this.#applyRare(record);
    }
  }

  // Apart from the frequent ones, so that V8 has less to compile.
  #applyRare(record: Exclude<CaptureRecord, { type: 'tick' | 'process' | 'thread' }>): void {
    const { tree } = this;
    switch (record.type) {
      case 'spawn':
      case 'exec':
        tree.apply(record);
        this.#missedProcesses ||= isVirtualMachine(record.name);
        return this.#show(record.type, tree.process(record.id), record);
      case 'exit': {
        const process = tree.process(record.id);
        const threads = [...process.threads];
        tree.apply(record);
        for (const thread of threads) this.#show('threadExit', thread);
        return this.#show('exit', process, record);
      }
      case 'task':
        tree.apply(record);
        return this.#show('task', tree.task(record.id));
      case 'taskEnd': {
        const task = tree.task(record.id);
        tree.apply(record);
        return this.#show('taskEnd', task, record);
      }
      case 'threadInfo':
        tree.apply(record);
        return this.#show('threadInfo', tree.thread(record.id));
      case 'threadExit': {
        const thread = tree.thread(record.id);
        tree.apply(record);
        return this.#show('threadExit', thread);
      }
      case 'briefChildren': {
        const { id, cpuMs, userMs, kernelMs, sinceMs } = record;
        const parent = tree.process(id);
        this.#briefUses.push({
          parent,
          parentRole: parent.role,
          cpuMs,
          userMs,
          kernelMs,
          sinceMs: sinceMs ?? tree.timeMs,
        });
        return;
      }
      case 'load':
        this.#load = record;
        return;
      case 'start':
        this.start = record;
        this.#hooks.clear();
        break;
      case 'gap':
        this.#missedProcesses ||= hidesProcesses(record.reason);
        this.#tracingIsRuledOut ||= rulesOutTracing(record.reason);
        break;
      case 'end':
        this.status = { exitCode: record.exitCode, exitSignal: record.exitSignal };
        break;
    }
    tree.apply(record);
    this.#show(record.type, record);
  }

  #showBriefUses(timeMs: number): void {
    for (const use of this.#briefUses.splice(0)) this.#show('briefChildren', use, timeMs);
  }

  #showLoad({ timeMs, idleMs }: LoadRecord, { cpuMs, ownCpuMs }: TickRecord): void {
    this.#load = undefined;
    this.#show('load', { timeMs, idleMs, cpuMs, ownCpuMs });
  }

  #show<Type extends keyof Hooks>(
    type: Type,
    first: Parameters<Hooks[Type]>[0],
    second?: Parameters<Hooks[Type]>[1],
  ): void {
    const hooks = this.#hooks.get(type) ?? this.#findHooks(type);
    for (let i = 0; i < hooks.length; i++) (hooks[i] as Hook)(first, second);
  }

  #findHooks(type: keyof Hooks): Hook[] {
    const hooks = this.#observers
      .filter((observer) => observer.appliesTo?.(this.start) ?? true)
      .flatMap((observer) => (observer[type] as Hook | undefined)?.bind(observer) ?? []);
    this.#hooks.set(type, hooks);
    return hooks;
  }
}
