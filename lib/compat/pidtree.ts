// The interface of pidtree 1.
import { type Listing, listProcesses } from '../sampling/listing';
import { WINDOWS } from '../sampling/system/platform';
import { respond } from './respond';

type Found = number | { ppid?: number; pid: number };

async function find(given: unknown, { root, advanced }: pidtree.Options): Promise<Found[]> {
  const pid = Number.parseInt(given as string, 10);
  if (!(pid >= -1)) throw new TypeError('The pid provided is invalid');
  const all = (await listProcesses()).sort((a, b) => a.pid - b.pid);
  const show = ({ ppid, pid }: Listing): Found => (advanced ? { ppid, pid } : pid);
  if (pid === -1) return all.map(show);

  const children = new Map<number, Listing[]>();
  for (const each of all) if (!children.get(each.ppid)?.push(each)) children.set(each.ppid, [each]);
  const top = all.find((each) => each.pid === pid);
  // A parent that is not listed, such as pid 0, still has its children.
  if (!top && !children.has(pid)) throw new Error('No matching pid found');

  const found: Listing[] = [];
  const visit = (parent: number, start: number): void => {
    // On Windows a parent id outlives its process, and may now belong to a younger one.
    for (const child of children.get(parent) ?? [])
      if (child.pid !== pid && !(WINDOWS && child.start < start)) found.push(child);
    children.delete(parent);
  };
  visit(pid, top?.start ?? 0);
  for (const each of found) visit(each.pid, each.start);
  return [...(root ? [top ? show(top) : advanced ? { pid } : pid] : []), ...found.map(show)];
}

/** The descendants of a process, a generation at a time. With -1, every process. */
function pidtree(
  pid: string | number,
  options: pidtree.Options & { advanced: true },
): Promise<pidtree.AdvancedResult[]>;
function pidtree(pid: string | number, options?: pidtree.Options): Promise<pidtree.Result[]>;
function pidtree(pid: string | number, callback: (error: Error | null, result: pidtree.Result[]) => void): void;
function pidtree(
  pid: string | number,
  options: pidtree.Options & { advanced: true },
  callback: (error: Error | null, result: pidtree.AdvancedResult[]) => void,
): void;
function pidtree(
  pid: string | number,
  options: pidtree.Options,
  callback: (error: Error | null, result: pidtree.Result[]) => void,
): void;
function pidtree(pid: unknown, second?: unknown, third?: unknown): Promise<Found[]> | undefined {
  const options = typeof second === 'object' && second !== null ? second : {};
  return respond(find(pid, options), typeof second === 'function' ? second : third);
}

// eslint-disable-next-line @typescript-eslint/no-namespace -- the only way to export types beside `export =`
declare namespace pidtree {
  interface Options {
    /** Put the process itself first. */
    root?: boolean;
    /** Give each parent too. */
    advanced?: boolean;
  }
  interface AdvancedResult {
    ppid: number;
    pid: number;
  }
  type Result = number;
}

pidtree.pidtree = pidtree;
// Node looks for this form to find the names that `import` may take, also through a module that re-exports this one.
(module.exports as typeof pidtree).pidtree = pidtree;
export = pidtree;
