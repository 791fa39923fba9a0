// Loads the native addon on first use.
import path from 'node:path';
import { type ErrorCode, ProcscopeError } from '../model/errors';
import { prebuildName } from './prebuild-name';

export type NativeTarget =
  /** `newborn` has the host's ends of the standard streams of a child that counts from its birth. */
  | { kind: 'pids'; pids: number[]; newborn?: number[] }
  | { kind: 'name' | 'service'; name: string }
  | { kind: 'everything' }
  /** As Command in native/core/target.h. `argv` is joined by NUL, or a Windows command line. */
  | { kind: 'command'; pid: number; launcher: number; name: string; argv: string; journal: number; traced: boolean };

export interface NativeOptions {
  target: NativeTarget;
  snapshot?: boolean;
  pss: boolean;
  processEvents: boolean;
  machineEvents?: boolean;
  patient?: boolean;
  intervalMs: number;
  cpuBudgetPercent: number;
}

export interface NativeCapture {
  /** Asks for a last sample and the end of the stream. */
  stop(): void;
  /** Passes on the records so far, if there are any. The time that `consume` takes counts as our cost. */
  drain(consume: (words: Float64Array) => void): void;
  /** These two return the number of their request, which the stream answers. */
  addRoot(pid: number, streams: number[]): number;
  sampleNow(): number;
  /** Blocks until the first sample has been taken, or for that long. */
  awaitStart(mostMs: number): void;
  /** On the capture's clock. */
  nowMs(): number;
  keepAlive(keep: boolean): void;
  /** Joins the sampling thread, and frees everything. */
  close(): void;
}

/** The pid's owner is meant only if it started no later than `start`, in the units of `Listing.start`. */
export interface Seed {
  pid: number;
  start: number;
}

/** These three are as in native/core/killer.h. */
export type KillStep = 'ask' | 'wait' | 'force';

export interface NativeOutcome {
  pid: number;
  name: string | null;
  kind: 'asked' | 'forced' | 'denied' | 'protected' | 'stuck';
}

export interface NativeKiller {
  /** Gives whether nothing is left to wait for. No other call may be made until then. */
  step(step: KillStep): Promise<boolean>;
  /** The last call. It frees everything. */
  close(): NativeOutcome[];
}

interface Hardware {
  processors: number;
  /** Empty unless this is Wine. */
  wineVersion: string;
  /** False if /proc is that of another PID namespace. */
  ownPids: boolean;
}

interface Methods {
  /** The tables of native/core/readings.h, which a test holds to those of model/counters.ts. */
  columns(): Record<'process' | 'thread', { name: string; kind: string }[]>;
  capabilities(): { sources: Record<string, boolean>; clockStepMs: number };
  list(pids: number[]): Promise<Float64Array>;
  /** In milliseconds, or NaN. */
  ageOf(pid: number): number;
  killer(seeds: Seed[], signal: number): NativeKiller;
  /** Enables SeDebugPrivilege for the whole process, if its account holds it. Only the command may. */
  claimPrivileges(): boolean;
  /** `onRecords` is called when there is something to drain, and not again until that is drained. */
  capture(options: NativeOptions, onRecords: () => void): NativeCapture;
}

interface Exports extends Methods {
  path: string;
  open(settings: { disabledSources: string[]; procRoot: string | undefined }): Hardware;
}

export interface Addon extends Hardware, Methods {
  launcherPath: string;
}

function disabledSources(): string[] {
  return process.env.PROCSCOPE_DISABLE?.split(',') ?? [];
}

export function isDisabled(source: string): boolean {
  return disabledSources().some((word) => word === source || word === 'all');
}

function requireExports(): Exports {
  const chosen = process.env.PROCSCOPE_BINARIES;
  const prebuild = prebuildName();
  try {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- importing procscope loads no other package
    const bindings = require('bindings') as (options: object) => Exports;
    // Left to itself, bindings guesses the root from the stack, and prefers a stale Debug build.
    const root = chosen ? path.resolve(chosen) : path.join(__dirname, '..', '..');
    const folders = chosen
      ? [[]]
      : [
          ['build', 'Release'],
          ['prebuilds', prebuild],
        ];
    return bindings({
      bindings: 'procscope.node',
      module_root: root,
      try: folders.map((folder) => ['module_root', ...folder, 'bindings']),
    });
  } catch (cause) {
    const message =
      `the native addon for ${prebuild} did not load. ${(cause as Error).message.replace(/\s*\n\s*/g, ' ')}. ` +
      'Build it with "npm rebuild procscope", with install scripts allowed and a C++ compiler. ' +
      `In a bundled program, set PROCSCOPE_BINARIES to a copy of the package's prebuilds/${prebuild} or build/Release.`;
    throw new ProcscopeError('ERR_ADDON_NOT_LOADED', message, { cause });
  }
}

function rethrow(error: unknown): never {
  const { code, message } = error as { code?: ErrorCode; message: string };
  throw new ProcscopeError(code ?? 'ERR_SAMPLING_FAILED', message);
}

function translatingErrors<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    return rethrow(error);
  }
}

let loaded: Addon | undefined;

export function addon(): Addon {
  if (loaded) return loaded;
  const native = requireExports();
  const settings = { disabledSources: disabledSources(), procRoot: process.env.PROCSCOPE_PROC || undefined };
  return (loaded = {
    ...translatingErrors(() => native.open(settings)),
    launcherPath: path.join(
      path.dirname(native.path),
      `procscope-launcher${process.platform === 'win32' ? '.exe' : ''}`,
    ),
    columns: () => native.columns(),
    ageOf: (pid) => translatingErrors(() => native.ageOf(pid)),
    claimPrivileges: () => native.claimPrivileges(),
    list: (pids) => translatingErrors(() => native.list(pids)).catch(rethrow),
    killer: (seeds, signal) => {
      const killer = translatingErrors(() => native.killer(seeds, signal));
      return { step: (step) => killer.step(step).catch(rethrow), close: () => killer.close() };
    },
    capabilities: () => translatingErrors(() => native.capabilities()),
    capture: (options, onRecords) => translatingErrors(() => native.capture(options, onRecords)),
  });
}
