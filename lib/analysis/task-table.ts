import { addSpent, NOTHING_SPENT, type Spent, type TaskEndRecord } from '../model/records';
import { sumOf } from '../model/sum';
import { identityOf, type ProcessNode, spentBy, type TaskNode } from '../model/tree';
import type { Mark, ProcessCounters, Summary, TaskSummary } from '../model/types';
import { roundMs } from './rounding';
import type { BriefUse, CaptureState, Observer } from './stream';

const MOST_ENDED = 1000;
const MOST_MARKS = 1000;
const MOST_LEFT_RUNNING = 100;

interface Tally extends Spent {
  rssBytes: number;
}

/** The figures of each task, and the marks. */
export class TaskTable implements Observer {
  readonly #capture: CaptureState;
  readonly #open = new Map<TaskNode, Tally>();
  /** Those whose memory has changed in this sample. */
  readonly #changed = new Set<Tally>();
  readonly #marks: Mark[] = [];
  #ended: TaskSummary[] = [];
  #endedCount = 0;
  #markCount = 0;

  constructor(capture: CaptureState) {
    this.#capture = capture;
  }

  task(task: TaskNode): void {
    const tally = { ...NOTHING_SPENT, rssBytes: sumOf(task.processes, ({ counters }) => counters.rssBytes) };
    addSpent(tally, task.record);
    tally.peakProcesses = Math.max(tally.peakProcesses, task.processes.size);
    raisePeak(tally);
    this.#open.set(task, tally);
  }

  spawn({ tasks }: ProcessNode): void {
    for (const task of tasks) {
      const tally = this.#open.get(task);
      if (tally) tally.peakProcesses = Math.max(tally.peakProcesses, task.processes.size);
    }
  }

  process({ tasks, counters }: ProcessNode, before: ProcessCounters): void {
    if (tasks.length > 0) this.#addMemory(tasks, (counters.rssBytes ?? 0) - (before.rssBytes ?? 0));
  }

  exit(process: ProcessNode): void {
    if (process.tasks.length === 0) return;
    this.#addMemory(process.tasks, -(process.counters.rssBytes ?? 0));
    this.#addSpent(process.tasks, spentBy(process));
  }

  briefChildren({ parent, cpuMs, userMs, kernelMs }: BriefUse): void {
    this.#addSpent(parent.tasks, { ...NOTHING_SPENT, cpuMs, userMs, kernelMs });
  }

  tick(): void {
    if (this.#changed.size === 0) return;
    this.#changed.forEach(raisePeak);
    this.#changed.clear();
  }

  taskEnd(task: TaskNode, record: TaskEndRecord): void {
    const summary = this.describe(task, record);
    this.#open.delete(task);
    this.#endedCount++;
    summary.leftRunning.splice(MOST_LEFT_RUNNING);
    if (this.#ended.push(summary) >= 2 * MOST_ENDED) this.#ended = costliest(this.#ended);
  }

  mark({ name, timeMs }: Mark): void {
    this.#markCount++;
    if (this.#marks.push({ name, timeMs }) > MOST_MARKS) this.#marks.shift();
  }

  /** For one that is open: as it stands, or as it would with that end. */
  describe(task: TaskNode, end?: TaskEndRecord): TaskSummary {
    const { name, pid, timeMs: startMs } = task.record;
    const spent = { ...(this.#open.get(task) ?? NOTHING_SPENT) };
    for (const process of task.processes) addSpent(spent, spentBy(process));
    return {
      name,
      pid,
      startMs,
      durationMs: roundMs(Math.max(0, (end ?? this.#capture.tree).timeMs - startMs)),
      ended: end !== undefined,
      exitCode: end?.exitCode ?? null,
      exitSignal: end?.exitSignal ?? null,
      cpuMs: roundMs(spent.cpuMs),
      userMs: roundMs(spent.userMs),
      kernelMs: roundMs(spent.kernelMs),
      estimatedMs: roundMs(spent.estimatedMs),
      peakRssBytes: spent.peakRssBytes,
      processes: { total: spent.processes, peak: spent.peakProcesses, complete: this.#capture.sawEveryProcess },
      leftRunning: end ? Array.from(task.processes, identityOf) : [],
    };
  }

  lists(): Pick<Summary, 'tasks' | 'marks'> & { omitted: { tasks: number; marks: number } } {
    const ended = structuredClone(costliest(this.#ended));
    const open = Array.from(this.#open.keys(), (task) => this.describe(task));
    return {
      tasks: [...ended, ...open].sort((a, b) => a.startMs - b.startMs),
      marks: this.#marks.map((mark) => ({ ...mark })),
      omitted: { tasks: this.#endedCount - ended.length, marks: this.#markCount - this.#marks.length },
    };
  }

  #addMemory(tasks: readonly TaskNode[], bytes: number): void {
    for (const task of bytes === 0 ? [] : tasks) {
      const tally = this.#open.get(task);
      if (!tally) continue;
      tally.rssBytes += bytes;
      this.#changed.add(tally);
    }
  }

  #addSpent(tasks: readonly TaskNode[], spent: Spent): void {
    for (const task of tasks) {
      const tally = this.#open.get(task);
      if (tally) addSpent(tally, spent);
    }
  }
}

function raisePeak(tally: Tally): void {
  tally.peakRssBytes = Math.max(tally.peakRssBytes ?? 0, tally.rssBytes) || null;
}

function costliest(tasks: readonly TaskSummary[]): TaskSummary[] {
  return tasks.toSorted((a, b) => b.cpuMs - a.cpuMs).slice(0, MOST_ENDED);
}
