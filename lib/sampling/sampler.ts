import { EventEmitter } from 'node:events';
import { Analysis } from '../analysis/analysis';
import type { AnalysisEvents } from '../analysis/events';
import { roundMs } from '../analysis/rounding';
import { checkRules, invalid, isPath } from '../model/checks';
import { ProcscopeError } from '../model/errors';
import type { CaptureRecord, SpawnRecord } from '../model/records';
import type { ProcessNode } from '../model/tree';
import type { ExitEvent, ExitStatus, Finding, ProcessEvent, Sample, Snapshot, Summary } from '../model/types';
import type * as Keepers from '../recording/keeper';
import type { RecordingWriter } from '../recording/writer';
import type { NativeCapture, NativeTarget } from './addon';
import { Decoder, type Replies } from './decode/decoder';
import { Deferred } from './deferred';
import { Exclusion } from './exclusion';
import { endKnown } from './kill-known';
import { checkKillOptions, type KillOptions, type KillResult } from './kill-tree';
import type { LauncherChannel } from './launcher/channel';
import type { Checked, WatchOptions } from './options';
import { SampleQueue } from './sample-queue';
import { startCapture, type Started } from './start-capture';
import { SyscallLooks } from './syscalls/looks';
import { type Root, throwIfAllMissing } from './target';
import type { Task, TaskHost, TrackOptions } from './tasks/task';
import { NAME, Tasks } from './tasks/tasks';

/** A host that watches itself is held up until the first sample, so that nothing that it starts next is missed. */
const LONGEST_START_MS = 100;

/** The events of a Sampler, and what their listeners get. */
export interface SamplerEvents {
  sample: [sample: Sample];
  /** Also sent, at the start, for each process that was already running. */
  spawn: [event: ProcessEvent];
  exec: [event: ProcessEvent];
  exit: [event: ExitEvent];
  /** Once for each kind and role, and again if a note grows to a warning. The Summary has the strongest evidence. */
  finding: [finding: Finding];
  /** @internal Each time that a warning is seen to hold, with the evidence of that time. */
  warning: [finding: Finding];
  /** The last event of a capture that did not fail. */
  end: [summary: Summary];
  /** The last event of one that did. It is sent only if someone listens. */
  error: [error: ProcscopeError];
}

/** @internal How `watch` and `launch` differ. */
export interface Subject {
  readonly target: NativeTarget | Promise<NativeTarget> | Started;
  /** Whether it is an error that the target is already gone. */
  readonly mustExist: boolean;
  readonly command?: string[];
  readonly wholeMachine?: true;
  readonly gaps?: string[];
  /** Whether only the Summary is wanted, so that the samples can wait. */
  readonly isUnattended?: boolean;
  /** Called once the first sample is taken. No event is sent until it resolves. */
  release?(): Promise<unknown>;
  /** Called once, when sampling is over. `stopped` says that it may be over before the target is. */
  finish(stopped: boolean): Promise<ExitStatus>;
  keepAlive?(keep: boolean): void;
  /** To a launcher that is running anyway, and that as an ancestor may trace the tree. */
  readonly channel?: LauncherChannel | undefined;
}

/** A capture in progress. It ends when its tree does, or when it is stopped. */
export class Sampler extends EventEmitter<SamplerEvents> implements AsyncIterable<Sample>, Disposable, AsyncDisposable {
  /** The final Summary. It rejects if the capture fails, but never as an unhandled rejection. */
  readonly done: Promise<Summary>;
  /** Resolves once the first sample has arrived. Whatever is seen to start from then on counts from its birth. It rejects as `done` does. */
  readonly ready: Promise<void>;

  readonly #ready = new Deferred<void>();
  readonly #tasks = new Tasks();
  readonly #keeper: Keepers.Keeper | undefined;
  /** By request, for `sampleNow`. */
  readonly #awaited = new Map<number, Deferred<Sample>>();
  /** They wait for the start record. */
  #earlyMarks: CaptureRecord[] | undefined = [];
  readonly #subject: Subject;
  readonly #decoder: Decoder;
  readonly #analysis: Analysis;
  readonly #writer: RecordingWriter | undefined;
  readonly #queues = new Set<SampleQueue>();
  #events: { name: keyof AnalysisEvents; event: AnalysisEvents[keyof AnalysisEvents] }[] = [];
  #capture: NativeCapture | undefined;
  #looks: SyscallLooks | undefined;
  #exclusion: Exclusion | undefined;
  #referenced = true;
  #isReady = false;
  #stopped = false;
  #over = false;

  /** @internal */
  constructor(subject: Subject, options: Checked<WatchOptions>, writer: RecordingWriter | undefined) {
    super();
    this.#subject = subject;
    this.#decoder = new Decoder(options, subject.command);
    if (subject.wholeMachine) this.#decoder.start.wholeMachine = true;
    this.#writer = writer;
    this.#analysis = new Analysis(
      this.#decoder.start,
      {
        wants: (name) => this.listenerCount(name) > 0 || (name === 'sample' && this.#queues.size > 0),
        put: (name, event) => this.#events.push({ name, event }),
      },
      this.#tasks.lineage,
      this.#tasks,
    );
    if (options.keepMs !== undefined) {
      // eslint-disable-next-line @typescript-eslint/no-require-imports -- it brings in the recording format and zlib
      this.#keeper = new (require('../recording/keeper') as typeof Keepers).Keeper(options.keepMs, this.#analysis.tree);
    }
    this.ready = this.#ready.promise;
    this.done = this.#run(options);
    this.done.catch(() => {});
  }

  /** Ends the capture, and not the processes. Returns `done`. */
  stop(): Promise<Summary> {
    if (!this.#stopped && !this.#over) {
      this.#stopped = true;
      this.#capture?.stop();
      this.#applyReference();
    }
    return this.done;
  }

  /** The Summary of the samples that have arrived so far. */
  summary(): Summary {
    return this.#analysis.summary();
  }

  /** The live processes, as of the samples that have arrived so far. */
  tree(): Snapshot {
    return this.#analysis.tree.snapshot();
  }

  /** Takes a sample of every process now. The events up to it have been emitted. After the end, gives the last one. */
  async sampleNow(): Promise<Sample> {
    if (!this.#isReady) await this.ready;
    if (!this.#capture) return this.done.then(() => this.#analysis.sample());
    const answer = new Deferred<Sample>();
    this.#awaited.set(this.#capture.sampleNow(), answer);
    this.#applyReference();
    return answer.promise;
  }

  /** Gives a process and its descendants figures of their own. One that is outside the tree joins it. */
  track(root: Root, options: TrackOptions = {}): Task {
    if (this.#stopped || (this.#isReady && !this.#capture) || this.#over)
      throw invalid('the capture has ended, so nothing can be tracked');
    const host: TaskHost = {
      analysis: this.#analysis,
      apply: this.#note,
      refresh: () => this.#refresh(),
      kill: (list, checked) => this.#kill(list, checked),
    };
    return this.#tasks.track(host, this.#capture, root, options);
  }

  /** Names this instant, in the Summary and in recordings. It does nothing after the end. */
  mark(name: string): void {
    checkRules({ name: name ?? null }, { name: NAME });
    const record = { type: 'mark', name, timeMs: roundMs(this.#capture?.nowMs() ?? 0) } as const;
    if (this.#earlyMarks) this.#earlyMarks.push(record);
    else if (this.#capture) this.#note(record);
  }

  /** Writes the last `keepMs`, up to now, as a recording. It also works after the end. */
  save(file: string | URL): Promise<void> {
    const keeper = this.#keeper;
    if (!keeper) throw invalid('nothing is kept to save; set the option keepMs');
    if (!isPath(file)) throw invalid('the recording must be a path', file);
    if (this.#writer?.holds(file)) throw invalid('the recording must be another file than the option output', file);
    return this.ready.then(() => this.#refresh()).then(() => keeper.save(file));
  }

  /** Ends all the processes of the tree but the host, known orphans included, as `killTree` does. It also works after the end. */
  killTree(options: KillOptions = {}): Promise<KillResult> {
    return this.#kill(() => this.#analysis.tree.processes.values(), checkKillOptions(options));
  }

  /** @internal Leaves the host's descendants out of every figure. Call it before the first sample arrives. */
  excludeOwn(isOwn: (spawn: SpawnRecord) => boolean): void {
    this.#exclusion = new Exclusion(this.#apply, isOwn);
  }

  /** Keeps Node running while the capture does, which is the default. */
  ref(): this {
    this.#referenced = true;
    this.#applyReference();
    return this;
  }

  /** Lets Node exit in mid-capture. */
  unref(): this {
    this.#referenced = false;
    this.#applyReference();
    return this;
  }

  /** The samples from now on. Leaving the loop does not stop the capture. */
  [Symbol.asyncIterator](): AsyncIterableIterator<Sample> {
    const queue: SampleQueue = new SampleQueue(() => this.#queues.delete(queue));
    if (this.#over) queue.end(this.done);
    else this.#queues.add(queue);
    return queue;
  }

  [Symbol.dispose](): void {
    void this.stop();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.stop().catch(() => {});
  }

  #refresh(): Promise<unknown> {
    return this.sampleNow().catch(() => {});
  }

  #kill(list: () => Iterable<ProcessNode>, options: Required<KillOptions>): Promise<KillResult> {
    if (this.#subject.wholeMachine) throw invalid('the processes of a whole machine cannot be ended');
    return endKnown(() => this.#refresh().then(() => [...list()]), this.#decoder.starts, options);
  }

  #applyReference(): void {
    // Whoever stops a capture is waiting for its end.
    const keep = this.#referenced || (!this.#over && (this.#stopped || !this.#isReady || this.#awaited.size > 0));
    this.#capture?.keepAlive(keep);
    this.#subject.keepAlive?.(keep);
  }

  async #run(options: Checked<WatchOptions>): Promise<Summary> {
    const stop = (): void => void this.stop();
    this.#stopped = options.signal?.aborted ?? false;
    options.signal?.addEventListener('abort', stop);
    try {
      await this.#sample(options);
      const status = await this.#subject.finish(this.#stopped);
      for (const reason of this.#subject.gaps ?? []) this.#apply({ type: 'gap', reason });
      this.#tasks.close();
      this.#apply({ type: 'end', ...status });
      this.#flush();
      this.#deliver();
      const summary = this.summary();
      this.#emitSafely('end', summary);
      return summary;
    } catch (cause) {
      const error =
        cause instanceof ProcscopeError ? cause : new ProcscopeError('ERR_SAMPLING_FAILED', String(cause), { cause });
      await this.#subject.finish(true);
      this.#tasks.close(error);
      this.#ready.reject(error);
      if (this.listenerCount('error') > 0) this.#emitSafely('error', error);
      throw error;
    } finally {
      options.signal?.removeEventListener('abort', stop);
      this.#writer?.close();
      this.#over = true;
      this.#applyReference();
      for (const queue of this.#queues) queue.end(this.done);
      this.#queues.clear();
      for (const { resolve, reject } of this.#awaited.values())
        this.done.then(() => resolve(this.#analysis.sample()), reject);
      this.#awaited.clear();
    }
  }

  async #sample(options: Checked<WatchOptions>): Promise<void> {
    const subject = this.#subject;
    // A watched target starts being sampled before watch() returns.
    const aimed = subject.target instanceof Promise ? await subject.target : subject.target;
    const mustKeepUp = options.syscalls || this.#writer !== undefined;
    const started = 'capture' in aimed ? aimed : startCapture(aimed, options, subject.isUnattended && !mustKeepUp);
    const { capture, target } = started;
    try {
      this.#capture = capture;
      this.#applyReference();
      this.#tasks.connect(capture);
      if (this.#stopped) capture.stop();
      if (target.kind === 'pids' && target.pids.includes(process.pid)) capture.awaitStart(LONGEST_START_MS);
      await new Promise<void>((resolve) => (started.wake = resolve));
      if (subject.release) await subject.release();
      if (options.syscalls) this.#looks = new SyscallLooks(this.#analysis.tree, subject.channel, this.#apply);
      await this.#consume(started);
    } finally {
      this.#capture = undefined;
      capture.close();
      this.#looks?.close();
    }
  }

  #consume(started: Started): Promise<void> {
    const { capture, target } = started;
    return new Promise((resolve, reject: (error: Error) => void) => {
      const decode = (words: Float64Array): void => {
        try {
          const ended = this.#decoder.decode(words, this.#exclusion?.apply ?? this.#apply, this.#replies);
          if (this.#subject.mustExist) throwIfAllMissing(target, this.#analysis.tree.missing);
          this.#flush();
          if (!this.#isReady) this.#becomeReady();
          if (ended) resolve();
        } catch (error) {
          this.#events = [];
          reject(error as Error);
        }
      };
      // Listeners run after the batch is decoded, so that their time does not count against our budget.
      started.wake = () => {
        capture.drain(decode);
        this.#looks?.consider();
        this.#deliver();
      };
      started.wake();
    });
  }

  #becomeReady(): void {
    this.#isReady = true;
    this.#ready.resolve();
    this.#applyReference();
  }

  readonly #replies: Replies = {
    root: (request, id) => this.#tasks.identify(request, id),
    answer: (last) => {
      for (const [request, answer] of this.#awaited) {
        if (request > last) break;
        answer.resolve(this.#analysis.sample());
        this.#awaited.delete(request);
      }
      this.#applyReference();
    },
  };

  /** For a record that does not come from the sampling thread. */
  readonly #note = (record: CaptureRecord): void => {
    this.#apply(record);
    this.#flush();
  };

  readonly #apply = (record: CaptureRecord): void => {
    if (record.type === 'missing' && !this.#subject.mustExist) return;
    this.#analysis.apply(record);
    this.#writer?.add(record);
    this.#keeper?.add(record);
    if (record.type === 'tick') {
      this.#looks?.noteActivity();
      this.#tasks.afterSample();
    } else if (record.type === 'start') {
      this.#earlyMarks?.forEach(this.#apply);
      this.#earlyMarks = undefined;
    }
  };

  /** A full disk ends the recording, and not the capture. */
  #flush(): void {
    const detail = this.#writer?.flush();
    if (detail !== undefined) this.#apply({ type: 'gap', reason: 'recording-failed', detail });
  }

  #deliver(): void {
    const events = this.#events;
    this.#events = [];
    for (const { name, event } of events) {
      if (name === 'sample' && this.#queues.size > 0) for (const queue of this.#queues) queue.push(event as Sample);
      this.#emitSafely(name, event);
    }
  }

  /** What a listener throws is an uncaught exception, as with any emitter that the event loop drives. */
  #emitSafely(name: keyof SamplerEvents, event: unknown): void {
    try {
      (this as EventEmitter).emit(name, event);
    } catch (error) {
      process.nextTick(() => {
        throw error;
      });
    }
  }
}
