// A Sampler's figures as counters and gauges by role, for systems that collect them.
import { between, checkRules } from '../model/checks';
import { printable } from '../model/format';
import { sumOf } from '../model/sum';
import type { ExitEvent, Finding, ProcessInfo, Sample } from '../model/types';
import { briefGrowth, UNATTRIBUTED, type Unowned } from '../model/unattributed';
import type { Sampler } from '../sampling/sampler';

/** Options of the exporters. */
export interface MetricsOptions {
  /** Roles past this many are summed as `(other)`. Default: 50. */
  maxRoles?: number;
}

/** @internal */
export const METRICS_RULES = { maxRoles: between(1, 1000) };

/** @internal */
export interface CpuFigures {
  role: string;
  /** For the part of the unattributed time that the brief children of this role used. */
  parentRole?: string;
  userSeconds: number;
  systemSeconds: number;
  /** Estimates, and the time of processes that ended before its split into user and system time could be read. */
  unsplitSeconds: number;
}

/** @internal */
export interface RoleFigures extends CpuFigures {
  estimatedSeconds: number;
  starts: number;
  contextSwitches: number | null;
  processes: number;
  threads: number;
  rssBytes: number;
}

/** @internal */
export interface Figures {
  roles: RoleFigures[];
  /** The role `(unattributed)` in `roles` has only what these leave. */
  briefChildren: CpuFigures[];
  /** Those that were ever raised, and whether they still hold. */
  findings: { kind: Finding['kind']; severity: Finding['severity']; role: string; active: number }[];
  ownSeconds: number;
}

const NO_CPU = { userSeconds: 0, systemSeconds: 0, unsplitSeconds: 0 };

function noFigures(role: string): RoleFigures {
  return {
    role,
    ...NO_CPU,
    estimatedSeconds: 0,
    starts: 0,
    contextSwitches: null,
    processes: 0,
    threads: 0,
    rssBytes: 0,
  };
}

interface Credit {
  userMs: number;
  kernelMs: number;
  estimatedMs: number;
  /** By thread id. */
  switches: Map<number, number>;
  uncreditedSwitches: number | null;
  counted: boolean;
}

/** @internal Counters only grow: what a process used is credited to the role that it has when that is collected. */
export class RoleMetrics {
  readonly #sampler: Sampler;
  readonly #maxRoles: number;
  readonly #roles = new Map<string, RoleFigures>();
  readonly #briefChildren = new Map<string, CpuFigures>();
  readonly #rest = noFigures(UNATTRIBUTED);
  #unowned: Unowned = { unattributedMs: 0, briefChildren: [] };
  readonly #credits = new Map<number, Credit>();
  /** An exit comes before its process's last sample. */
  readonly #ended: ExitEvent[] = [];
  #figures: Figures | undefined;

  constructor(sampler: Sampler, options: MetricsOptions) {
    this.#maxRoles = checkRules(options, METRICS_RULES).maxRoles ?? 50;
    this.#sampler = sampler.on('sample', this.#onSample).on('exit', this.#onExit);
  }

  close(): void {
    this.#sampler.off('sample', this.#onSample).off('exit', this.#onExit);
  }

  /** The metrics of one scrape share one reading. */
  read(): Figures {
    return (this.#figures ??= this.#collect());
  }

  readonly #onExit = (event: ExitEvent): void => void this.#ended.push(event);

  readonly #onSample = ({ active }: Sample): void => {
    this.#figures = undefined;
    for (const { id, threads, threadCount } of active) {
      const credit = this.#creditOf(id);
      for (const { tid, contextSwitches } of threads) {
        if (contextSwitches === null) continue;
        const before = credit.switches.get(tid) ?? 0;
        credit.uncreditedSwitches =
          (credit.uncreditedSwitches ?? 0) + contextSwitches - (contextSwitches < before ? 0 : before);
        credit.switches.set(tid, contextSwitches);
      }
      // Collecting forgets ended threads, and a host that is never scraped must not grow.
      if (credit.switches.size > 1000 + (threadCount ?? 0)) this.#collect();
    }
    for (const event of this.#ended.splice(0)) {
      const figures = this.#settle(event);
      figures.unsplitSeconds += Math.max(0, event.cpuMs - event.userMs - event.kernelMs - event.estimatedMs) / 1000;
      this.#credits.delete(event.id);
    }
  };

  #creditOf(id: number): Credit {
    let credit = this.#credits.get(id);
    if (!credit)
      this.#credits.set(
        id,
        (credit = {
          userMs: 0,
          kernelMs: 0,
          estimatedMs: 0,
          switches: new Map(),
          uncreditedSwitches: null,
          counted: false,
        }),
      );
    return credit;
  }

  #entryOf<Entry>(table: Map<string, Entry>, name: string, make: (label: string) => Entry): Entry {
    const own = printable(name);
    const label = table.has(own) || table.size < this.#maxRoles ? own : '(other)';
    const entry = table.get(label) ?? make(label);
    table.set(label, entry);
    return entry;
  }

  #settle({ id, role, userMs, kernelMs, estimatedMs }: ProcessInfo | ExitEvent): RoleFigures {
    const [figures, credit] = [this.#entryOf(this.#roles, role, noFigures), this.#creditOf(id)];
    figures.userSeconds += Math.max(0, userMs - credit.userMs) / 1000;
    figures.systemSeconds += Math.max(0, kernelMs - credit.kernelMs) / 1000;
    const estimatedSeconds = Math.max(0, estimatedMs - credit.estimatedMs) / 1000;
    figures.estimatedSeconds += estimatedSeconds;
    figures.unsplitSeconds += estimatedSeconds;
    if (credit.uncreditedSwitches !== null)
      figures.contextSwitches = (figures.contextSwitches ?? 0) + credit.uncreditedSwitches;
    if (!credit.counted) figures.starts++;
    Object.assign(credit, { userMs, kernelMs, estimatedMs, uncreditedSwitches: null, counted: true });
    return figures;
  }

  #settleUnowned(now: Unowned): void {
    const grown = briefGrowth(now, this.#unowned);
    for (const { parentRole, cpuMs, userMs, kernelMs } of grown) {
      const figures = this.#entryOf(this.#briefChildren, parentRole, (label) => ({
        role: UNATTRIBUTED,
        parentRole: label,
        ...NO_CPU,
      }));
      figures.userSeconds += userMs / 1000;
      figures.systemSeconds += kernelMs / 1000;
      figures.unsplitSeconds += Math.max(0, cpuMs - userMs - kernelMs) / 1000;
    }
    const restMs = now.unattributedMs - this.#unowned.unattributedMs - sumOf(grown, ({ cpuMs }) => cpuMs);
    this.#rest.unsplitSeconds += Math.max(0, restMs) / 1000;
    this.#unowned = now;
  }

  #collect(): Figures {
    for (const figures of this.#roles.values()) figures.processes = figures.threads = figures.rssBytes = 0;
    for (const process of this.#sampler.tree().processes) {
      const figures = this.#settle(process);
      figures.processes++;
      figures.threads += process.threadCount ?? 0;
      figures.rssBytes += process.rssBytes ?? 0;
      const { switches } = this.#creditOf(process.id);
      const alive = new Set(process.threads.map(({ tid }) => tid));
      for (const tid of switches.keys()) if (!alive.has(tid)) switches.delete(tid);
    }
    const { findings, sampling, unattributedMs, briefChildren } = this.#sampler.summary();
    this.#settleUnowned({ unattributedMs, briefChildren });
    return {
      roles: [...this.#roles.values(), this.#rest],
      briefChildren: [...this.#briefChildren.values()],
      findings: findings.map(({ kind, severity, role, active }) => ({
        kind,
        severity,
        role: printable(role),
        active: Number(active),
      })),
      ownSeconds: sampling.cpuMs / 1000,
    };
  }
}
