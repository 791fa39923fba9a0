import { describeProcess } from '../model/counters';
import type { ExecRecord, ExitRecord, SpawnRecord, TickRecord } from '../model/records';
import { type Activity, identityOf, type ProcessNode, type Tree } from '../model/tree';
import type { ExitEvent, Finding, ProcessEvent, ProcessInfo, Sample } from '../model/types';
import type { Observer } from './stream';
import type { Totals } from './totals';

export interface AnalysisEvents {
  sample: Sample;
  spawn: ProcessEvent;
  exec: ProcessEvent;
  exit: ExitEvent;
  finding: Finding;
  warning: Finding;
}

export interface EventSink {
  /** An event that nobody wants is not built. */
  wants(name: keyof AnalysisEvents): boolean;
  put<Name extends keyof AnalysisEvents>(name: Name, event: AnalysisEvents[Name]): void;
}

/** Builds the events of a Sampler. It observes after the Totals, whose rate goes into each sample. */
export class Events implements Observer {
  readonly #tree: Tree;
  readonly #totals: Totals;
  readonly #sink: EventSink;

  constructor(tree: Tree, totals: Totals, sink: EventSink) {
    this.#tree = tree;
    this.#totals = totals;
    this.#sink = sink;
  }

  spawn(process: ProcessNode, { timeMs }: SpawnRecord): void {
    if (this.#sink.wants('spawn')) this.#sink.put('spawn', Object.assign(identityOf(process), { timeMs }));
  }

  exec(process: ProcessNode, { timeMs }: ExecRecord): void {
    if (this.#sink.wants('exec')) this.#sink.put('exec', Object.assign(identityOf(process), { timeMs }));
  }

  exit(process: ProcessNode, { timeMs, exitCode, exitSignal }: ExitRecord): void {
    if (!this.#sink.wants('exit')) return;
    const { cpuMs, userMs, kernelMs, estimatedMs } = process.counters;
    const { peakRssBytes } = process;
    const figures = { timeMs, cpuMs, userMs, kernelMs, estimatedMs, peakRssBytes, exitCode, exitSignal };
    // Adding fields after a spread takes V8's slow path, which shows in a storm of processes.
    this.#sink.put('exit', Object.assign(identityOf(process), figures));
  }

  tick(tick: TickRecord): void {
    if (this.#sink.wants('sample')) this.#sink.put('sample', this.describe(tick));
  }

  describe(tick: TickRecord): Sample {
    const tree = this.#tree;
    // V8 takes several times as long to compile `map`, which shows in a capture of some seconds.
    const active: ProcessInfo[] = [];
    for (let i = 0; i < tree.activity.length; i++) {
      const { process, threads } = tree.activity[i] as Activity;
      active.push(describeProcess(process, threads));
    }
    return {
      timeMs: tick.timeMs,
      cpuMs: tick.cpuMs,
      userMs: tick.userMs,
      kernelMs: tick.kernelMs,
      unattributedMs: tick.unattributedMs,
      cpuPercent: this.#totals.cpuPercent,
      partial: tick.partial > 0,
      processCount: tree.processes.size,
      threadCount: tree.threadCount,
      rssBytes: tree.rssBytes,
      pssBytes: tree.pssBytes,
      active,
    };
  }
}
