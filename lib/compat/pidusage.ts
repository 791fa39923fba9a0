// The interface of pidusage 4. It holds no descriptor and no timer.
// On Linux the original reads /proc. Elsewhere it asks a program, and so has other habits.
import { type Listing, listProcesses } from '../sampling/listing';
import { LINUX } from '../sampling/system/platform';
import { isPid } from '../sampling/target';
import { respond } from './respond';

const DEFAULT_MAXAGE_MS = 60_000;

interface Reading {
  listing: Listing;
  share: number;
  expiresMs: number;
}

/** The last reading of each process. */
const history = new Map<number, Reading>();
let nextExpiryMs = Infinity;

function forgetExpired(nowMs: number): void {
  if (nowMs < nextExpiryMs) return;
  nextExpiryMs = Infinity;
  for (const [pid, { expiresMs }] of history) {
    if (expiresMs <= nowMs) history.delete(pid);
    else nextExpiryMs = Math.min(nextExpiryMs, expiresMs);
  }
}

/** Of one core, since the last reading. */
function shareOf(listing: Listing, withChildren: boolean | undefined): number {
  const { listing: known, share = 0 } = history.get(listing.pid) ?? {};
  // On Windows, a process that cannot be opened is read only now and then.
  if (known?.start === listing.start && listing.readAtMs === known.readAtMs) return share;
  // With nothing to compare with, the original gives 0 on Linux, and the average since birth elsewhere.
  if (known?.start !== listing.start || listing.readAtMs < known.readAtMs) {
    return !LINUX && listing.ageMs > 0 ? listing.cpuMs / listing.ageMs : 0;
  }
  const reapedMs = withChildren ? listing.reapedMs - known.reapedMs : 0;
  return Math.max(0, listing.cpuMs - known.cpuMs + reapedMs) / (listing.readAtMs - known.readAtMs);
}

/** On Linux, the original keeps the file of a process open for as long as its reading, and fails to read that. */
function goneError(pids: number[]): Error {
  return LINUX && pids.some((pid) => history.has(pid))
    ? Object.assign(new Error('ESRCH: no such process, read'), { code: 'ESRCH' })
    : Object.assign(new Error('No matching pid found'), { code: 'ENOENT' });
}

/** On macOS, the original runs ps, which has rights that we lack. */
function deniedError(pid: number): Error {
  return Object.assign(new Error(`EPERM: process ${pid} is another user's; run as root`), { code: 'EPERM' });
}

async function measure(
  given: unknown,
  options: pidusage.Options,
): Promise<pidusage.Status | pidusage.Statuses | undefined> {
  const pids = (Array.isArray(given) ? (given as unknown[]) : [given]).map((pid) => Number.parseInt(pid as string, 10));
  if (pids.length === 0) throw new TypeError('You must provide at least one pid');
  if (!pids.every((pid) => pid >= 0)) throw new TypeError('One of the pids provided is invalid');

  const wanted = pids.filter(isPid);
  const found = wanted.length > 0 ? await listProcesses(wanted) : [];
  const listings = found.filter(({ cpuMs }) => !Number.isNaN(cpuMs));
  if (found[0] && listings.length === 0) throw deniedError(found[0].pid);
  const [atMs, timestamp] = [performance.now(), Date.now()];
  const maxage = Number(options.maxage ?? process.env.PIDUSAGE_MAXAGE);
  const expiresMs = atMs + (Number.isNaN(maxage) ? DEFAULT_MAXAGE_MS : maxage);
  forgetExpired(atMs);
  // On Linux, the original fails only when it is asked about one process.
  if (listings.length === 0 && (!LINUX || new Set(pids).size === 1)) throw goneError(pids);
  nextExpiryMs = Math.min(nextExpiryMs, expiresMs);

  const statuses: Record<string, pidusage.Status | null | undefined> = {};
  listings.forEach((listing) => {
    const { pid, ppid, cpuMs, ageMs, rssBytes } = listing;
    if (statuses[pid]) return;
    const share = shareOf(listing, options.childrens);
    statuses[pid] = {
      cpu: 100 * share,
      memory: rssBytes,
      ctime: cpuMs,
      elapsed: Math.round(ageMs),
      timestamp,
      pid,
      ppid,
    };
    history.set(pid, { listing, share, expiresMs });
  });
  // For a process that has gone, the original has no entry; but on Linux, undefined if it knew it, or null.
  if (LINUX && listings.length < pids.length)
    for (const pid of pids) statuses[pid] ??= history.has(pid) ? undefined : null;
  return Array.isArray(given) ? (statuses as pidusage.Statuses) : (statuses[String(pids[0])] ?? undefined);
}

type Pid = number | string;
type Callback<Result> = (error: Error | null, result: Result) => void;

/** The CPU use of processes since the last call about them, and their memory. */
function pidusage(pid: Pid, options?: pidusage.Options): Promise<pidusage.Status>;
function pidusage(pids: readonly Pid[], options?: pidusage.Options): Promise<pidusage.Statuses>;
function pidusage(pid: Pid, callback: Callback<pidusage.Status>): void;
function pidusage(pids: readonly Pid[], callback: Callback<pidusage.Statuses>): void;
function pidusage(pid: Pid, options: pidusage.Options, callback: Callback<pidusage.Status>): void;
function pidusage(pids: readonly Pid[], options: pidusage.Options, callback: Callback<pidusage.Statuses>): void;
function pidusage(pids: unknown, second?: unknown, third?: unknown): Promise<unknown> | undefined {
  const options = typeof second === 'object' && second !== null ? second : {};
  return respond(measure(pids, options), typeof second === 'function' ? second : third);
}

/** Forgets the earlier readings. */
pidusage.clear = (): void => history.clear();
// Node looks for this form to find the names that `import` may take, also through a module that re-exports this one.
(module.exports as typeof pidusage).clear = pidusage.clear;

// eslint-disable-next-line @typescript-eslint/no-namespace -- the only way to export types beside `export =`
declare namespace pidusage {
  interface Options {
    /** For how many milliseconds a reading is remembered. Default: 60,000. */
    maxage?: number;
    /** Count the children that it has waited for. Not on Windows. */
    childrens?: boolean;
    /** Ignored: no program is ever started. */
    usePs?: boolean;
    /** Ignored. */
    useGwmi?: boolean;
  }
  interface Status {
    /** Percent of one core. */
    cpu: number;
    /** RSS, in bytes. */
    memory: number;
    /** CPU time since its birth, in milliseconds. */
    ctime: number;
    /** Its age, in milliseconds. */
    elapsed: number;
    timestamp: number;
    pid: number;
    ppid: number;
  }
  type Statuses = Record<string, Status>;
}

export = pidusage;
