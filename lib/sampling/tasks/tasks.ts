// Takes the tasks of a Sampler from `track` to their end.
import type { Observer } from '../../analysis/stream';
import { checkRules, invalid, type Rule } from '../../model/checks';
import { ProcscopeError } from '../../model/errors';
import { formatCount } from '../../model/format';
import type { ExitRecord } from '../../model/records';
import type { ProcessNode } from '../../model/tree';
import { MOST_TASKS } from '../../recording/format';
import type { NativeCapture } from '../addon';
import { namespaceError } from '../system/namespace';
import { childOf, endedEarlier, hasEnded, pidOf, type Root, streamsOf } from '../target';
import { Lineage } from './lineage';
import { Task, type TaskHost, type TrackOptions } from './task';

const LONGEST_NAME = 1000;

export const NAME: Rule = [
  `a string of 1 to ${formatCount(LONGEST_NAME)} characters`,
  (value) => typeof value === 'string' && value !== '' && value.length <= LONGEST_NAME,
];

export class Tasks implements Observer {
  readonly lineage = new Lineage();
  /** With the exit of its root, once there is one. */
  readonly #open = new Map<Task, ExitRecord | undefined>();
  readonly #unsent: ((capture: NativeCapture) => void)[] = [];
  readonly #byRequest = new Map<number, Task>();
  readonly #byRoot = new Map<number, Task[]>();
  /** These wait for the end of the sample, which may bring more of what they used. */
  readonly #steps: (() => void)[] = [];
  #lastId = 0;

  /** Without a `capture`, sampling has not started. */
  track(host: TaskHost, capture: NativeCapture | undefined, root: Root, options: TrackOptions): Task {
    const [pid, child] = [pidOf(root), childOf(root)];
    if (pid === undefined)
      throw invalid('the task must be a pid, or a ChildProcess or another object with a pid', root);
    const { name } = checkRules(options, { name: NAME });
    if (this.#open.size >= MOST_TASKS) {
      throw new ProcscopeError(
        'ERR_TREE_TOO_LARGE',
        `${formatCount(MOST_TASKS)} tasks are running, which is the limit`,
      );
    }
    const task = new Task(host, { id: ++this.#lastId, pid, timeMs: capture?.nowMs() ?? 0 }, child, name);
    this.#open.set(task, undefined);
    const send = (to: NativeCapture): void => {
      const error = child && hasEnded(child) ? endedEarlier(pid) : namespaceError(root);
      if (error) return this.#fail(task, error);
      try {
        this.#byRequest.set(to.addRoot(pid, streamsOf(child)), task);
      } catch (cause) {
        this.#fail(task, new ProcscopeError('ERR_SAMPLING_FAILED', (cause as Error).message));
      }
    };
    if (capture) send(capture);
    else this.#unsent.push(send);
    return task;
  }

  connect(capture: NativeCapture): void {
    for (const send of this.#unsent.splice(0)) send(capture);
  }

  /** The reply to `addRoot`. */
  identify(request: number, id: number | null): void {
    const task = this.#byRequest.get(request);
    this.#byRequest.delete(request);
    if (task) this.#steps.push(() => this.#bind(task, id ?? 0));
  }

  exit({ id }: ProcessNode, record: ExitRecord): void {
    for (const task of this.#byRoot.get(id) ?? []) this.#steps.push(() => this.#finish(task, record));
    this.#byRoot.delete(id);
  }

  /** Call once a sample has been applied and recorded. */
  afterSample(): void {
    if (this.#steps.length > 0) for (const step of this.#steps.splice(0)) step();
  }

  /** The capture is over. */
  close(error?: Error): void {
    const unbound = new Set(this.#byRequest.values());
    for (const [task, exit] of this.#open) {
      if (error) task.fail(error);
      else if (unbound.has(task)) task.fail(invalid(`the capture ended before process ${task.pid} was tracked`));
      else task.close(exit);
    }
    this.#open.clear();
  }

  #bind(task: Task, id: number): void {
    const subtree = this.lineage.subtreeOf(id);
    if (!subtree) return this.#fail(task, endedEarlier(task.pid));
    task.bind(subtree);
    if (subtree.exit) this.#finish(task, subtree.exit);
    else this.#byRoot.set(id, [...(this.#byRoot.get(id) ?? []), task]);
  }

  #finish(task: Task, exit: ExitRecord): void {
    this.#open.set(task, exit);
    void task.finish(exit).then(() => this.#open.delete(task));
  }

  #fail(task: Task, error: Error): void {
    this.#open.delete(task);
    task.fail(error);
  }
}
