import type { ProcessNode } from '../model/tree';

/** A child has its parent's role from fork to exec. Changes wait this long, so that it counts under its own. */
const SETTLE_MS = 1000;

interface Load {
  count: number;
  rssBytes: number;
  pssBytes: number;
}

interface Change extends Load {
  process: ProcessNode;
}

interface Levels {
  byRole: Map<string, { now: Load; peak: Load }>;
  byProcess: Map<ProcessNode, { role: string; load: Load }>;
}

/** For each role, the most processes and memory that it had at one time. */
export class RolePeaks {
  readonly #roleOf: (process: ProcessNode) => string;
  readonly #settled: Levels = { byRole: new Map(), byProcess: new Map() };
  readonly #waiting: { timeMs: number; changes: Change[] }[] = [];
  #current: Change[] = [];

  constructor(roleOf: (process: ProcessNode) => string) {
    this.#roleOf = roleOf;
  }

  /** Call when a process starts, ends, or changes its role or memory. */
  note(process: ProcessNode): void {
    const { state, rssBytes, pssBytes } = process.counters;
    const count = state === 'exited' ? 0 : 1;
    this.#current.push({ process, count, rssBytes: count * (rssBytes ?? 0), pssBytes: count * (pssBytes ?? 0) });
  }

  tick(timeMs: number): void {
    if (this.#current.length > 0) {
      this.#waiting.push({ timeMs, changes: this.#current });
      this.#current = [];
    }
    for (let oldest; (oldest = this.#waiting[0]) && oldest.timeMs <= timeMs - SETTLE_MS; this.#waiting.shift()) {
      this.#apply(this.#settled, oldest.changes);
    }
  }

  peaks(): Map<string, Load> {
    const levels = { byRole: structuredClone(this.#settled.byRole), byProcess: new Map(this.#settled.byProcess) };
    for (const { changes } of this.#waiting) this.#apply(levels, changes);
    return new Map(Array.from(levels.byRole, ([role, { peak }]) => [role, peak]));
  }

  #apply({ byRole, byProcess }: Levels, changes: Change[]): void {
    const shift = (role: string, load: Load, sign: number): { now: Load; peak: Load } => {
      let level = byRole.get(role);
      if (!level) byRole.set(role, (level = { now: noLoad(), peak: noLoad() }));
      level.now.count += sign * load.count;
      level.now.rssBytes += sign * load.rssBytes;
      level.now.pssBytes += sign * load.pssBytes;
      level.peak.count = Math.max(level.peak.count, level.now.count);
      return level;
    };
    const touched = changes.map((change) => {
      const before = byProcess.get(change.process);
      if (before) shift(before.role, before.load, -1);
      const role = this.#roleOf(change.process);
      if (change.count === 0) byProcess.delete(change.process);
      else byProcess.set(change.process, { role, load: change });
      return shift(role, change, 1);
    });
    // The readings of one tick are of one moment.
    for (const { now, peak } of touched) {
      peak.rssBytes = Math.max(peak.rssBytes, now.rssBytes);
      peak.pssBytes = Math.max(peak.pssBytes, now.pssBytes);
    }
  }
}

function noLoad(): Load {
  return { count: 0, rssBytes: 0, pssBytes: 0 };
}
