import { constants } from 'node:os';
import type { Readable, Writable } from 'node:stream';
import { invalid } from '../model/checks';
import type { ExitStatus } from '../model/types';
import type { RecordingWriter } from '../recording/writer';
import { Command } from './launcher/command';
import type { Original } from './launcher/original';
import { type Checked, checkOptions, LAUNCH_RULES, type LaunchOptions } from './options';
import { Sampler } from './sampler';
import { withOutput } from './with-output';

/** A Sampler that started its own command. The capture ends when the command does. */
export class LaunchedSampler extends Sampler {
  /** The command's own pid, once it runs. */
  readonly started: Promise<number>;
  /** How the command ended, even if the capture was stopped before that. */
  readonly exited: Promise<ExitStatus>;
  /** Null unless `stdio` makes it a pipe, as the default does. */
  readonly stdin: Writable | null;
  /** Read it or set `stdio`: a command blocks once its pipe is full. */
  readonly stdout: Readable | null;
  readonly stderr: Readable | null;
  readonly #command: Command;

  /** @internal */
  constructor(command: Command, options: Checked<LaunchOptions>, writer: RecordingWriter | undefined) {
    super(command, options, writer);
    this.#command = command;
    this.started = command.started;
    this.exited = command.exited;
    this.stdin = command.child?.stdin ?? null;
    this.stdout = command.child?.stdout ?? null;
    this.stderr = command.child?.stderr ?? null;
    command.exited.then(
      () => void this.stop(),
      () => {},
    );
  }

  /** Sends a signal to the command alone, as soon as it runs. Returns false if it has ended. */
  kill(signal: NodeJS.Signals | number = 'SIGTERM'): boolean {
    if (!Number.isInteger(signal) && !Object.hasOwn(constants.signals, signal)) {
      throw invalid('the signal must be a number or a name such as SIGTERM', signal);
    }
    return this.#command.kill(signal);
  }
}

/** Runs a command and samples its tree from its first instruction. No shell is involved. */
export function launch(command: string, args?: readonly string[], options?: LaunchOptions): LaunchedSampler;
export function launch(command: string, options: LaunchOptions): LaunchedSampler;
export function launch(command: string, second: unknown = [], third?: LaunchOptions): LaunchedSampler {
  const hasArgs = Array.isArray(second) || typeof second !== 'object' || third !== undefined;
  const args = hasArgs ? second : [];
  if (typeof command !== 'string' || command === '') throw invalid('the command must be a name or a path', command);
  if (!Array.isArray(args) || !args.every((arg): arg is string => typeof arg === 'string')) {
    throw invalid('the arguments must be an array of strings', args);
  }
  if ([command, ...args].some((word) => word.includes('\0'))) throw invalid('a command line cannot hold a NUL');
  return startCommand([command, ...args], hasArgs ? (third ?? {}) : (second as LaunchOptions)).sampler;
}

/** @internal `launch`, with what only `procscope run` needs. */
export function startCommand(
  words: [string, ...string[]],
  given: LaunchOptions,
  original?: Original,
): { sampler: LaunchedSampler; command: Command } {
  const options = checkOptions(given, LAUNCH_RULES);
  const { cwd, env, stdio, trace } = options;
  return withOutput(options, (writer) => {
    const command = new Command(words, { cwd, env, stdio, trace }, original);
    return { sampler: new LaunchedSampler(command, options, writer), command };
  });
}
