// Reads the batches that native/core/records.h describes.
import { NameMasker } from '../../analysis/secrets/titles';
import { RowReader } from '../../model/columns';
import { PROCESS_COLUMNS, processCounters, THREAD_COLUMNS, threadCounters } from '../../model/counters';
import { type ErrorCode, ProcscopeError } from '../../model/errors';
import { type CaptureRecord, LEAST_LISTED, type StartRecord } from '../../model/records';
import { toTimestamp } from '../../model/timestamp';
import type { MissingTarget } from '../../model/types';
import type { Checked, WatchOptions } from '../options';
import { currentPlatform } from '../system/platform';
import { signalName } from '../system/signals';
import { describeMissing } from '../target';
import { Forks } from './forks';
import { KernelThreads } from './kernel-threads';
import { type Label, labeller, type Labeller, splitAtNul } from './labels';

const enum Kind {
  Start,
  Missing,
  Spawn,
  Exec,
  Orphan,
  Process,
  Exit,
  ThreadInfo,
  Thread,
  ThreadExit,
  Gap,
  Tick,
  Failure,
  End,
  Peak,
  BriefChildren,
  Resources,
  Cgroup,
  Load,
  Root,
  Answer,
}

type RecordKind = Exclude<Kind, Kind.End | Kind.Root | Kind.Answer>;

/** The replies to the requests of a NativeCapture. They are no records. */
export interface Replies {
  /** The process has been spawned by the end of the sample. */
  root(request: number, id: number | null): void;
  /** The sample that has just closed was taken after that request. */
  answer(request: number): void;
}

const UNASKED: Replies = { root() {}, answer() {} };

/** As native/core/readings.h cuts those that it reads. */
const LONGEST_COMMAND = 32 * 1024;

/** Threads in a row mostly have one name and one wait, and so need only one copy of each. */
function sharer(): (text: string) => string {
  let last = '';
  return (text) => (text === last ? last : (last = text));
}

export class Decoder {
  /** What is known before the sampling thread has spoken. */
  readonly start: StartRecord;
  /** Of each live process, by its id: what tells it from the next owner of its pid. */
  readonly starts = new Map<number, number>();
  readonly #label: Labeller;
  readonly #names: NameMasker;
  readonly #forks = new Forks();
  readonly #kernelThreads = new KernelThreads();
  readonly #rows = new RowReader();
  readonly #shareName = sharer();
  readonly #shareWait = sharer();
  #words: Float64Array = new Float64Array();
  #bytes: Buffer | undefined;
  #at = 0;

  constructor(options: Checked<WatchOptions>, command?: readonly string[]) {
    const { intervalMs, syscalls, thresholds, limits, top = 0 } = options;
    this.#names = new NameMasker(options.args);
    this.#label = labeller(options, undefined, this.#names);
    // The user's rules are for processes, and may throw.
    const own =
      command && labeller({ ...options, roles: {} }, splitAtNul)('', command.join('\0').slice(0, LONGEST_COMMAND));
    this.start = {
      type: 'start',
      startedAt: toTimestamp(Date.now()),
      platform: currentPlatform(),
      sources: [],
      clockStepMs: 0,
      lightIntervalMs: 0,
      lightShare: 0,
      intervalMs,
      hostPid: process.pid,
      command: own ? (own.argv ?? [own.role]) : null,
      syscalls,
      thresholds,
      limits,
      listed: Math.max(LEAST_LISTED, top),
    };
  }

  /** Returns whether the stream has ended, and throws if it ended in a failure. */
  decode(words: Float64Array, onRecord: (record: CaptureRecord) => void, replies = UNASKED): boolean {
    this.#words = words;
    this.#bytes = undefined;
    this.#at = 0;
    while (this.#at < words.length) {
      const kind: Kind = this.#number();
      if (kind === Kind.End) return true;
      if (kind === Kind.Root) replies.root(this.#number(), this.#optional());
      else if (kind === Kind.Answer) replies.answer(this.#number());
      else onRecord(this.#record(kind));
    }
    return false;
  }

  // The fields of an object literal are evaluated in order, which is the order of the stream. The frequent
  // ones are not nested, as V8 copies those slowly.
  #record(kind: RecordKind): CaptureRecord {
    switch (kind) {
      case Kind.Tick:
        return {
          type: 'tick',
          timeMs: this.#number(),
          cpuMs: this.#number(),
          userMs: this.#number(),
          kernelMs: this.#number(),
          unattributedMs: this.#number(),
          unattributedSinceMs: this.#optional(),
          dropped: this.#number(),
          late: this.#number(),
          throttled: this.#number(),
          ownCpuMs: this.#number(),
          partial: this.#number(),
        };
      case Kind.Process: {
        const id = this.#number();
        const sinceMs = this.#optional();
        const counters = processCounters(this.#row(PROCESS_COLUMNS.length));
        return { type: 'process', id, sinceMs, counters };
      }
      case Kind.Thread: {
        const id = this.#number();
        const sinceMs = this.#optional();
        const counters = threadCounters(this.#row(THREAD_COLUMNS.length));
        return { type: 'thread', id, sinceMs, counters };
      }
      default:
        return this.#rareRecord(kind);
    }
  }

  // Apart from the frequent ones, so that V8 has less to compile.
  #rareRecord(kind: Exclude<RecordKind, Kind.Tick | Kind.Process | Kind.Thread>): CaptureRecord {
    switch (kind) {
      case Kind.ThreadInfo:
        return {
          type: 'threadInfo',
          id: this.#number(),
          processId: this.#number(),
          tid: this.#number(),
          name: this.#shareName(this.#names.alone(this.#text())),
          waitingIn: this.#shareWait(this.#text()) || null,
        };
      case Kind.ThreadExit:
        return { type: 'threadExit', id: this.#number() };
      case Kind.Spawn: {
        const [id, timeMs, pid, ppid] = [this.#number(), this.#number(), this.#number(), this.#number()];
        const [parentId, born] = [this.#optional(), this.#number() === 1];
        this.starts.set(id, this.#number());
        if (this.start.wholeMachine) this.#kernelThreads.noteSpawn(id, pid, ppid, parentId);
        const { name, argv, role } = this.#program(id, parentId);
        return { type: 'spawn', id, timeMs, pid, ppid, parentId, born, name, argv, role };
      }
      case Kind.Exec: {
        const [id, timeMs] = [this.#number(), this.#number()];
        const { name, argv, role } = this.#program(id);
        return { type: 'exec', id, timeMs, name, argv, role };
      }
      case Kind.Orphan:
        return { type: 'orphan', id: this.#number(), ppid: this.#number(), parentId: this.#optional() };
      case Kind.Exit: {
        const [id, timeMs, exitCode, signal] = [this.#number(), this.#number(), this.#optional(), this.#optional()];
        this.#forks.forget(id);
        this.#kernelThreads.forget(id);
        this.starts.delete(id);
        return { type: 'exit', id, timeMs, exitCode, exitSignal: signal === null ? null : signalName(signal) };
      }
      case Kind.Peak:
        return { type: 'peak', id: this.#optional(), rssBytes: this.#number() };
      case Kind.BriefChildren:
        return {
          type: 'briefChildren',
          id: this.#number(),
          sinceMs: this.#optional(),
          cpuMs: this.#number(),
          userMs: this.#number(),
          kernelMs: this.#number(),
        };
      case Kind.Resources:
        return {
          type: 'resources',
          id: this.#number(),
          descriptors: this.#optional(),
          descriptorLimit: this.#optional(),
          sockets: this.#optional(),
          directories: this.#optional(),
          sharedBytes: this.#optional(),
          cgroupId: this.#optional(),
          zombies: this.#number(),
          forked: this.#number() === 1,
          affinity: this.#optional(),
        };
      case Kind.Cgroup:
        return {
          type: 'cgroup',
          id: this.#number(),
          quotaCores: this.#optional(),
          periods: this.#optional(),
          throttledPeriods: this.#optional(),
          memoryLimitBytes: this.#optional(),
          oomKills: this.#optional(),
          taskLimit: this.#optional(),
          path: this.#text(),
        };
      case Kind.Load:
        return { type: 'load', timeMs: this.#number(), idleMs: this.#number() };
      case Kind.Missing: {
        const [pid, owner, code] = [this.#number(), this.#optional(), this.#text() as MissingTarget['code']];
        return { type: 'missing', pid, code, message: describeMissing(pid, code, owner) };
      }
      case Kind.Gap: {
        const [reason = '', detail] = this.#text().split(': ');
        return { type: 'gap', reason, ...(detail && { detail }) };
      }
      case Kind.Start:
        return {
          ...this.start,
          startedAt: toTimestamp(this.#number()),
          clockStepMs: this.#number(),
          lightIntervalMs: this.#number(),
          lightShare: this.#number(),
          sources: this.#text().split(','),
        };
      case Kind.Failure:
        throw new ProcscopeError(this.#text() as ErrorCode, this.#text());
    }
  }

  #program(id: number, parentId?: number | null): Label {
    const [name, line] = [this.#text(), this.#optionalText()];
    const label = this.#label(name, line);
    label.role = this.#forks.roleOf(id, parentId, line, label);
    label.role = this.#kernelThreads.roleOf(id, line, label);
    return label;
  }

  #row(length: number): RowReader {
    return this.#rows.seek(this.#words, (this.#at += length) - length);
  }

  #number(): number {
    return this.#words[this.#at++] ?? NaN;
  }

  #optional(): number | null {
    const value = this.#words[this.#at++] ?? NaN;
    return Number.isNaN(value) ? null : value;
  }

  #text(): string {
    return this.#optionalText() ?? '';
  }

  #optionalText(): string | null {
    const length = this.#optional();
    if (length === null) return null;
    const start = this.#at * Float64Array.BYTES_PER_ELEMENT;
    this.#at += Math.ceil(length / Float64Array.BYTES_PER_ELEMENT);
    return (this.#bytes ??= Buffer.from(this.#words.buffer)).toString('utf8', start, start + length);
  }
}
