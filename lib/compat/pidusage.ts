// The interface of pidusage 4. It holds no descriptor and no timer.
import { WINDOWS } from '../sampling/platform';
import { isPid } from '../sampling/target';
import { type Listing, listProcesses, respond } from './listing';

const DEFAULT_MAXAGE_MS = 60_000;

/** The last reading of each process. Those that have expired go at the next call. */
const history = new Map<number, { listing: Listing; atMs: number; expiresMs: number }>();

function toStatus(listing: Listing, options: pidusage.Options, nowMs: number): pidusage.Status {
  const { pid, ppid, cpuMs, ageMs, rssBytes } = listing;
  const known = history.get(pid);
  const maxage = Number(options.maxage ?? process.env.PIDUSAGE_MAXAGE);
  history.set(pid, { listing, atMs: nowMs, expiresMs: nowMs + (Number.isNaN(maxage) ? DEFAULT_MAXAGE_MS : maxage) });

  const usedMs = (reading: Listing): number => reading.cpuMs + (options.childrens ? reading.reapedMs : 0);
  // With nothing to compare with, the original gives 0 on Linux, and the average since birth on Windows.
  const firstShare = WINDOWS && ageMs > 0 ? cpuMs / ageMs : 0;
  const comparable = known?.listing.start === listing.start && nowMs > known.atMs;
  const share = comparable ? Math.max(0, usedMs(listing) - usedMs(known.listing)) / (nowMs - known.atMs) : firstShare;
  return {
    cpu: 100 * share,
    memory: rssBytes,
    ctime: cpuMs,
    elapsed: Math.round(ageMs),
    timestamp: Date.now(),
    pid,
    ppid,
  };
}

async function measure(
  given: unknown,
  options: pidusage.Options,
): Promise<pidusage.Status | pidusage.Statuses | undefined> {
  const pids = (Array.isArray(given) ? (given as unknown[]) : [given]).map((pid) => Number.parseInt(pid as string, 10));
  if (pids.length === 0) throw new TypeError('You must provide at least one pid');
  if (!pids.every((pid) => pid >= 0)) throw new TypeError('One of the pids provided is invalid');

  const wanted = [...new Set(pids.filter(isPid))];
  const listings = wanted.length > 0 ? await listProcesses(wanted) : [];
  if (listings.length === 0) throw Object.assign(new Error('No matching pid found'), { code: 'ENOENT' });
  const nowMs = performance.now();
  for (const [pid, { expiresMs }] of history) if (expiresMs <= nowMs) history.delete(pid);

  // For a process that has gone, the original has null on Linux, and no entry on Windows.
  const statuses: Record<string, pidusage.Status | null> = Object.fromEntries(
    WINDOWS ? [] : pids.map((pid) => [pid, null]),
  );
  for (const listing of listings) statuses[listing.pid] = toStatus(listing, options, nowMs);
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

// eslint-disable-next-line @typescript-eslint/no-namespace -- the only way to export types beside `export =`
declare namespace pidusage {
  interface Options {
    /** For how many milliseconds a reading is remembered. Default: 60,000. */
    maxage?: number;
    /** Count the children that it has waited for. Linux only. */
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
