import type { TickRecord } from '../model/records';
import type { Activity, ProcessNode } from '../model/tree';
import type { CpuTime, ProcessCounters, Role } from '../model/types';
import { RolePeaks } from './peaks';
import { RoleAliases } from './role-aliases';
import { roundMs } from './rounding';
import { Series } from './series';
import type { Observer } from './stream';

const MOST_ROLES = 1000;
const OVERFLOW_ROLE = '(other)';

interface Totals extends CpuTime {
  total: number;
  timeline: Series;
}

/** Sums processes by role. A process's CPU time stays with the process until it ends, as exec can change its role. */
export class RoleTable implements Observer {
  readonly #names = new Set<string>();
  readonly #ended = new Map<string, Totals>();
  readonly #timelines = new Map<ProcessNode, Series>();
  readonly #aliases = new RoleAliases();
  readonly #peaks = new RolePeaks((process) => this.#nameOf(process), this.#aliases);
  #ending: ProcessNode[] = [];

  spawn(process: ProcessNode): void {
    this.#peaks.note(process);
    this.#aliases.note(process);
  }

  exec(process: ProcessNode): void {
    this.spawn(process);
  }

  process(process: ProcessNode, before: ProcessCounters): void {
    const { rssBytes, pssBytes } = process.counters;
    if (rssBytes !== before.rssBytes || pssBytes !== before.pssBytes) this.#peaks.note(process);
  }

  exit(process: ProcessNode): void {
    this.#peaks.note(process);
    this.#ending.push(process);
  }

  ran({ process, cpuMs, sinceMs }: Activity, timeMs: number): void {
    let timeline = this.#timelines.get(process);
    if (!timeline) this.#timelines.set(process, (timeline = new Series()));
    timeline.add(cpuMs, sinceMs, timeMs);
  }

  tick({ timeMs }: TickRecord): void {
    this.#peaks.tick(timeMs);
    if (this.#ending.length === 0) return;
    for (const process of this.#ending) {
      this.#addProcess(this.#ended, this.#nameOf(process), process);
      this.#timelines.delete(process);
    }
    this.#ending = [];
  }

  /** The name under which a role appears in the Summary. */
  finalName(role: string): string {
    return this.#aliases.resolve(role);
  }

  roles(alive: Iterable<ProcessNode>, durationMs: number): Role[] {
    const all = new Map<string, Totals>();
    for (const [name, totals] of this.#ended) add(all, this.finalName(name), totals.total, totals, totals.timeline);
    for (const process of alive) this.#addProcess(all, this.finalName(this.#nameOf(process)), process);

    const peaks = this.#peaks.peaks();
    const roles = Array.from(all, ([name, totals]): Role => {
      const peak = peaks.get(name);
      return {
        name,
        total: totals.total,
        peak: Math.min(peak?.count ?? 1, totals.total),
        cpuMs: roundMs(totals.cpuMs),
        userMs: roundMs(totals.userMs),
        kernelMs: roundMs(totals.kernelMs),
        peakRssBytes: peak?.rssBytes || null,
        peakPssBytes: peak?.pssBytes || null,
        timeline: totals.timeline.values(durationMs).map(roundMs),
      };
    });
    return roles.sort((a, b) => b.cpuMs - a.cpuMs || b.total - a.total || (a.name < b.name ? -1 : 1));
  }

  #addProcess(table: Map<string, Totals>, name: string, process: ProcessNode): void {
    add(table, name, 1, process.counters, this.#timelines.get(process));
  }

  #nameOf({ role }: ProcessNode): string {
    if (this.#names.size < MOST_ROLES) this.#names.add(role);
    return this.#names.has(role) ? role : OVERFLOW_ROLE;
  }
}

function add(table: Map<string, Totals>, name: string, count: number, cpu: CpuTime, timeline?: Series): void {
  let totals = table.get(name);
  if (!totals) table.set(name, (totals = { total: 0, cpuMs: 0, userMs: 0, kernelMs: 0, timeline: new Series() }));
  totals.total += count;
  totals.cpuMs += cpu.cpuMs;
  totals.userMs += cpu.userMs;
  totals.kernelMs += cpu.kernelMs;
  if (timeline) totals.timeline.merge(timeline);
}
