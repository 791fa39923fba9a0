import { estimateKernelMs, formatCount, isEstimate } from '../../model/format';
import type { CgroupRecord, TickRecord } from '../../model/records';
import { sumOf } from '../../model/sum';
import type { Curves } from '../../model/timeline';
import type { Activity, ProcessNode, Tree } from '../../model/tree';
import type { Summary } from '../../model/types';
import { briefChildrenOf, isWorthShowing, UNATTRIBUTED, unattributedRest } from '../../model/unattributed';
import type { BriefUse, Observer } from '../stream';

const MOST_ROLES = 7;
const MOST_QUOTAS = 3;
/** CPU time moves in ticks, which shorter frames would show. */
const SHORTEST_FRAME_MS = 100;
const MOST_FRAMES = 1_000_000;
const MOST_POINTS = 12_000;
/** The split into user and kernel time is read less often than the total, so its share is taken over more frames. */
const SPLIT_FRAMES = 2;

/** Of each stretch, the frames with its lowest and its highest value, in the order in which they came. */
function thin(values: Float64Array, stretch: number): number[] {
  if (stretch === 1) return Array.from(values.keys());
  const frames: number[] = [];
  for (let start = 0; start < values.length; start += stretch) {
    let [low, high] = [start, start];
    for (let i = start; i < Math.min(start + stretch, values.length); i++) {
      if ((values[i] ?? 0) < (values[low] ?? 0)) low = i;
      if ((values[i] ?? 0) > (values[high] ?? 0)) high = i;
    }
    frames.push(Math.min(low, high), Math.max(low, high));
  }
  return frames;
}

const pick = (values: Float64Array, frames: number[]): number[] => frames.map((frame) => values[frame] ?? 0);
const orNull = (value: number): number | null => (Number.isNaN(value) ? null : value);

interface Line {
  kind: 'role' | 'briefChildren' | 'rest' | 'others';
  role: string;
  cpuMs: number;
  estimatedMs?: number;
}

function busiestLines(summary: Summary): Line[] {
  const restMs = unattributedRest(summary, summary.briefChildren).cpuMs;
  const lines: Line[] = [
    ...summary.roles.map(({ name, cpuMs, estimatedMs }): Line => ({ kind: 'role', role: name, cpuMs, estimatedMs })),
    ...summary.briefChildren.map(({ parentRole, cpuMs }): Line => ({ kind: 'briefChildren', role: parentRole, cpuMs })),
    { kind: 'rest', role: UNATTRIBUTED, cpuMs: isWorthShowing(restMs, summary) ? restMs : 0 },
  ];
  const busy = lines.filter(({ cpuMs }) => cpuMs > 0).sort((a, b) => b.cpuMs - a.cpuMs);
  const others = busy.splice(MOST_ROLES);
  if (others.length === 0) return busy;
  const [cpuMs, estimatedMs] = [sumOf(others, (line) => line.cpuMs), sumOf(others, (line) => line.estimatedMs ?? 0)];
  return [...busy, { kind: 'others', role: `other (${formatCount(others.length)})`, cpuMs, estimatedMs }];
}

/** The names under which the Summary has what a record tells of. */
interface FinalNames {
  ofProcess(process: ProcessNode): string;
  ofRole(role: string): string;
}

/** Draws the curves of a capture whose length and final roles are already known. */
export class CurveBuilder implements Observer {
  readonly #tree: Tree;
  readonly #frameMs: number;
  readonly #frames: number;
  readonly #complete: boolean;
  readonly #names: FinalNames;
  readonly #lines: (Line & { series: Float64Array })[];
  readonly #series: Record<'cpu' | 'user' | 'kernel' | 'processes' | 'rss', Float64Array>;
  #last: Pick<TickRecord, 'timeMs' | 'userMs' | 'kernelMs' | 'unattributedMs'> = {
    timeMs: 0,
    userMs: 0,
    kernelMs: 0,
    unattributedMs: 0,
  };
  #gauges = { processes: 0, rss: 0 };
  /** What brief children used in this sample. */
  #briefMs = 0;
  /** The most that were alive since the last sample, counted as the Summary counts its peak. */
  #mostAlive = 0;
  readonly #peakAlive: number;
  readonly #quotas = new Map<string, Float64Array>();

  constructor(tree: Tree, summary: Summary, names: FinalNames) {
    const { durationMs, sampling, processes } = summary;
    const frames = Math.floor(durationMs / Math.max(SHORTEST_FRAME_MS, sampling.intervalMs));
    this.#frames = Math.max(1, Math.min(frames, MOST_FRAMES));
    this.#frameMs = durationMs / this.#frames || 1;
    this.#tree = tree;
    this.#complete = processes.complete;
    this.#peakAlive = processes.peak;
    this.#names = names;
    const blank = (): Float64Array => new Float64Array(this.#frames);
    this.#lines = busiestLines(summary).map((line) => ({ ...line, series: blank() }));
    this.#series = { cpu: blank(), user: blank(), kernel: blank(), processes: blank(), rss: blank() };
  }

  spawn(): void {
    this.#mostAlive = Math.min(this.#peakAlive, Math.max(this.#mostAlive, this.#tree.processes.size));
  }

  cgroup({ path, quotaCores }: CgroupRecord): void {
    if (quotaCores !== null && !this.#quotas.has(path) && this.#quotas.size < MOST_QUOTAS)
      this.#quotas.set(path, new Float64Array(this.#frames).fill(NaN));
    const [series, now] = [this.#quotas.get(path), this.#frameAt(this.#tree.timeMs)];
    const percent = quotaCores === null ? NaN : 100 * quotaCores;
    if (series && !Object.is(series[now], percent)) series.fill(percent, now);
  }

  ran({ process, cpuMs, sinceMs }: Activity, timeMs: number): void {
    this.#spread(this.#series.cpu, cpuMs, sinceMs, timeMs);
    this.#draw('role', this.#names.ofProcess(process), cpuMs, sinceMs, timeMs);
  }

  briefChildren({ parentRole, cpuMs, sinceMs }: BriefUse, timeMs: number): void {
    this.#draw('briefChildren', this.#names.ofRole(parentRole), cpuMs, sinceMs, timeMs);
    this.#briefMs += cpuMs;
  }

  tick(tick: TickRecord): void {
    const { cpu, user, kernel, processes, rss } = this.#series;
    const [last, { timeMs }] = [this.#last, tick];
    const [unownedMs, sinceMs] = [tick.unattributedMs - last.unattributedMs, tick.unattributedSinceMs ?? last.timeMs];
    this.#spread(cpu, unownedMs, sinceMs, timeMs);
    this.#draw('rest', UNATTRIBUTED, unownedMs - this.#briefMs, sinceMs, timeMs);
    this.#briefMs = 0;
    this.#spread(user, tick.userMs - last.userMs, last.timeMs, timeMs);
    this.#spread(kernel, tick.kernelMs - last.kernelMs, last.timeMs, timeMs);

    const now = this.#frameAt(timeMs);
    const before = this.#gauges;
    this.#gauges = { processes: this.#tree.processes.size, rss: this.#tree.rssBytes };
    for (let frame = Math.min(this.#frameAt(last.timeMs) + 1, now); frame <= now; frame++) {
      const gauges = frame === now ? this.#gauges : before;
      processes[frame] = Math.max(processes[frame] ?? 0, gauges.processes);
      rss[frame] = Math.max(rss[frame] ?? 0, gauges.rss);
    }
    processes[now] = Math.max(processes[now] ?? 0, this.#mostAlive);
    this.#mostAlive = 0;
    this.#last = tick;
  }

  finish(): Curves {
    const { cpu, user, kernel, processes, rss } = this.#series;
    const around = (series: Float64Array, frame: number): number =>
      series.subarray(Math.max(0, frame - SPLIT_FRAMES + 1), frame + SPLIT_FRAMES + 1).reduce((sum, ms) => sum + ms, 0);
    const inKernel = cpu.map((ms, frame) => {
      if (ms === 0) return 0;
      const near = { cpuMs: around(cpu, frame), userMs: around(user, frame), kernelMs: around(kernel, frame) };
      return (ms * (estimateKernelMs(near) ?? NaN)) / near.cpuMs;
    });

    const stretch = this.#frames <= MOST_POINTS ? 1 : Math.ceil((2 * this.#frames) / MOST_POINTS);
    // The CPU curves keep the same frames, so that their parts still add up.
    const frames = thin(cpu, stretch);
    const percent = (series: Float64Array): number[] =>
      pick(series, frames).map((ms) => Math.round((1000 * ms) / this.#frameMs) / 10);
    const cpuPercent = percent(cpu);
    const pointMs = (this.#frames * this.#frameMs) / cpuPercent.length;
    return {
      timesMs: cpuPercent.map((_, point) => Math.round((point + 0.5) * pointMs)),
      frameMs: this.#frameMs,
      cpuPercent,
      kernelPercent: percent(inKernel).map(orNull),
      processes: pick(processes, thin(processes, stretch)),
      rssBytes: pick(rss, thin(rss, stretch)),
      complete: this.#complete,
      roles: this.#lines.map(({ kind, role, cpuMs, estimatedMs = 0, series }) => ({
        name: kind === 'briefChildren' ? briefChildrenOf(role) : role,
        estimated: isEstimate(estimatedMs, cpuMs),
        cpuPercent: percent(series),
      })),
      quotas: Array.from(this.#quotas, ([path, series]) => ({ path, cpuPercent: pick(series, frames).map(orNull) })),
    };
  }

  #draw(kind: Line['kind'], role: string, amount: number, fromMs: number, toMs: number): void {
    const line = this.#lines.find((each) => each.kind === 'others' || (each.kind === kind && each.role === role));
    if (line) this.#spread(line.series, amount, fromMs, toMs);
  }

  #frameAt(timeMs: number): number {
    return Math.max(0, Math.min(this.#frames - 1, Math.floor(timeMs / this.#frameMs)));
  }

  #spread(series: Float64Array, amount: number, fromMs: number, toMs: number): void {
    if (amount <= 0) return;
    const last = this.#frameAt(toMs);
    let left = amount;
    for (let frame = this.#frameAt(fromMs); frame < last; frame++) {
      const part = (amount * ((frame + 1) * this.#frameMs - Math.max(fromMs, frame * this.#frameMs))) / (toMs - fromMs);
      series[frame] = (series[frame] ?? 0) + part;
      left -= part;
    }
    series[last] = (series[last] ?? 0) + left;
  }
}
