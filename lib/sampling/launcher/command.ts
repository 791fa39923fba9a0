// Starts a command, through the launcher program (native/launcher) where that can be run.
import type { ChildProcess, SpawnOptions, StdioOptions } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { constants as osConstants } from 'node:os';
import path from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { invalid } from '../../model/checks';
import { ProcscopeError } from '../../model/errors';
import type { ExitStatus } from '../../model/types';
import { addon, type NativeTarget } from '../addon';
import { Deferred } from '../deferred';
import type { Subject } from '../sampler';
import { namespaceError } from '../system/namespace';
import { WINDOWS } from '../system/platform';
import { statField } from '../system/proc-files';
import { signalName } from '../system/signals';
import { LauncherChannel, spawn } from './channel';
import { type Original, sendOriginal, standInFor } from './original';
import { explainRefusal } from './ptrace-refusal';
import { quoteArgument, toWindowsCommand, windowsError } from './windows-command';

const UNKNOWN_STATUS: ExitStatus = { exitCode: null, exitSignal: null };

function systemError(errno: number): [code: string, reason: string] {
  // libuv has no text for it. glibc hands such a file to a shell, and musl does not.
  if (-errno === osConstants.errno.ENOEXEC) return ['ENOEXEC', 'it is no program for this machine, and has no #! line'];
  return getSystemErrorMap().get(errno) ?? ['', `error ${-errno}`];
}

/** How to hand a command to the system. */
interface Invocation {
  file: string;
  args: string[];
  /** What follows the control descriptor on the launcher's command line. */
  forLauncher: string[];
  /** As the addon takes it. */
  argv: string;
}

/** Undefined if there is no such command, which only Windows leaves to us to find out. */
function toInvocation(command: readonly [string, ...string[]], options: SpawnOptions): Invocation | undefined {
  const [file, ...args] = command;
  if (!WINDOWS) return { file, args, forLauncher: [...command], argv: command.join('\0') };
  const found = toWindowsCommand(command, options);
  if (!found) return undefined;
  const argv = found.words.join(' ');
  return { file: found.program, args: found.words.slice(1), forLauncher: [`"${found.program}"`, argv], argv };
}

/** With all three standard streams spelled out, so that the control socket can follow them. */
function stdioArray(stdio: StdioOptions = 'pipe'): Exclude<StdioOptions, string> {
  if (typeof stdio === 'string') return [stdio, stdio, stdio];
  return Array.from({ length: Math.max(3, stdio.length) }, (_, fd) => stdio[fd]);
}

export class Command implements Subject {
  readonly mustExist = false;
  readonly gaps: string[] = [];
  /** The launcher; without one, the command itself. Undefined if neither could be spawned. */
  readonly child: ChildProcess | undefined;
  readonly #target = new Deferred<NativeTarget>();
  readonly #started = new Deferred<number>();
  readonly #exited = new Deferred<ExitStatus>();
  readonly #reaped = new Deferred<void>();
  readonly #earlySignals: (NodeJS.Signals | number)[] = [];
  readonly #options: SpawnOptions;
  readonly #trace: boolean;
  readonly #argv: string;
  channel: LauncherChannel | undefined;
  isUnattended = false;
  #killedWith: string | undefined;
  #pid = 0;
  /** Set if the launcher is lost on Linux, where nothing else keeps the pid from being reused. */
  #startTime: number | undefined;
  #phase: 'starting' | 'running' | 'ended' = 'starting';
  #released = false;
  #sampling = true;
  #referenced = true;

  readonly target = this.#target.promise;
  readonly started = this.#started.promise;
  readonly exited = this.#exited.promise;

  constructor(
    readonly command: [string, ...string[]],
    { trace = false, ...options }: SpawnOptions & { trace?: boolean },
    readonly original?: Original,
  ) {
    // On Windows, the job object already tells of every process.
    this.#trace = trace && !WINDOWS;
    this.#options = options;
    const invocation = toInvocation(command, options);
    this.#argv = invocation?.argv ?? '';
    const error = namespaceError('command');
    if (error) {
      this.#fail(error);
      this.#reaped.resolve();
      return;
    }
    this.child = invocation && (this.#spawnLauncher(invocation) ?? this.#spawnDirectly(invocation));
    if (!invocation) this.#failToSpawn('ENOENT', '');
  }

  release(): Promise<number> {
    if (!this.#released) this.channel?.say('go');
    this.#released = true;
    return this.started;
  }

  async finish(stopped: boolean): Promise<ExitStatus> {
    this.#sampling = false;
    if (this.gaps.includes('launcher-killed')) this.#phase = 'ended';
    // A capture that failed before its first sample has not let the command run.
    if (!this.#released && this.channel) this.#fail(new ProcscopeError('ERR_LAUNCH_FAILED', 'sampling did not start'));
    if (stopped && this.#phase !== 'ended') {
      if (!WINDOWS) this.channel?.say('done');
      return UNKNOWN_STATUS;
    }
    const status = await this.exited.catch(() => UNKNOWN_STATUS);
    this.channel?.close();
    await this.#reaped.promise;
    return status;
  }

  keepAlive(keep: boolean): void {
    this.#referenced = keep;
    // A host that left now would leave the command unstarted.
    const kept = keep || this.#phase === 'starting';
    this.child?.[kept ? 'ref' : 'unref']();
    this.channel?.keepAlive(kept);
  }

  kill(signal: NodeJS.Signals | number): boolean {
    if (this.#phase === 'starting') return this.#earlySignals.push(signal) > 0;
    // The launcher keeps the command a zombie until we have heard of its end.
    const ended =
      this.#startTime === undefined ? this.#phase === 'ended' : this.#startTime !== statField(this.#pid, 'startTime');
    if (ended) return false;
    try {
      // On Windows every signal terminates, and only the sender knows which it was.
      const terminates = WINDOWS && signal !== 0;
      process.kill(this.#pid, terminates ? 'SIGKILL' : signal);
      if (terminates) this.#killedWith ??= typeof signal === 'string' ? signal : signalName(signal);
      return true;
    } catch {
      return false;
    }
  }

  #spawnLauncher({ forLauncher }: Invocation): ChildProcess | undefined {
    const { launcherPath } = addon();
    const stdio = stdioArray(this.#options.stdio);
    const standIn = this.original && standInFor(this.command);
    const args = [...(this.#trace ? ['--trace'] : []), String(stdio.length), ...(standIn?.args ?? forLauncher)];
    const child = this.#trySpawn(launcherPath, args, { ...standIn?.options, stdio: [...stdio, 'pipe'] }, () => {});
    if (child?.pid === undefined) return undefined;
    if (this.original) sendOriginal(child, this.command.length, this.original);

    const launcher = child.pid;
    this.channel = new LauncherChannel(child)
      .on('held', (pid, journal, traceRefusal) => this.#hold(pid, launcher, journal, traceRefusal))
      .on('started', () => this.#run())
      .on('failed', (error) => this.#fail(this.#launchError(...(WINDOWS ? windowsError(error) : systemError(-error)))))
      .on('exited', (exitCode) => this.#end({ exitCode, exitSignal: null }))
      .on('killed', (signal) => this.#end({ exitCode: null, exitSignal: signalName(signal) }))
      .on('close', () => this.#loseLauncher());
    child.once('exit', () => this.#reaped.resolve());
    return child;
  }

  #spawnDirectly({ file, args }: Invocation): ChildProcess | undefined {
    const child = this.#trySpawn(file, args, {}, ({ errno = 0 }) => this.#failToSpawn(...systemError(errno)));
    if (child?.pid === undefined) return child;

    this.gaps.push('no-launcher');
    this.#hold(child.pid, 0);
    this.#run();
    child.once('exit', (exitCode, exitSignal) => {
      this.#end({ exitCode, exitSignal });
      this.#reaped.resolve();
    });
    return child;
  }

  /** Node throws some failures of spawn, and emits others. */
  #trySpawn(
    file: string,
    args: string[],
    options: SpawnOptions,
    onError: (error: NodeJS.ErrnoException) => void,
  ): ChildProcess | undefined {
    try {
      const verbatim = WINDOWS ? { windowsVerbatimArguments: true, argv0: quoteArgument(file) } : {};
      return spawn(file, args, { ...this.#options, ...verbatim, ...options }).on('error', onError);
    } catch (error) {
      const failure = error as NodeJS.ErrnoException;
      if (failure.errno === undefined) throw invalid(failure.message);
      onError(failure);
      return undefined;
    }
  }

  #hold(pid: number, launcher: number, journal = -1, traceRefusal = osConstants.errno.ENOSYS): void {
    this.#pid = pid;
    const traced = this.#trace && traceRefusal === 0;
    if (this.#trace && !traced) this.gaps.push(`trace-${explainRefusal(traceRefusal, `/proc/${pid}`, true)}`);
    const name = path.basename(this.command[0]);
    this.#target.resolve({ kind: 'command', pid, launcher, name, argv: this.#argv, journal, traced });
  }

  #run(): void {
    this.#phase = 'running';
    this.#started.resolve(this.#pid);
    this.keepAlive(this.#referenced);
    for (const signal of this.#earlySignals) this.kill(signal);
  }

  #end(status: ExitStatus): void {
    this.#phase = 'ended';
    this.#exited.resolve(this.#killedWith ? { exitCode: null, exitSignal: this.#killedWith } : status);
    if (!this.#sampling) this.channel?.close();
  }

  #fail(error: ProcscopeError): void {
    this.#phase = 'ended';
    for (const deferred of [this.#target, this.#started, this.#exited]) deferred.reject(error);
  }

  #failToSpawn(code: string, reason: string): void {
    this.#fail(this.#launchError(code, reason));
    this.#reaped.resolve();
  }

  #loseLauncher(): void {
    if (this.#phase === 'ended') return;
    if (this.#phase === 'running' && !WINDOWS) this.#startTime = statField(this.#pid, 'startTime') ?? NaN;
    const error = new ProcscopeError(
      'ERR_LAUNCH_FAILED',
      this.#released
        ? 'the launcher was killed, so the exit status is unknown'
        : `${this.command[0]} was not run, as the launcher ended early; check that ${addon().launcherPath} runs in its environment`,
    );
    if (this.#phase === 'starting' || !this.#sampling) return this.#fail(error);
    // The capture goes on, and ends when it sees the command end.
    this.gaps.push('launcher-killed');
    this.#exited.reject(error);
  }

  #launchError(code: string, reason: string): ProcscopeError {
    const [file] = this.command;
    const { cwd } = this.#options;
    try {
      if (cwd && !statSync(cwd).isDirectory()) throw new Error('not a directory');
      if (cwd) accessSync(cwd, constants.X_OK);
    } catch (error) {
      const why = (error as NodeJS.ErrnoException).code === 'EACCES' ? 'permission denied' : 'no such directory';
      return new ProcscopeError('ERR_LAUNCH_FAILED', `cannot run ${file} in ${String(cwd)}: ${why}`);
    }
    if (code === 'ENOENT') {
      return new ProcscopeError('ERR_COMMAND_NOT_FOUND', `${file}: command not found; check its spelling and PATH`);
    }
    return new ProcscopeError(
      'ERR_LAUNCH_FAILED',
      `cannot run ${file}: ${reason}; check that it is an executable file`,
    );
  }
}
