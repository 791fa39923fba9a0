import type { ExitRecord, StartRecord, TickRecord } from '../../model/records';
import type { Activity, ProcessNode, ThreadNode } from '../../model/tree';
import type { Summary } from '../../model/types';
import { briefChildrenOf } from '../../model/unattributed';
import { isRunning } from '../findings/evidence/effort';
import type { OthersUse } from '../others';
import type { BriefUse, CaptureState, Observer } from '../stream';
import { Runs } from './runs';
import { MOST_WAITING_CORES, Slice } from './slice';
import { type Wait, Waits } from './waits';

const SLICE_MS = 100;
/** The time of brief children and of light processes is found up to a second or two after they used it. */
const OPEN_MS = 3000;
/** Of the busiest process's time. A shell that only waits has no say in which cores its pinned child may use. */
const LEAST_SAY = 0.25;
/** Of a core. The states of a process that uses less are read seldom. */
const LEAST_FRESH_SHARE = 0.1;

/** Divides a command's wall time. Its cost follows who ran, and it does nothing for a tree that we did not launch. */
export class Stretches implements Observer {
  readonly #capture: CaptureState;
  readonly #runs = new Runs();
  readonly #waits = new Waits();
  readonly #queuedMs = new WeakMap<ThreadNode, number>();
  readonly #endMs = new WeakMap<ProcessNode, number>();
  /** Those that late readings can still add to. The last is being filled. */
  readonly #slices: Slice[];
  #slice = new Slice(0);
  #wasRunning = new Set<ProcessNode>();
  #unattributedMs = 0;
  #waitsChanged = false;
  #wait: Wait | undefined;

  constructor(capture: CaptureState) {
    this.#capture = capture;
    this.#slices = [this.#slice];
  }

  appliesTo({ command }: StartRecord): boolean {
    return command !== null;
  }

  spawn(process: ProcessNode): void {
    this.#waits.note(process);
    this.#waitsChanged = true;
  }

  exit(process: ProcessNode, { timeMs }: ExitRecord): void {
    if (process.activity) this.#endMs.set(process, timeMs);
    this.spawn(process);
  }

  threadInfo(): void {
    this.#waitsChanged = true;
  }

  process(): void {
    this.#waitsChanged = true;
  }

  ran({ process, cpuMs, sinceMs, threads }: Activity, timeMs: number): void {
    const { role, startMs, counters } = process;
    const endMs = counters.state === 'exited' ? (this.#endMs.get(process) ?? timeMs) : timeMs;
    this.#spread(Math.max(sinceMs, startMs), timeMs, (slice, share, fromMs, untilMs) => {
      const toMs = Math.max(fromMs, Math.min(untilMs, endMs));
      const use = slice.uses.get(process);
      slice.cpuMs += share * cpuMs;
      if (!use) return void slice.uses.set(process, { role, cpuMs: share * cpuMs, fromMs, toMs });
      use.role = role;
      use.cpuMs += share * cpuMs;
      use.toMs = toMs;
    });
    for (let i = 0; i < threads.length; i++) {
      const thread = threads[i] as ThreadNode;
      const totalMs = thread.counters.runQueueMs ?? 0;
      const queuedMs = totalMs - (this.#queuedMs.get(thread) ?? 0);
      if (queuedMs <= 0) continue;
      this.#queuedMs.set(thread, totalMs);
      // A wait is counted when it ends.
      this.#spread(Math.min(thread.sinceMs, timeMs - queuedMs), timeMs, (slice, share) => {
        slice.queuedMs += share * queuedMs;
      });
    }
  }

  briefChildren({ parentRole, cpuMs, sinceMs }: BriefUse, timeMs: number): void {
    const name = briefChildrenOf(parentRole);
    this.#unattributedMs += cpuMs;
    this.#spread(sinceMs, timeMs, (slice, share) => {
      slice.cpuMs += share * cpuMs;
      slice.briefMs.set(name, (slice.briefMs.get(name) ?? 0) + share * cpuMs);
    });
  }

  noteOthers({ fromMs, cores }: OthersUse): void {
    for (const slice of this.#slices)
      if (slice.toMs > fromMs || slice === this.#slice) slice.othersCores = Math.max(slice.othersCores ?? 0, cores);
  }

  tick({ timeMs, unattributedMs, unattributedSinceMs, partial }: TickRecord): void {
    const slice = this.#slice;
    const restMs = unattributedMs - this.#unattributedMs;
    this.#unattributedMs = unattributedMs;
    if (restMs > 0)
      this.#spread(unattributedSinceMs ?? slice.toMs, timeMs, (to, share) => (to.cpuMs += share * restMs));
    slice.toMs = timeMs;
    if (!partial && slice.spanMs >= SLICE_MS) this.#endSlice();
  }

  fields(finalName: (role: string) => string): Pick<Summary, 'usableCores' | 'stretches' | 'stretchTotals'> {
    const { command, platform } = this.#capture.start;
    if (!command) return { usableCores: null, stretches: [], stretchTotals: null };
    const last: Slice = Object.assign(new Slice(0), this.#slice, this.#limitsOf(this.#slice));
    const { cores, totals, list } = this.#runs.finish([...this.#slices.slice(0, -1), last], platform.cpus);
    const renamed = <Who extends { role: string }>(who: Who): Who => ({ ...who, role: finalName(who.role) });
    return {
      usableCores: cores,
      stretches: list.map((stretch) => ({
        ...stretch,
        running: stretch.running.map(renamed),
        waiting: stretch.waiting && renamed(stretch.waiting),
      })),
      stretchTotals: totals,
    };
  }

  /** What is older than the open slices goes to them too, so that no time is lost. */
  #spread(
    sinceMs: number,
    nowMs: number,
    add: (slice: Slice, share: number, fromMs: number, toMs: number) => void,
  ): void {
    const slices = this.#slices;
    const startMs = Math.max(sinceMs, (slices[0] as Slice).fromMs);
    if (startMs >= this.#slice.fromMs || startMs >= nowMs) return add(this.#slice, 1, Math.min(startMs, nowMs), nowMs);
    for (let i = slices.length - 1, toMs = nowMs; toMs > startMs; i--) {
      const slice = slices[i] as Slice;
      const fromMs = Math.max(startMs, slice.fromMs);
      add(slice, (toMs - fromMs) / (nowMs - startMs), fromMs, toMs);
      toMs = fromMs;
    }
  }

  /** Those of the processes that did its work, or else those of the slice before. */
  #limitsOf({ uses, affinity, quota }: Slice): Pick<Slice, 'affinity' | 'quota'> {
    const { tree, start } = this.#capture;
    let mostMs = 0;
    for (const { cpuMs } of uses.values()) mostMs = Math.max(mostMs, cpuMs);
    const found = { affinity: 0, quota: 0 };
    for (const [{ affinity, cgroupId }, { cpuMs }] of uses) {
      if (cpuMs < LEAST_SAY * mostMs) continue;
      found.affinity = Math.max(found.affinity, affinity ?? 0);
      found.quota = Math.max(found.quota, tree.cgroups.get(cgroupId ?? -1)?.quotaCores ?? Infinity);
    }
    return { affinity: found.affinity || affinity || Math.max(1, start.platform.cpus), quota: found.quota || quota };
  }

  #endSlice(): void {
    const slice = this.#slice;
    const limits = this.#limitsOf(slice);
    Object.assign(slice, limits);
    for (const process of slice.uses.keys()) this.#waits.note(process);
    if (!this.#capture.start.sources.includes('schedstat')) this.#inferQueueing(slice);
    if (slice.cpuMs < MOST_WAITING_CORES * slice.spanMs) {
      if (this.#waitsChanged) this.#wait = this.#waits.find();
      this.#waitsChanged = false;
      slice.wait = this.#wait;
    }
    this.#slices.push((this.#slice = Object.assign(new Slice(slice.toMs), limits)));
    while (slice.toMs - (this.#slices[0] as Slice).toMs > OPEN_MS)
      this.#runs.add(this.#slices.shift() as Slice, this.#capture.start.platform.cpus);
  }

  /** Where that time is not counted, one that was ready to run at both ends of a slice waited for the rest of it. */
  #inferQueueing(slice: Slice): void {
    const running = [...slice.uses].filter(
      ([process, { cpuMs }]) => cpuMs >= LEAST_FRESH_SHARE * slice.spanMs && isRunning(process),
    );
    for (const [process, { cpuMs }] of running)
      if (this.#wasRunning.has(process)) slice.queuedMs += Math.max(0, slice.spanMs - cpuMs);
    this.#wasRunning = new Set(running.map(([process]) => process));
  }
}
