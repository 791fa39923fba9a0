import type { PeakRecord, StartRecord, TickRecord } from '../model/records';
import type { Activity, Tree } from '../model/tree';
import { CpuRate } from './rate';
import { Series } from './series';
import type { CaptureState, Observer } from './stream';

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
  partial: 0,
};

/** The figures of the whole tree. */
export class Totals implements Observer {
  readonly timeline = new Series();
  lastTick = NO_TICK;
  cpuPercent: number | null = null;
  samples = 0;
  processes = 0;
  peakProcesses = 0;
  peakRssBytes = 0;
  peakPssBytes: number | null = null;
  readonly #tree: Tree;
  #rate: CpuRate;
  /** What processes used in this sample. */
  #ownedMs = 0;
  #countIsFrozen = false;

  constructor({ tree, start }: CaptureState) {
    this.#tree = tree;
    this.#rate = new CpuRate(start);
  }

  start(record: StartRecord): void {
    this.#rate = new CpuRate(record);
  }

  spawn(): void {
    this.processes++;
    if (this.#countIsFrozen) this.peakProcesses ||= 1;
    else this.peakProcesses = Math.max(this.peakProcesses, this.#tree.processes.size);
  }

  freezePeakCount(): void {
    this.#countIsFrozen = true;
  }

  /** The marks of two processes need not be of one moment, so they are never added. */
  peak({ rssBytes }: PeakRecord): void {
    this.peakRssBytes = Math.max(this.peakRssBytes, rssBytes);
  }

  ran({ cpuMs, sinceMs }: Activity, timeMs: number): void {
    this.#spread(cpuMs, sinceMs, timeMs);
    this.#ownedMs += cpuMs;
  }

  tick(tick: TickRecord): void {
    const { timeMs } = tick;
    const last = this.lastTick;
    if (tick.unattributedMs > last.unattributedMs) {
      this.#spread(tick.cpuMs - last.cpuMs - this.#ownedMs, tick.unattributedSinceMs ?? last.timeMs, timeMs);
    }
    this.#ownedMs = 0;
    if (!tick.partial) this.cpuPercent = this.#rate.add(timeMs, tick.cpuMs);
    const { rssBytes, pssBytes } = this.#tree;
    this.peakRssBytes = Math.max(this.peakRssBytes, rssBytes);
    if (pssBytes !== null) this.peakPssBytes = Math.max(this.peakPssBytes ?? 0, pssBytes);
    this.samples++;
    this.lastTick = tick;
  }

  #spread(cpuMs: number, sinceMs: number, timeMs: number): void {
    this.#rate.backdate(cpuMs, sinceMs, timeMs);
    this.timeline.add(cpuMs, sinceMs, timeMs);
  }
}
