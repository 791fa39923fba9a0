import type { CaptureRecord, StartRecord } from '../model/records';
import { sumOf } from '../model/sum';
import { identityOf, type Tree } from '../model/tree';
import type { Sample, Summary } from '../model/types';
import { losesExits } from './blind-spots';
import { BusiestThreads } from './busiest-threads';
import { Costliest } from './costliest';
import { Delay } from './delay';
import { Events, type EventSink } from './events';
import { Findings } from './findings/findings';
import { Gaps } from './gaps';
import { MachineLoads } from './machine-load';
import { othersUse } from './others';
import { RoleTable } from './roles/table';
import { roundMs } from './rounding';
import { stepFor } from './series';
import { SharedPages } from './shared-pages';
import { type Observer, RecordStream } from './stream';
import { Stretches } from './stretches/stretches';
import { TaskTable } from './task-table';
import { ThreadPace } from './thread-pace';
import { Totals } from './totals';

/** Turns a stream of records into events and a Summary. Its memory follows the live tree, not the capture's length. */
export class Analysis {
  readonly tree: Tree;
  readonly tasks: TaskTable;
  readonly #events: Events;
  readonly #stream: RecordStream;
  readonly #totals: Totals;
  readonly #pace: ThreadPace;
  readonly #shared: SharedPages;
  readonly #delay: Delay;
  readonly #findings: Findings;
  readonly #loads: MachineLoads;
  readonly #roles = new RoleTable();
  readonly #threads: BusiestThreads;
  readonly #costliest: Costliest;
  readonly #stretches: Stretches;
  readonly #gaps = new Gaps();

  /** `start` stands in until the stream brings its own. */
  constructor(start: StartRecord, sink: EventSink, ...others: Observer[]) {
    const stream = (this.#stream = new RecordStream(start));
    this.tree = stream.tree;
    this.tasks = new TaskTable(stream);
    this.#totals = new Totals(stream);
    this.#events = new Events(this.tree, this.#totals, sink);
    this.#pace = new ThreadPace(stream);
    this.#shared = new SharedPages(stream);
    this.#threads = new BusiestThreads(stream);
    this.#costliest = new Costliest(stream);
    this.#stretches = new Stretches(stream);
    this.#delay = new Delay(stream);
    const rest = othersUse(stream, (use) => {
      this.#stretches.noteOthers(use);
      this.#delay.noteOthers(use);
    });
    this.#findings = new Findings(stream, (name, finding) => {
      if (sink.wants(name)) sink.put(name, structuredClone(finding));
    });
    stream.observe(this.#totals, this.#roles, this.#threads, this.#pace, this.#shared, this.#gaps, this.tasks);
    stream.observe((this.#loads = new MachineLoads(stream)));
    stream.observe(this.#costliest, rest, this.#stretches, this.#delay, ...this.#findings.observers);
    stream.observe({
      gap: ({ reason }) => {
        if (!losesExits(reason, stream.start.platform)) return;
        this.#totals.freezePeakCount();
        this.#roles.freezePeakCounts();
      },
    });
    stream.observe(this.#events, ...others);
  }

  get start(): StartRecord {
    return this.#stream.start;
  }

  apply(record: CaptureRecord): void {
    this.#stream.apply(record);
  }

  /** The name under which a role appears in the Summary. */
  finalName(role: string): string {
    return this.#roles.finalName(role);
  }

  /** The one that the last record closed. */
  sample(): Sample {
    return this.#events.describe(this.#totals.lastTick);
  }

  summary(): Summary {
    const totals = this.#totals;
    const { tree, start, status, commandEnded, sawEveryProcess } = this.#stream;
    const { startedAt, platform, sources, command, intervalMs } = start;
    const { timeMs, cpuMs, userMs, kernelMs, unattributedMs, dropped, late, throttled, ownCpuMs } = totals.lastTick;
    const roles = this.#roles.roles(tree.processes.values(), timeMs, sawEveryProcess);
    const { tasks, marks, omitted } = this.tasks.lists();
    // A process that is read and ends within one sample is in no sample's sum.
    const peakRssBytes = Math.max(totals.peakRssBytes, ...roles.map((role) => role.peakRssBytes ?? 0)) || null;
    return {
      startedAt,
      ...structuredClone({ platform, sources, command, missing: tree.missing }),
      durationMs: timeMs,
      fromMs: start.fromMs ?? 0,
      delayMs: this.#delay.ms,
      ...status,
      cpuMs,
      userMs,
      kernelMs,
      unattributedMs,
      briefChildren: this.#roles.briefChildrenByRole(timeMs),
      estimatedMs: roundMs(sumOf(roles, ({ estimatedMs }) => estimatedMs)),
      peakRssBytes,
      repeatedRssBytes: this.#shared.repeatedBytesOf(peakRssBytes),
      peakPssBytes: totals.peakPssBytes,
      processes: {
        total: totals.processes,
        peak: totals.peakProcesses,
        complete: sawEveryProcess,
      },
      machine: this.#loads.describe(),
      gaps: this.#gaps.list(),
      leftRunning: commandEnded ? Array.from(tree.processes.values(), identityOf) : [],
      findings: this.#findings.list(),
      unchecked: this.#findings.unchecked((kind) => this.#loads.unchecked(kind)),
      roles,
      costliest: this.#costliest.list((role) => this.finalName(role)),
      ...this.#stretches.fields((role) => this.finalName(role)),
      threads: this.#threads.list(tree.threads.values(), timeMs, (process) => this.finalName(process.role)),
      tasks,
      marks,
      omitted: { ...omitted, threads: this.#threads.omitted() },
      timeline: { stepMs: stepFor(timeMs), cpuMs: totals.timeline.values(timeMs).map(roundMs) },
      sampling: {
        intervalMs,
        samples: totals.samples,
        threadReadingsPerSecond: this.#pace.perSecond(totals.samples, timeMs),
        dropped,
        late,
        throttled,
        cpuMs: ownCpuMs,
      },
    };
  }
}
