import { EventEmitter } from 'node:events';
import { Analysis } from '../analysis/analysis';
import type { AnalysisEvents } from '../analysis/events';
import { ProcscopeError } from '../model/errors';
import type { CaptureRecord } from '../model/records';
import type { ExitEvent, ExitStatus, Finding, ProcessEvent, Sample, Snapshot, Summary } from '../model/types';
import { RecordingWriter } from '../recording/writer';
import { addon, type NativeCapture, type NativeTarget } from './addon';
import { Decoder } from './decoder';
import type { LauncherChannel } from './launcher-channel';
import type { Checked, WatchOptions } from './options';
import { SampleQueue } from './sample-queue';
import { SyscallLooks } from './syscall-looks';
import { throwIfAllMissing } from './target';

/** The events of a Sampler, and what their listeners get. */
export interface SamplerEvents {
  sample: [sample: Sample];
  /** Also sent, at the start, for each process that was already running. */
  spawn: [event: ProcessEvent];
  exec: [event: ProcessEvent];
  exit: [event: ExitEvent];
  /** Once for each kind and role, and again if a note grows to a warning. The Summary has the strongest evidence. */
  finding: [finding: Finding];
  /** The last event of a capture that did not fail. */
  end: [summary: Summary];
  /** The last event of one that did. It is sent only if someone listens. */
  error: [error: ProcscopeError];
}

/** @internal How `watch` and `launch` differ. */
export interface Subject {
  readonly target: NativeTarget | Promise<NativeTarget>;
  /** Whether it is an error that the target is already gone. */
  readonly mustExist: boolean;
  readonly command?: string[];
  readonly gaps?: string[];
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

  readonly #subject: Subject;
  readonly #decoder: Decoder;
  readonly #analysis: Analysis;
  readonly #writer: RecordingWriter | undefined;
  readonly #queues = new Set<SampleQueue>();
  #events: { name: keyof AnalysisEvents; event: AnalysisEvents[keyof AnalysisEvents] }[] = [];
  #capture: NativeCapture | undefined;
  #looks: SyscallLooks | undefined;
  #wake = (): void => {};
  #referenced = true;
  #stopped = false;
  #over = false;

  /** @internal */
  constructor(subject: Subject, options: Checked<WatchOptions>, writer: RecordingWriter | undefined) {
    super();
    this.#subject = subject;
    this.#decoder = new Decoder(options, subject.command);
    this.#writer = writer;
    this.#analysis = new Analysis(this.#decoder.start, {
      wants: (name) => this.listenerCount(name) > 0 || (name === 'sample' && this.#queues.size > 0),
      put: (name, event) => this.#events.push({ name, event }),
    });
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

  #applyReference(): void {
    // Whoever stops a capture is waiting for its end.
    const keep = this.#referenced || (this.#stopped && !this.#over);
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
      if (this.listenerCount('error') > 0) this.#emitSafely('error', error);
      throw error;
    } finally {
      options.signal?.removeEventListener('abort', stop);
      this.#writer?.close();
      this.#over = true;
      this.#applyReference();
      for (const queue of this.#queues) queue.end(this.done);
      this.#queues.clear();
    }
  }

  async #sample({ intervalMs, cpuBudgetPercent, pss, processEvents, syscalls }: Checked<WatchOptions>): Promise<void> {
    const subject = this.#subject;
    // A watched target starts being sampled before watch() returns.
    const target = subject.target instanceof Promise ? await subject.target : subject.target;
    const capture = addon().capture({ target, intervalMs, cpuBudgetPercent, pss, processEvents }, () => this.#wake());
    try {
      this.#capture = capture;
      this.#applyReference();
      if (this.#stopped) capture.stop();
      await new Promise<void>((resolve) => (this.#wake = resolve));
      if (subject.release) await subject.release();
      if (syscalls) this.#looks = new SyscallLooks(this.#analysis.tree, subject.channel, this.#apply);
      await this.#consume(capture, target);
    } finally {
      this.#capture = undefined;
      capture.close();
      this.#looks?.close();
    }
  }

  #consume(capture: NativeCapture, target: NativeTarget): Promise<void> {
    return new Promise((resolve, reject: (error: Error) => void) => {
      const decode = (words: Float64Array): void => {
        try {
          const ended = this.#decoder.decode(words, this.#apply);
          if (this.#subject.mustExist) throwIfAllMissing(target, this.#analysis.tree.missing);
          this.#flush();
          if (ended) resolve();
        } catch (error) {
          this.#events = [];
          reject(error as Error);
        }
      };
      // Listeners run after the batch is decoded, so that their time does not count against our budget.
      this.#wake = () => {
        capture.drain(decode);
        this.#looks?.consider();
        this.#deliver();
      };
      this.#wake();
    });
  }

  readonly #apply = (record: CaptureRecord): void => {
    if (record.type === 'missing' && !this.#subject.mustExist) return;
    this.#analysis.apply(record);
    if (record.type === 'tick') this.#looks?.noteActivity();
    this.#writer?.add(record);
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

/** @internal Opens the recording first, so that a bad path fails before anything has started. */
export function withOutput<T>({ output }: WatchOptions, start: (writer: RecordingWriter | undefined) => T): T {
  const writer = output === undefined ? undefined : new RecordingWriter(output);
  try {
    return start(writer);
  } catch (error) {
    writer?.close();
    throw error;
  }
}
