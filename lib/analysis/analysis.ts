import { describeProcess } from '../model/counters';
import type { CaptureRecord, ExecRecord, SpawnRecord, StartRecord, TickRecord } from '../model/records';
import { identityOf, Tree } from '../model/tree';
import type { ExitEvent, ExitStatus, Finding, ProcessEvent, ProcessInfo, Sample, Summary } from '../model/types';
import { BusiestThreads } from './busiest-threads';
import { Findings } from './findings/findings';
import { explainGap, hidesProcesses, isVirtualMachine } from './gaps';
import { CpuRate } from './rate';
import { RoleTable } from './role-table';
import { roundMs } from './rounding';
import { Series, stepFor } from './series';

export interface AnalysisEvents {
  sample: Sample;
  spawn: ProcessEvent;
  exec: ProcessEvent;
  exit: ExitEvent;
  finding: Finding;
}

export interface EventSink {
  /** An event that nobody wants is not built. */
  wants(name: keyof AnalysisEvents): boolean;
  put<Name extends keyof AnalysisEvents>(name: Name, event: AnalysisEvents[Name]): void;
}

const MOST_GAPS = 50;

const NO_TICK: TickRecord = {
  type: 'tick',
  timeMs: 0,
  cpuMs: 0,
  userMs: 0,
  kernelMs: 0,
  unattributedMs: 0,
  unattributedSinceMs: null,
  dropped: 0,
  late: 0,
  throttled: 0,
  ownCpuMs: 0,
};

/** Turns a stream of records into events and a Summary. Its memory follows the live tree, not the capture's length. */
export class Analysis {
  readonly tree = new Tree();
  readonly #sink: EventSink;
  readonly #roles = new RoleTable();
  readonly #threads = new BusiestThreads();
  readonly #timeline = new Series();
  readonly #gaps = new Map<string, string | undefined>();
  readonly #findings = new Findings(this.tree, (finding) => {
    if (this.#sink.wants('finding')) this.#sink.put('finding', finding);
  });
  #start: StartRecord;
  #rate: CpuRate;
  #tick = NO_TICK;
  #status: ExitStatus = { exitCode: null, exitSignal: null };
  #samples = 0;
  #totalProcesses = 0;
  #peakProcesses = 0;
  #peakRssBytes = 0;
  #peakPssBytes: number | null = null;

  /** `start` stands in until the stream brings its own. */
  constructor(start: StartRecord, sink: EventSink) {
    this.#start = start;
    this.#rate = new CpuRate(start);
    this.#sink = sink;
  }

  apply(record: CaptureRecord): void {
    const { tree } = this;
    switch (record.type) {
      case 'tick':
        this.#applyTick(record);
        break;
      case 'process': {
        const process = tree.process(record.id);
        const { rssBytes, pssBytes } = process.counters;
        tree.apply(record);
        if (rssBytes !== record.counters.rssBytes || pssBytes !== record.counters.pssBytes) this.#roles.note(process);
        return;
      }
      case 'spawn':
      case 'exec':
        this.#applyProgram(record);
        return;
      case 'exit':
        this.#applyExit(record);
        return;
      case 'threadExit':
        this.#threads.end(tree.thread(record.id));
        break;
      case 'start':
        this.#start = record;
        this.#rate = new CpuRate(record);
        break;
      case 'gap':
        if (this.#gaps.size < MOST_GAPS) this.#gaps.set(record.reason, record.detail);
        break;
      case 'end':
        this.#status = { exitCode: record.exitCode, exitSignal: record.exitSignal };
        if (this.#commandEnded()) this.#findings.noteCommandEnd();
        break;
    }
    tree.apply(record);
  }

  #applyProgram(record: SpawnRecord | ExecRecord): void {
    this.tree.apply(record);
    const { type, id, name, timeMs } = record;
    const process = this.tree.process(id);
    if (type === 'spawn') {
      this.#totalProcesses++;
      this.#peakProcesses = Math.max(this.#peakProcesses, this.tree.processes.size);
      this.#findings.noteSpawn(process);
      if (isVirtualMachine(name)) this.#gaps.set('wsl-vm', undefined);
    }
    this.#roles.note(process);
    if (this.#sink.wants(type)) this.#sink.put(type, Object.assign(identityOf(process), { timeMs }));
  }

  #commandEnded(): boolean {
    return this.#start.command !== null && (this.#status.exitCode !== null || this.#status.exitSignal !== null);
  }

  #applyExit(record: Extract<CaptureRecord, { type: 'exit' }>): void {
    const process = this.tree.process(record.id);
    for (const thread of process.threads) this.#threads.end(thread);
    this.tree.apply(record);
    this.#roles.note(process);
    if (!this.#sink.wants('exit')) return;
    const { timeMs, exitCode, exitSignal } = record;
    const { cpuMs, userMs, kernelMs } = process.counters;
    const { peakRssBytes } = process;
    const figures = { timeMs, cpuMs, userMs, kernelMs, peakRssBytes, exitCode, exitSignal };
    // Adding fields after a spread takes V8's slow path, which shows in a storm of processes.
    this.#sink.put('exit', Object.assign(identityOf(process), figures));
  }

  #applyTick(tick: TickRecord): void {
    const { tree } = this;
    const { timeMs } = tick;
    let ownedMs = 0;
    const active: ProcessInfo[] | null = this.#sink.wants('sample') ? [] : null;
    for (const activity of tree.activity) {
      this.#spread(activity.cpuMs, activity.sinceMs, timeMs);
      this.#roles.noteActivity(activity, timeMs);
      this.#findings.noteActivity(activity, timeMs);
      active?.push(describeProcess(activity.process, activity.threads));
      ownedMs += activity.cpuMs;
    }
    const unownedMs = tick.cpuMs - this.#tick.cpuMs - ownedMs;
    if (tick.unattributedMs > this.#tick.unattributedMs) {
      this.#spread(unownedMs, tick.unattributedSinceMs ?? this.#tick.timeMs, timeMs);
    }
    const cpuPercent = this.#rate.add(timeMs, tick.cpuMs);
    this.#roles.tick(timeMs);
    this.#peakRssBytes = Math.max(this.#peakRssBytes, tree.rssBytes);
    if (tree.pssBytes !== null) this.#peakPssBytes = Math.max(this.#peakPssBytes ?? 0, tree.pssBytes);
    this.#findings.tick(this.#start, timeMs);
    this.#samples++;
    this.#tick = tick;

    if (!active) return;
    this.#sink.put('sample', {
      timeMs,
      cpuMs: tick.cpuMs,
      userMs: tick.userMs,
      kernelMs: tick.kernelMs,
      unattributedMs: tick.unattributedMs,
      cpuPercent,
      processCount: tree.processes.size,
      threadCount: tree.threadCount,
      rssBytes: tree.rssBytes,
      pssBytes: tree.pssBytes,
      active,
    });
  }

  #spread(cpuMs: number, sinceMs: number, timeMs: number): void {
    this.#rate.backdate(cpuMs, sinceMs, timeMs);
    this.#timeline.add(cpuMs, sinceMs, timeMs);
  }

  /** The name under which a role appears in the Summary. */
  finalName(role: string): string {
    return this.#roles.finalName(role);
  }

  summary(): Summary {
    const { startedAt, platform, sources, command, intervalMs } = this.#start;
    const { timeMs, cpuMs, userMs, kernelMs, unattributedMs, dropped, late, throttled, ownCpuMs } = this.#tick;
    return {
      startedAt,
      ...structuredClone({ platform, sources, command, missing: this.tree.missing }),
      durationMs: timeMs,
      ...this.#status,
      cpuMs,
      userMs,
      kernelMs,
      unattributedMs,
      peakRssBytes: this.#peakRssBytes,
      peakPssBytes: this.#peakPssBytes,
      processes: {
        total: this.#totalProcesses,
        peak: this.#peakProcesses,
        complete: sources.includes('processEvents') && ![...this.#gaps.keys()].some(hidesProcesses),
      },
      gaps: Array.from(this.#gaps, ([reason, detail]) => explainGap(reason, detail)),
      leftRunning: this.#commandEnded() ? Array.from(this.tree.processes.values(), identityOf) : [],
      findings: this.#findings.list(),
      roles: this.#roles.roles(this.tree.processes.values(), timeMs),
      threads: this.#threads.list(this.tree.threads.values(), timeMs, (process) => this.#roles.finalName(process.role)),
      timeline: { stepMs: stepFor(timeMs), cpuMs: this.#timeline.values(timeMs).map(roundMs) },
      sampling: { intervalMs, samples: this.#samples, dropped, late, throttled, cpuMs: ownCpuMs },
    };
  }
}
