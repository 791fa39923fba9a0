import { roundMs } from '../analysis/rounding';
import type { CaptureRecord, SpawnRecord, TickRecord } from '../model/records';
import { SAMPLES_AS_PARENT } from '../model/tree';
import type { CpuTime } from '../model/types';

const TIMES = ['cpuMs', 'userMs', 'kernelMs'] as const;
const TOTALS = [...TIMES, 'unattributedMs'] as const;
const NONE = { cpuMs: 0, userMs: 0, kernelMs: 0, unattributedMs: 0 };

/**
 * Takes what the host starts out of a stream of records, with its descendants and their time. A process cannot be
 * started outside a tree that holds the host: events follow it, and a container's init would adopt it.
 */
export class Exclusion {
  readonly #pass: (record: CaptureRecord) => void;
  readonly #isOwn: (spawn: SpawnRecord) => boolean;
  /** `endedAt` is a count of samples. */
  readonly #processes = new Map<number, { used: CpuTime; threads: Set<number>; endedAt: number }>();
  readonly #threads = new Set<number>();
  readonly #excluded = { ...NONE };
  #last = NONE;
  #samples = 0;
  #hostId: number | undefined;

  /** `isOwn` knows the host's processes whose parent is not in the tree. */
  constructor(pass: (record: CaptureRecord) => void, isOwn: (spawn: SpawnRecord) => boolean) {
    this.#pass = pass;
    this.#isOwn = isOwn;
  }

  readonly apply = (record: CaptureRecord): void => {
    if (record.type === 'tick') this.#pass(this.#reduce(record));
    else if (!this.#takes(record)) this.#pass(record);
  };

  #takes(record: CaptureRecord): boolean {
    const processes = this.#processes;
    switch (record.type) {
      case 'spawn':
        if (record.pid === process.pid) this.#hostId = record.id;
        if (record.ppid !== process.pid && !processes.has(record.parentId ?? -1) && !this.#isOwn(record)) return false;
        processes.set(record.id, { used: NONE, threads: new Set(), endedAt: Infinity });
        return true;
      case 'process': {
        const own = processes.get(record.id);
        if (!own) return false;
        for (const time of TIMES) this.#excluded[time] += record.counters[time] - own.used[time];
        own.used = record.counters;
        return true;
      }
      case 'briefChildren':
        if (record.id !== this.#hostId && !processes.has(record.id)) return false;
        for (const time of TIMES) this.#excluded[time] += record[time];
        this.#excluded.unattributedMs += record.cpuMs;
        return true;
      case 'exit': {
        const own = processes.get(record.id);
        if (!own) return false;
        for (const id of own.threads) this.#threads.delete(id);
        own.endedAt = this.#samples;
        return true;
      }
      case 'threadInfo':
        if (processes.get(record.processId)?.threads.add(record.id)) this.#threads.add(record.id);
        return this.#threads.has(record.id);
      case 'thread':
      case 'threadExit':
        return this.#threads.has(record.id);
      case 'exec':
      case 'orphan':
      case 'peak':
      case 'resources':
        return processes.has(record.id ?? -1);
      default:
        return false;
    }
  }

  #reduce(tick: TickRecord): TickRecord {
    this.#samples++;
    for (const [id, { endedAt }] of this.#processes)
      if (this.#samples - endedAt > SAMPLES_AS_PARENT) this.#processes.delete(id);
    const reduced = { ...tick };
    // Rounding must not make a total fall.
    for (const total of TOTALS)
      reduced[total] = Math.max(this.#last[total], roundMs(tick[total] - this.#excluded[total]));
    return (this.#last = reduced);
  }
}
