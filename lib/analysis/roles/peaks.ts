import type { ProcessNode } from '../../model/tree';
import type { Joins, RoleAliases } from './aliases';

/** A child has its parent's role from fork to exec. Changes wait this long, so that it counts under its own. */
const SETTLE_MS = 1000;

interface Load {
  count: number;
  rssBytes: number;
  pssBytes: number;
}

interface Change extends Load {
  process: ProcessNode;
  alive: boolean;
}

interface Level {
  now: Load;
  peak: Load;
}

/** A role and its aliases, counted as one. Each is still counted alone too, as an alias can turn out ambiguous. */
interface Joint extends Level {
  roles: readonly string[];
}

interface Levels {
  byRole: Map<string, Level>;
  /** Under each of its roles. */
  joints: Map<string, Joint>;
  /** What `joints` was made from. */
  joins: Joins | undefined;
  byProcess: Map<ProcessNode, { role: string; load: Load }>;
}

/** For each role, the most processes and memory that it had at one time. */
export class RolePeaks {
  readonly #roleOf: (process: ProcessNode) => string;
  readonly #aliases: RoleAliases;
  readonly #settled: Levels = { byRole: new Map(), joints: new Map(), joins: undefined, byProcess: new Map() };
  readonly #waiting: { timeMs: number; changes: Change[] }[] = [];
  #current: Change[] = [];
  #countOfOne = 1;

  constructor(roleOf: (process: ProcessNode) => string, aliases: RoleAliases) {
    this.#roleOf = roleOf;
    this.#aliases = aliases;
  }

  /** Call when a process starts, ends, or changes its role or memory. */
  note(process: ProcessNode): void {
    const { state, rssBytes, pssBytes } = process.counters;
    this.#current.push(
      state === 'exited'
        ? { process, alive: false, count: 0, rssBytes: 0, pssBytes: 0 }
        : { process, alive: true, count: this.#countOfOne, rssBytes: rssBytes ?? 0, pssBytes: pssBytes ?? 0 },
    );
  }

  /** From now on, only memory can reach a new peak. */
  freezeCounts(): void {
    this.#countOfOne = 0;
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

  /** A role that has aliases has the peaks of them all together. */
  peaks(): Map<string, Load> {
    const { byRole, joints, joins, byProcess } = this.#settled;
    const levels = { ...structuredClone({ byRole, joints }), joins, byProcess: new Map(byProcess) };
    rejoin(levels, this.#aliases.joins());
    for (const { changes } of this.#waiting) this.#apply(levels, changes);
    return new Map([...levels.byRole, ...levels.joints].map(([role, { peak }]) => [role, peak]));
  }

  #apply(levels: Levels, changes: Change[]): void {
    rejoin(levels, this.#aliases.joins());
    const { byRole, joints, byProcess } = levels;
    const touched: Level[] = [];
    const shift = (role: string, load: Load, sign: number): void => {
      let level = byRole.get(role);
      if (!level) byRole.set(role, (level = { now: noLoad(), peak: noLoad() }));
      touched.push(add(level, load, sign));
      const joint = joints.get(role);
      if (joint) touched.push(add(joint, load, sign));
    };
    for (const change of changes) {
      const before = byProcess.get(change.process);
      if (before) shift(before.role, before.load, -1);
      const role = this.#roleOf(change.process);
      if (change.alive) byProcess.set(change.process, { role, load: change });
      else byProcess.delete(change.process);
      shift(role, change, 1);
    }
    // The readings of one tick are of one moment.
    for (const { now, peak } of touched) raise(peak, now);
  }
}

/** No history is kept, so of the time before a join, only the highest peak among its parts is known. */
function rejoin(levels: Levels, joins: Joins): void {
  if (levels.joins === joins) return;
  const joints = new Map<string, Joint>();
  for (const [name, roles] of joins) {
    const joint = { roles, now: noLoad(), peak: noLoad() };
    for (const role of roles) {
      joints.set(role, joint);
      const level = levels.byRole.get(role);
      if (level) raise(add(joint, level.now, 1).peak, level.peak);
    }
    raise(joint.peak, joint.now);
    const earlier = levels.joints.get(name);
    if (earlier?.roles.every((role) => joints.get(role) === joint)) raise(joint.peak, earlier.peak);
  }
  Object.assign(levels, { joints, joins });
}

function add(level: Level, load: Load, sign: number): Level {
  const { now, peak } = level;
  now.count += sign * load.count;
  now.rssBytes += sign * load.rssBytes;
  now.pssBytes += sign * load.pssBytes;
  peak.count = Math.max(peak.count, now.count);
  return level;
}

function raise(peak: Load, load: Load): void {
  peak.count = Math.max(peak.count, load.count);
  peak.rssBytes = Math.max(peak.rssBytes, load.rssBytes);
  peak.pssBytes = Math.max(peak.pssBytes, load.pssBytes);
}

function noLoad(): Load {
  return { count: 0, rssBytes: 0, pssBytes: 0 };
}
