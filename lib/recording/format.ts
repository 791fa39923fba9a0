// The lines of a recording, as docs/recording.md specifies them. Frequent records are arrays of differences.
import { RowReader } from '../model/columns';
import { PROCESS_COLUMNS, processCounters, THREAD_COLUMNS, threadCounters } from '../model/counters';
import { formatCount } from '../model/format';
import { type CaptureRecord, TICK_COLUMNS, type TickRecord } from '../model/records';
import { applyDifferences, differences, toMicros, toValues, type Values } from './differences';
import { type Layout, toHeader } from './header';
import { toRecord } from './shapes';

/** Twice the limits of native/core/tracker.cc, as the starts of a sample can be written before its exits. */
const MOST_PROCESSES = 100_000;
const MOST_THREADS = 400_000;
export const MOST_TASKS = 10_000;

const MICROS_PER_MS = 1000;
const ms = (micros: number | undefined): number => (micros || 0) / MICROS_PER_MS;
const unknown = (columns: readonly unknown[]): Values => new Array<number>(columns.length).fill(NaN);

/** The last values of the tick, and of each live process and thread. Writer and reader keep the same. */
class Memory {
  tick: Values = unknown(TICK_COLUMNS).fill(0);
  readonly #processes = new Map<number, { values: Values; threads: Set<number> }>();
  readonly #threads = new Map<number, { values: Values; processId: number }>();
  readonly #tasks = new Set<number>();

  process(id: number): { values: Values; threads: Set<number> } {
    return this.#processes.get(id) ?? notAlive('process', id);
  }

  thread(id: number): { values: Values; processId: number } {
    return this.#threads.get(id) ?? notAlive('thread', id);
  }

  follow(record: CaptureRecord): void {
    if (record.type === 'spawn') {
      if (this.#processes.has(record.id)) throw new RangeError(`process ${record.id} starts twice`);
      if (this.#processes.size === MOST_PROCESSES) throw tooMany(MOST_PROCESSES, 'processes');
      this.#processes.set(record.id, { values: unknown(PROCESS_COLUMNS), threads: new Set() });
    } else if (record.type === 'threadInfo' && !this.#threads.has(record.id)) {
      if (this.#threads.size === MOST_THREADS) throw tooMany(MOST_THREADS, 'threads');
      this.process(record.processId).threads.add(record.id);
      this.#threads.set(record.id, { values: unknown(THREAD_COLUMNS), processId: record.processId });
    } else if (record.type === 'threadExit') {
      this.process(this.thread(record.id).processId).threads.delete(record.id);
      this.#threads.delete(record.id);
    } else if (record.type === 'exit') {
      for (const id of this.process(record.id).threads) this.#threads.delete(id);
      this.#processes.delete(record.id);
    } else if (
      record.type === 'exec' ||
      record.type === 'orphan' ||
      record.type === 'briefChildren' ||
      record.type === 'resources'
    ) {
      this.process(record.id);
    } else if (record.type === 'peak' && record.id !== null) {
      this.process(record.id);
    } else if (record.type === 'syscalls') {
      this.thread(record.id);
    } else if (record.type === 'task') {
      if (this.#tasks.has(record.id)) throw new RangeError(`task ${record.id} starts twice`);
      if (this.#tasks.add(record.id).size > MOST_TASKS) throw tooMany(MOST_TASKS, 'tasks');
      for (const id of record.processIds) this.process(id);
    } else if (record.type === 'taskEnd' && !this.#tasks.delete(record.id)) {
      notAlive('task', record.id);
    }
  }
}

function tooMany(most: number, kinds: string): RangeError {
  return new RangeError(`over ${formatCount(most)} ${kinds} are alive, which no capture writes`);
}

function notAlive(kind: string, id: number): never {
  throw new RangeError(`it names ${kind} ${id}, which is not alive`);
}

export class LineEncoder {
  readonly #memory = new Memory();

  encode(record: CaptureRecord): string {
    const memory = this.#memory;
    if (record.type === 'tick') {
      const values = toValues(TICK_COLUMNS, record);
      const line = ['s', this.#ago(record.unattributedSinceMs), ...differences(values, memory.tick)];
      memory.tick = values;
      return JSON.stringify(line);
    }
    if (record.type === 'process' || record.type === 'thread') {
      const isProcess = record.type === 'process';
      const last = isProcess ? memory.process(record.id) : memory.thread(record.id);
      const values = isProcess ? toValues(PROCESS_COLUMNS, record.counters) : toValues(THREAD_COLUMNS, record.counters);
      const line = [isProcess ? 'p' : 't', record.id, this.#ago(record.sinceMs), ...differences(values, last.values)];
      last.values = values;
      return JSON.stringify(line);
    }
    memory.follow(record);
    return JSON.stringify(record.type === 'start' ? toHeader(record) : record);
  }

  #ago(timeMs: number | null): number | null {
    return timeMs === null ? null : (this.#memory.tick[0] ?? 0) - toMicros(timeMs);
  }
}

/** Reads the lines after the header. It gives undefined for a kind that it does not know, and throws for damage. */
export class LineDecoder {
  readonly #memory = new Memory();
  readonly #rows = new RowReader(MICROS_PER_MS);
  readonly #layout: Layout;

  constructor(layout: Layout) {
    this.#layout = layout;
  }

  decode(line: unknown): CaptureRecord | undefined {
    if (Array.isArray(line)) return this.#counters(line);
    const record = toRecord(line);
    if (record) this.#memory.follow(record);
    return record;
  }

  #counters(line: readonly unknown[]): CaptureRecord | undefined {
    const kind = line[0];
    if (kind === 's') return this.#tick(line);
    const id = line[1] as number;
    if (kind === 'p') {
      const { values } = this.#memory.process(id);
      applyDifferences(values, this.#layout.p, line, 3);
      const counters = processCounters(this.#rows.seek(values));
      return { type: 'process', id, sinceMs: this.#since(line[2]), counters };
    }
    if (kind === 't') {
      const { values } = this.#memory.thread(id);
      applyDifferences(values, this.#layout.t, line, 3);
      const counters = threadCounters(this.#rows.seek(values));
      return { type: 'thread', id, sinceMs: this.#since(line[2]), counters };
    }
    if (typeof kind !== 'string') throw new RangeError('it is of no known kind');
    return undefined;
  }

  #since(ago: unknown): number | null {
    if (ago !== null && !Number.isInteger(ago)) throw new RangeError('a time is not a number');
    return ago === null ? null : ms((this.#memory.tick[0] ?? 0) - (ago as number));
  }

  #tick(line: readonly unknown[]): TickRecord {
    const unattributedSinceMs = this.#since(line[1]);
    const values = this.#memory.tick;
    const step = line[2 + this.#layout.timeColumn];
    if (step !== undefined && !(typeof step === 'number' && step >= 0 && step < 2 ** 53))
      throw new RangeError('time runs backwards');
    applyDifferences(values, this.#layout.s, line, 2);
    // The indexes are those of TICK_COLUMNS.
    return {
      type: 'tick',
      timeMs: ms(values[0]),
      cpuMs: ms(values[1]),
      userMs: ms(values[3]),
      kernelMs: ms(values[4]),
      unattributedMs: ms(values[5]),
      unattributedSinceMs,
      dropped: values[8] || 0,
      late: values[6] || 0,
      throttled: values[7] || 0,
      ownCpuMs: ms(values[2]),
      partial: values[9] || 0,
    };
  }
}
