// The rows of the process table: groups, which open to processes, which open to threads.
import { foldByRole, type Group } from '../../model/fold';
import { formatStatus } from '../../model/format';
import { byRole } from '../../model/group';
import { sumOf } from '../../model/sum';
import type { ProcessLife, ThreadLife } from '../../model/timeline';
import { type Sort, sorted } from '../grid';
import type { Use } from '../worker';
import { FOLDER } from './process-index';

export const GROUPINGS = { role: 'By role', tree: 'As a tree', none: 'As a list' };
export type Grouping = keyof typeof GROUPINGS;

export type UseOf = (process: ProcessLife) => Use;

export interface Bunch {
  key: string;
  role: string;
  depth: number;
  members: ProcessLife[];
  startMs: number;
  endMs: number;
  cpuMs: number;
  estimatedMs: number;
}

export type Row = { level: number; open?: boolean } & (
  | { key: string; group: Bunch; process?: undefined; thread?: undefined }
  | { key: number; group?: undefined; process: ProcessLife; thread?: ThreadLife }
);

type Key<Item> = (item: Item, useOf: UseOf) => number | string;

/** What each column sorts processes by, and groups if they have such a figure. */
const KEYS: [Key<ProcessLife>, Key<Bunch>?][] = [
  [({ argv, role }) => argv?.join(' ').replace(FOLDER, '') ?? role, ({ role }) => role],
  [({ pid }) => pid],
  [({ startMs }) => startMs, ({ startMs }) => startMs],
  [({ startMs, endMs }) => endMs - startMs, ({ startMs, endMs }) => endMs - startMs],
  [(process, useOf) => useOf(process).cpuMs, ({ cpuMs }) => cpuMs],
  [(process, useOf) => useOf(process).peakRssBytes ?? 0],
  [formatStatus],
];

export function inOrder(processes: readonly ProcessLife[], { column, descending }: Sort, useOf: UseOf): ProcessLife[] {
  return sorted(processes, (process) => KEYS[column]?.[0](process, useOf) ?? 0, descending);
}

function groupsByRole(processes: readonly ProcessLife[]): Group<ProcessLife>[] {
  return Array.from(byRole(processes), ([role, members]) => ({ key: role, role, depth: 0, members, children: [] }));
}

/** In the order in which they are shown. */
export function groupsOf(processes: readonly ProcessLife[], asTree: boolean, sort: Sort, useOf: UseOf): Bunch[] {
  const flatten = (groups: Group<ProcessLife>[]): Bunch[] => {
    const bunches = groups.map((group) => ({
      ...group,
      startMs: group.members.reduce((least, { startMs }) => Math.min(least, startMs), Infinity),
      endMs: group.members.reduce((most, { endMs }) => Math.max(most, endMs), 0),
      cpuMs: sumOf(group.members, (process) => useOf(process).cpuMs),
      estimatedMs: sumOf(group.members, (process) => useOf(process).estimatedMs),
    }));
    const ordered = sorted(bunches, (bunch) => KEYS[sort.column]?.[1]?.(bunch, useOf) ?? 0, sort.descending);
    return ordered.flatMap((bunch) => [bunch, ...flatten(bunch.children)]);
  };
  return flatten(asTree ? foldByRole(processes) : groupsByRole(processes));
}

/** The rows of a group, or of the whole list. */
export interface Part {
  head?: Row;
  /** Those that have a row. */
  processes: readonly ProcessLife[];
}

/** A part is sorted only once one of its rows is asked for, so open groups that are out of view cost little. */
export class Rows {
  readonly length: number = 0;
  readonly #parts: (Part & { start: number; end: number; rows?: Row[] })[] = [];

  constructor(
    parts: Part[],
    private readonly order: (processes: readonly ProcessLife[]) => ProcessLife[],
    private readonly isOpen: (process: ProcessLife) => boolean,
  ) {
    for (const part of parts) {
      const start = this.length;
      this.length += part.head ? 1 : 0;
      for (const process of part.processes) this.length += isOpen(process) ? 1 + process.threads.length : 1;
      this.#parts.push({ ...part, start, end: this.length });
    }
  }

  slice(from: number, to: number): Row[] {
    return this.#parts
      .filter(({ start, end }) => end > from && start < to)
      .flatMap((part) => (part.rows ??= this.#rowsOf(part)).slice(Math.max(0, from - part.start), to - part.start));
  }

  /** Looks only in the first part that `holds` it. */
  findIndex(holds: (part: Part) => boolean, is: (row: Row) => boolean): number {
    const part = this.#parts.find(holds);
    const index = part ? this.slice(part.start, part.end).findIndex(is) : -1;
    return part && index >= 0 ? part.start + index : -1;
  }

  #rowsOf({ head, processes }: Part): Row[] {
    const [rows, level] = [head ? [head] : [], (head?.level ?? 0) + 1];
    for (const process of this.order(processes)) {
      const { id: key, threads } = process;
      const open = threads.length > 0 ? this.isOpen(process) : undefined;
      rows.push({ key, level, process, open });
      if (open) for (const thread of threads) rows.push({ key, level: level + 1, process, thread });
    }
    return rows;
  }
}
