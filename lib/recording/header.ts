// The first line of a recording: the start of the capture, and the names of the columns in the lines that follow.
import { PROCESS_COLUMNS, THREAD_COLUMNS } from '../model/counters';
import { type StartRecord, TICK_COLUMNS } from '../model/records';
import type { Places } from './differences';
import { toStartRecord } from './shapes';

export const FORMAT = 'procscope';
/** A new column, field or kind of record needs no new version, as a reader skips what it does not know. */
export const VERSION = 2;

const namesOf = (columns: readonly { name: string }[]): string[] => columns.map(({ name }) => name);
const COLUMNS = { p: namesOf(PROCESS_COLUMNS), t: namesOf(THREAD_COLUMNS), s: namesOf(TICK_COLUMNS) };
type Kind = keyof typeof COLUMNS;

/** These cannot be null, and 0 would be a false total. */
const NEEDED = { p: ['cpuMs'], t: ['cpuMs'], s: ['timeMs', 'cpuMs'] };

/** What a header of version 1 leaves unsaid. Those files do not change, so neither may this. */
const VERSION_1 = {
  lightIntervalMs: 20,
  lightShare: 0.05,
  columns: {
    p: (
      'cpuMs userMs kernelMs state rssBytes pageFaults readBytes readCalls writeBytes writeCalls threadCount ' +
      'majorPageFaults pssBytes privateBytes otherBytes'
    ).split(' '),
    t: 'cpuMs runQueueMs contextSwitches userMs kernelMs wakeups state'.split(' '),
    s: 'timeMs cpuMs ownCpuMs userMs kernelMs unattributedMs late throttled dropped'.split(' '),
  },
};

export interface Layout extends Record<Kind, Places> {
  /** Which column of an `s` line is its time. */
  timeColumn: number;
}

export function toHeader(start: StartRecord): object {
  return { format: FORMAT, version: VERSION, ...start, columns: COLUMNS };
}

function placesOf(kind: Kind, columns: unknown): Places {
  const names = (columns as Partial<Record<Kind, unknown>> | null | undefined)?.[kind];
  if (!Array.isArray(names) || !names.every((name) => typeof name === 'string') || new Set(names).size < names.length)
    throw new RangeError(`its columns for "${kind}" lines are missing or wrong`);
  const lacking = NEEDED[kind].find((name) => !names.includes(name));
  if (lacking) throw new RangeError(`its columns for "${kind}" lines lack ${lacking}`);
  return names.map((name) => COLUMNS[kind].indexOf(name));
}

/** Throws if it is wrong. */
export function fromHeader(line: Record<string, unknown>): { start: StartRecord; layout: Layout } {
  if (line.type !== 'start') throw new RangeError('a recording has one header, at its start');
  const header = line.version === 1 ? { ...VERSION_1, ...line } : line;
  const start = toStartRecord(header);
  const { columns } = header;
  const [p, t, s] = [placesOf('p', columns), placesOf('t', columns), placesOf('s', columns)];
  return { start, layout: { p, t, s, timeColumn: s.indexOf(COLUMNS.s.indexOf('timeMs')) } };
}
