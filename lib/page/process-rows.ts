// The rows of the process table: groups, which open to processes, which open to threads.
import { foldByRole, type Group } from '../model/fold';
import { sumOf } from '../model/sum';
import type { ProcessLife, ThreadLife } from '../model/timeline';
import { type Sort, sorted } from './grid';
import { statusOf } from './process-index';
import type { Use } from './worker';

export const GROUPINGS = { role: 'By role', tree: 'As a tree', none: 'As a list' };
export type Grouping = keyof typeof GROUPINGS;

/** Undefined while it is not known for the range. */
export type UseOf = (process: ProcessLife) => Use | undefined;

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
  [({ argv, role }) => argv?.join(' ') ?? role, ({ role }) => role],
  [({ pid }) => pid],
  [({ startMs }) => startMs, ({ startMs }) => startMs],
  [({ startMs, endMs }) => endMs - startMs, ({ startMs, endMs }) => endMs - startMs],
  [(process, useOf) => useOf(process)?.cpuMs ?? 0, ({ cpuMs }) => cpuMs],
  [(process, useOf) => useOf(process)?.peakRssBytes ?? 0],
  [statusOf],
];

export function inOrder(processes: readonly ProcessLife[], { column, descending }: Sort, useOf: UseOf): ProcessLife[] {
  return sorted(processes, (process) => KEYS[column]?.[0](process, useOf) ?? 0, descending);
}

function byRole(processes: readonly ProcessLife[]): Group<ProcessLife>[] {
  const groups = new Map<string, Group<ProcessLife>>();
  for (const process of processes) {
    const { role } = process;
    if (!groups.has(role)) groups.set(role, { key: role, role, depth: 0, members: [], children: [] });
    groups.get(role)?.members.push(process);
  }
  return [...groups.values()];
}

/** In the order in which they are shown. */
export function groupsOf(processes: readonly ProcessLife[], asTree: boolean, sort: Sort, useOf: UseOf): Bunch[] {
  const flatten = (groups: Group<ProcessLife>[]): Bunch[] => {
    const bunches = groups.map((group) => ({
      ...group,
      startMs: group.members.reduce((least, { startMs }) => Math.min(least, startMs), Infinity),
      endMs: group.members.reduce((most, { endMs }) => Math.max(most, endMs), 0),
      cpuMs: sumOf(group.members, (process) => useOf(process)?.cpuMs ?? 0),
      estimatedMs: sumOf(group.members, (process) => useOf(process)?.estimatedMs ?? 0),
    }));
    const ordered = sorted(bunches, (bunch) => KEYS[sort.column]?.[1]?.(bunch, useOf) ?? 0, sort.descending);
    return ordered.flatMap((bunch) => [bunch, ...flatten(bunch.children)]);
  };
  return flatten(asTree ? foldByRole(processes) : byRole(processes));
}

export function processRows(processes: readonly ProcessLife[], level: number, isOpen: (id: number) => boolean): Row[] {
  const rows: Row[] = [];
  for (const process of processes) {
    const open = process.threads.length > 0 ? isOpen(process.id) : undefined;
    rows.push({ key: process.id, level, process, open });
    if (open) for (const thread of process.threads) rows.push({ key: process.id, level: level + 1, process, thread });
  }
  return rows;
}
