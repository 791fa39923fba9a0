// Finds the processes of a page.
import { formatCommand, formatStatus, printable } from '../../model/format';
import type { Span, Subject } from '../../model/page';
import type { ProcessLife } from '../../model/timeline';
import { overlaps } from '../charts/axis';
import { processMatcher, type Selection } from '../selection';

/** A log can name a process this long before its start or after its end. */
const NEAR_MS = 2000;
/** Of the program in a command line. It would fill a narrow cell. */
export const FOLDER = /^\/\S*\//;

export function commandOf({ argv, role }: ProcessLife): string {
  return printable(argv?.length ? formatCommand(argv) : role);
}

export function shortCommandOf(process: ProcessLife): string {
  return commandOf(process).replace(FOLDER, '');
}

function textOf(process: ProcessLife): string {
  return [process.pid, process.role, process.argv?.join(' '), formatStatus(process)].join(' ').toLowerCase();
}

export class ProcessIndex {
  readonly byId: ReadonlyMap<number | null, ProcessLife>;
  readonly #byPid = new Map<number | undefined, ProcessLife[]>();
  readonly #texts: string[];

  constructor(readonly all: readonly ProcessLife[]) {
    this.byId = new Map(all.map((process) => [process.id, process]));
    this.#texts = all.map(textOf);
    for (const process of all) {
      if (!this.#byPid.has(process.pid)) this.#byPid.set(process.pid, []);
      this.#byPid.get(process.pid)?.push(process);
    }
  }

  matches(id: number | null, filter: string): boolean {
    const process = this.byId.get(id);
    return process !== undefined && processMatcher(filter)(textOf(process), process.pid);
  }

  search(filter: string): ProcessLife[] {
    const matches = processMatcher(filter);
    return this.all.filter(({ pid }, i) => matches(this.#texts[i] ?? '', pid));
  }

  /** What to select for a subject. Where a pid was used twice, its role, its thread and its time decide. */
  resolve({ role, pid, tid, span }: Subject, view: Selection): Pick<Selection, 'role' | 'process' | 'thread'> {
    const during = span ? { fromMs: span.startMs, toMs: span.endMs } : view;
    const shared = ({ startMs, endMs }: Span): number =>
      Math.min(endMs, during.toMs) - Math.max(startMs, during.fromMs);
    const fit = (each: ProcessLife): number =>
      Number(each.role === role) + Number(each.threads.some((thread) => thread.tid === tid));
    const [process] = (this.#byPid.get(pid) ?? [])
      .filter((each) => shared(each) >= -NEAR_MS)
      .sort((a, b) => Number(shared(b) >= 0) - Number(shared(a) >= 0) || fit(b) - fit(a) || shared(b) - shared(a));
    // Its threads come busiest first.
    const thread = process?.threads.find((each) => (tid === undefined || each.tid === tid) && overlaps(each, during));
    return { role: process ? null : (role ?? null), process: process?.id ?? null, thread: thread?.id ?? null };
  }

  /** From its parent up. */
  ancestorsOf(process: ProcessLife): ProcessLife[] {
    const line = new Set([process]);
    for (const { parentId } of line) line.add(this.byId.get(parentId) ?? process);
    return [...line].slice(1);
  }
}
