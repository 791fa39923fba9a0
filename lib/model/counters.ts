// The counters of a process and of a thread, in the order of native/core/readings.h. The decoder, recordings and the
// public types follow from these two tables.
//
// All four object literals here run for each sample. V8 builds one several times as fast as it sets fields by name.
import { type ColumnReader, columnsOf } from './columns';

/* eslint-disable @typescript-eslint/explicit-function-return-type -- the public types are inferred from the tables */
// What changes most often comes first, as a recording leaves out the zeros at the end of a line.

export const processCounters = (next: ColumnReader) => ({
  cpuMs: next.cpuTime(),
  userMs: next.cpuTime(),
  kernelMs: next.cpuTime(),
  state: next.state(),
  rssBytes: next.gauge(),
  pageFaults: next.count(),
  /** Through `read` and `write` calls, whether or not a disk was involved. On macOS, from disks alone. */
  readBytes: next.count(),
  readCalls: next.count(),
  writeBytes: next.count(),
  writeCalls: next.count(),
  threadCount: next.gauge(),
  /** The faults that had to wait for a disk. */
  majorPageFaults: next.count(),
  /** RSS with each shared page divided among its users. Needs the `pss` option. */
  pssBytes: next.gauge(),
  /** Memory that is not shared: what is committed on Windows, and the footprint on macOS. Null on Linux. */
  privateBytes: next.gauge(),
  /** I/O that is neither a read nor a write, which on Windows includes sockets. Windows only. */
  otherBytes: next.count(),
  /** The part of `cpuMs` that is an estimate. */
  estimatedMs: next.cpuTime(),
});

export const threadCounters = (next: ColumnReader) => ({
  cpuMs: next.cpuTime(),
  /** Time spent ready to run, waiting for a core. */
  runQueueMs: next.time(),
  contextSwitches: next.count(),
  userMs: next.cpuTime(),
  kernelMs: next.cpuTime(),
  /** How often it went to sleep of its own accord. */
  wakeups: next.count(),
  state: next.state(),
});
/* eslint-enable @typescript-eslint/explicit-function-return-type */

export const PROCESS_COLUMNS = columnsOf(processCounters);
export const THREAD_COLUMNS = columnsOf(threadCounters);

/** CPU time since the capture started; in a snapshot, since birth. */
export interface CpuTime {
  /** The finest total there is. */
  cpuMs: number;
  /** As much of `cpuMs` as is known to be user time. */
  userMs: number;
  /** As much of `cpuMs` as is known to be kernel time. */
  kernelMs: number;
}

/** Which process this is, and what it runs. */
export interface ProcessIdentity {
  /** Unique in the capture, unlike `pid`. */
  id: number;
  pid: number;
  ppid: number;
  /** The kernel's name for it, at most 15 bytes on Linux. */
  name: string;
  /** With what looks like a secret masked. */
  argv: string[] | null;
  /** What it is for, such as `nomad executor`. */
  role: string;
}

/** The last reading of a thread. */
export interface ThreadCounters extends CpuTime, ReturnType<typeof threadCounters> {}

/** The last reading of a process. Its I/O and faults leave out those of its children. */
export interface ProcessCounters extends CpuTime, ReturnType<typeof processCounters> {}

/** A live thread. */
export interface ThreadInfo extends ThreadCounters {
  tid: number;
  name: string;
  /** What it was blocked in at its last reading. */
  waitingIn: string | null;
}

/** A live process. */
export interface ProcessInfo extends ProcessIdentity, ProcessCounters {
  /** The `id` of its parent; null when that is outside the tree. */
  parentId: number | null;
  /** Whether its parent was seen to end before it. */
  orphaned: boolean;
  threads: ThreadInfo[];
}

type Counted<Info, Counters> = Omit<Info, keyof Counters | 'threads'> & { counters: Counters };

// It does not compile until it names every counter. As one function it is too large for V8 to compile again inline.
export function describeProcess(
  process: Counted<ProcessInfo, ProcessCounters>,
  threads: readonly Counted<ThreadInfo, ThreadCounters>[],
): ProcessInfo {
  const { counters } = process;
  const described: ThreadInfo[] = [];
  for (let i = 0; i < threads.length; i++) {
    const { tid, name, waitingIn, counters } = threads[i] as (typeof threads)[number];
    const { state, cpuMs, userMs, kernelMs, runQueueMs, contextSwitches, wakeups } = counters;
    described.push({ tid, name, state, waitingIn, cpuMs, userMs, kernelMs, runQueueMs, contextSwitches, wakeups });
  }
  return {
    id: process.id,
    pid: process.pid,
    ppid: process.ppid,
    parentId: process.parentId,
    name: process.name,
    argv: process.argv,
    role: process.role,
    orphaned: process.orphaned,
    state: counters.state,
    cpuMs: counters.cpuMs,
    userMs: counters.userMs,
    kernelMs: counters.kernelMs,
    estimatedMs: counters.estimatedMs,
    threadCount: counters.threadCount,
    rssBytes: counters.rssBytes,
    pssBytes: counters.pssBytes,
    privateBytes: counters.privateBytes,
    pageFaults: counters.pageFaults,
    majorPageFaults: counters.majorPageFaults,
    readBytes: counters.readBytes,
    writeBytes: counters.writeBytes,
    readCalls: counters.readCalls,
    writeCalls: counters.writeCalls,
    otherBytes: counters.otherBytes,
    threads: described,
  };
}
