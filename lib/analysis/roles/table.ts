import type { ExitRecord, TickRecord } from '../../model/records';
import type { Activity, ProcessNode } from '../../model/tree';
import type { BriefChildren, CpuTime, ProcessCounters, Role } from '../../model/types';
import { isUnknown } from '../findings/evidence/statuses';
import { roundMs } from '../rounding';
import { Series } from '../series';
import type { BriefUse, Observer } from '../stream';
import { RoleAliases } from './aliases';
import { RolePeaks } from './peaks';

const MOST_ROLES = 1000;
const OVERFLOW_ROLE = '(other)';

interface Totals extends CpuTime {
  total: number;
  estimatedMs: number;
  /** Of any one process. */
  peakRssBytes: number;
  failed: number;
  unknownExits: number;
  readBytes: number | null;
  writeBytes: number | null;
  timeline: Series;
}

/** Sums processes by role. A process's CPU time stays with the process until it ends, as exec can change its role. */
export class RoleTable implements Observer {
  readonly #names = new Set<string>();
  readonly #ended = new Map<string, Totals>();
  readonly #brief = new Map<string, Totals>();
  readonly #timelines = new Map<ProcessNode, Series>();
  readonly #aliases = new RoleAliases();
  readonly #peaks = new RolePeaks(({ role }) => this.#nameOf(role), this.#aliases);
  #ending: [ProcessNode, ExitRecord][] = [];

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

  exit(process: ProcessNode, end: ExitRecord): void {
    this.#peaks.note(process);
    this.#ending.push([process, end]);
  }

  ran({ process, cpuMs, sinceMs }: Activity, timeMs: number): void {
    let timeline = this.#timelines.get(process);
    if (!timeline) this.#timelines.set(process, (timeline = new Series()));
    timeline.add(cpuMs, sinceMs, timeMs);
  }

  briefChildren(use: BriefUse, timeMs: number): void {
    add(this.#brief, this.#nameOf(use.parentRole), use).timeline.add(use.cpuMs, use.sinceMs, timeMs);
  }

  tick({ timeMs }: TickRecord): void {
    this.#peaks.tick(timeMs);
    if (this.#ending.length === 0) return;
    for (const [process, end] of this.#ending) {
      this.#addProcess(this.#ended, this.#nameOf(process.role), process, end);
      this.#timelines.delete(process);
    }
    this.#ending = [];
  }

  freezePeakCounts(): void {
    this.#peaks.freezeCounts();
  }

  /** The name under which a role appears in the Summary. */
  finalName(role: string): string {
    return this.#aliases.resolve(role);
  }

  roles(alive: Iterable<ProcessNode>, durationMs: number, sawEveryProcess: boolean): Role[] {
    const all = this.#underFinalNames(this.#ended);
    for (const process of alive) this.#addProcess(all, this.finalName(this.#nameOf(process.role)), process);

    const peaks = this.#peaks.peaks();
    const roles = Array.from(all, ([name, totals]): Role => {
      const peak = peaks.get(name);
      return {
        name,
        total: totals.total,
        peak: Math.min(peak?.count || 1, totals.total),
        ...roundTimes(totals),
        estimatedMs: roundMs(totals.estimatedMs),
        peakRssBytes: Math.max(peak?.rssBytes ?? 0, totals.peakRssBytes) || null,
        peakPssBytes: peak?.pssBytes || null,
        failed: totals.failed || (sawEveryProcess && totals.unknownExits === 0 ? 0 : null),
        unknownExits: totals.unknownExits,
        readBytes: totals.readBytes,
        writeBytes: totals.writeBytes,
        timeline: totals.timeline.values(durationMs).map(roundMs),
      };
    });
    return roles.sort((a, b) => b.cpuMs - a.cpuMs || b.total - a.total || (a.name < b.name ? -1 : 1));
  }

  briefChildrenByRole(durationMs: number): BriefChildren[] {
    const rows = Array.from(this.#underFinalNames(this.#brief), ([parentRole, totals]) => ({
      parentRole,
      ...roundTimes(totals),
      timeline: totals.timeline.values(durationMs).map(roundMs),
    }));
    return rows.sort((a, b) => b.cpuMs - a.cpuMs || (a.parentRole < b.parentRole ? -1 : 1));
  }

  #underFinalNames(table: Map<string, Totals>): Map<string, Totals> {
    const joined = new Map<string, Totals>();
    for (const [name, totals] of table) add(joined, this.finalName(name), totals);
    return joined;
  }

  #addProcess(table: Map<string, Totals>, name: string, process: ProcessNode, end?: ExitRecord): void {
    const { cpuMs, userMs, kernelMs, estimatedMs, readBytes, writeBytes } = process.counters;
    const peakRssBytes = process.peakRssBytes ?? 0;
    const timeline = this.#timelines.get(process);
    const totals = add(table, name, {
      total: 1,
      cpuMs,
      userMs,
      kernelMs,
      estimatedMs,
      peakRssBytes,
      readBytes,
      writeBytes,
      timeline,
    });
    if (end && isUnknown(end)) totals.unknownExits++;
    // That is how a pipeline ends.
    else if (end && end.exitCode !== 0 && end.exitSignal !== 'SIGPIPE') totals.failed++;
  }

  #nameOf(role: string): string {
    if (this.#names.size < MOST_ROLES) this.#names.add(role);
    return this.#names.has(role) ? role : OVERFLOW_ROLE;
  }
}

function add(table: Map<string, Totals>, name: string, part: CpuTime & Partial<Totals>): Totals {
  let totals = table.get(name);
  if (!totals) {
    totals = {
      total: 0,
      cpuMs: 0,
      userMs: 0,
      kernelMs: 0,
      estimatedMs: 0,
      peakRssBytes: 0,
      failed: 0,
      unknownExits: 0,
      readBytes: null,
      writeBytes: null,
      timeline: new Series(),
    };
    table.set(name, totals);
  }
  totals.total += part.total ?? 0;
  totals.cpuMs += part.cpuMs;
  totals.userMs += part.userMs;
  totals.kernelMs += part.kernelMs;
  totals.estimatedMs += part.estimatedMs ?? 0;
  totals.peakRssBytes = Math.max(totals.peakRssBytes, part.peakRssBytes ?? 0);
  totals.failed += part.failed ?? 0;
  totals.unknownExits += part.unknownExits ?? 0;
  if (typeof part.readBytes === 'number') totals.readBytes = (totals.readBytes ?? 0) + part.readBytes;
  if (typeof part.writeBytes === 'number') totals.writeBytes = (totals.writeBytes ?? 0) + part.writeBytes;
  if (part.timeline) totals.timeline.merge(part.timeline);
  return totals;
}

function roundTimes({ cpuMs, userMs, kernelMs }: CpuTime): CpuTime {
  return { cpuMs: roundMs(cpuMs), userMs: roundMs(userMs), kernelMs: roundMs(kernelMs) };
}
