// Who descends from whom, which adoption does not change. A task's root is known only once a sample has it, and by
// then it may have had children, lost them as orphans, or ended.
import type { BriefUse, Observer } from '../../analysis/stream';
import { addSpent, type ExitRecord, NOTHING_SPENT, type SpawnRecord, type Spent } from '../../model/records';
import { type ProcessNode, SAMPLES_AS_PARENT, spentBy } from '../../model/tree';

interface Line {
  readonly process: ProcessNode;
  above: Line | undefined;
  exit?: ExitRecord;
  /** By its brief children, and by the descendants that have been forgotten. */
  spent?: Spent;
  forgotten: boolean;
}

export interface Subtree {
  root: ProcessNode;
  exit: ExitRecord | undefined;
  alive: ProcessNode[];
  spent: Spent;
}

function ancestorOf(line: Line): Line | undefined {
  while (line.above?.forgotten) line.above = line.above.above;
  return line.above;
}

function mostAtOnce(lines: Iterable<Line>): number {
  const changes = [...lines].flatMap(({ process, exit }): [timeMs: number, change: number][] => [
    [process.startMs, 1],
    [exit?.timeMs ?? Infinity, -1],
  ]);
  let alive = 0;
  changes.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  return changes.reduce((most, [, change]) => Math.max(most, (alive += change)), 1);
}

export class Lineage implements Observer {
  /** Parents come before their children. */
  readonly #lines = new Map<number, Line>();
  readonly #ended = new Map<Line, number>();
  #ticks = 0;

  spawn(process: ProcessNode, { parentId }: SpawnRecord): void {
    const above = this.#lines.get(parentId ?? 0);
    // Or a chain of orphans would hold on to all its past.
    if (above) ancestorOf(above);
    this.#lines.set(process.id, { process, above, forgotten: false });
  }

  exit({ id }: ProcessNode, record: ExitRecord): void {
    const line = this.#lines.get(id);
    if (line) this.#ended.set(Object.assign(line, { exit: record }), this.#ticks + SAMPLES_AS_PARENT);
  }

  briefChildren({ parent, cpuMs, userMs, kernelMs }: BriefUse): void {
    const line = this.#lines.get(parent.id);
    if (line) addSpent((line.spent ??= { ...NOTHING_SPENT }), { cpuMs, userMs, kernelMs });
  }

  tick(): void {
    this.#ticks++;
    if (this.#ended.size > 0) this.#forget();
  }

  subtreeOf(id: number): Subtree | undefined {
    const top = this.#lines.get(id);
    if (!top) return undefined;
    const inside = new Set<Line | undefined>([top]);
    const [alive, spent]: [ProcessNode[], Spent] = [[], { ...NOTHING_SPENT }];
    for (const line of this.#lines.values()) {
      if (line !== top && !inside.has(ancestorOf(line))) continue;
      inside.add(line);
      if (line.spent) addSpent(spent, line.spent);
      if (line.exit) addSpent(spent, spentBy(line.process));
      else alive.push(line.process);
    }
    spent.peakProcesses = mostAtOnce(inside as Set<Line>);
    return { root: top.process, exit: top.exit, alive, spent };
  }

  #forget(): void {
    for (const [line, untilTick] of this.#ended) {
      if (untilTick >= this.#ticks) return;
      const above = ancestorOf(line);
      if (above) addSpent((above.spent ??= { ...NOTHING_SPENT }), spentBy(line.process));
      if (above?.spent && line.spent) addSpent(above.spent, line.spent);
      line.forgotten = true;
      this.#lines.delete(line.process.id);
      this.#ended.delete(line);
    }
  }
}
