// What release 0.1.0 declared, without comments. It must never change.
import type { ChildProcess, StdioOptions } from 'node:child_process';
import type { EventEmitter } from 'node:events';
import type { Readable, Writable } from 'node:stream';

export interface Capabilities {
  platform: Platform;
  sources: Record<string, boolean>;
  clockStepMs: number;
}
export interface Comparison {
  captures: Pick<Summary, 'startedAt' | 'durationMs' | 'platform' | 'command'>[];
  total: RoleComparison;
  roles: RoleComparison[];
}
export interface CpuTime {
  cpuMs: number;
  userMs: number;
  kernelMs: number;
}
export type ErrorCode =
  | 'ERR_NO_SUCH_PROCESS'
  | 'ERR_NOT_A_PROCESS'
  | 'ERR_ACCESS_DENIED'
  | 'ERR_COMMAND_NOT_FOUND'
  | 'ERR_LAUNCH_FAILED'
  | 'ERR_OUTPUT_FAILED'
  | 'ERR_INPUT_FAILED'
  | 'ERR_NOT_A_RECORDING'
  | 'ERR_RECORDING_VERSION'
  | 'ERR_RECORDING_DAMAGED'
  | 'ERR_INVALID_ARGUMENT'
  | 'ERR_ADDON_NOT_LOADED'
  | 'ERR_UNSUPPORTED_PLATFORM'
  | 'ERR_TREE_TOO_LARGE'
  | 'ERR_SAMPLING_FAILED';
export interface ExitEvent extends ProcessEvent, CpuTime, ExitStatus {
  peakRssBytes: number | null;
}
export interface ExitStatus {
  exitCode: number | null;
  exitSignal: string | null;
}
export type Finding = KernelSpinFinding | ProcessStormFinding | HelperOverheadFinding | OrphansFinding;
interface FindingOf<Kind extends string, Evidence> {
  kind: Kind;
  severity: 'warning' | 'note';
  role: string;
  timeMs: number;
  active: boolean;
  startMs: number;
  endMs: number;
  message: string;
  evidence: Evidence;
  syscall: string | null;
}
export interface Gap {
  reason: string;
  message: string;
}
export type HelperOverheadFinding = FindingOf<
  'helper-overhead',
  {
    processes: number;
    durationMs: number;
    cpuPercent: number;
    cpuPercentEach: number;
    periodMs: number | null;
  }
>;
export type KernelSpinFinding = FindingOf<
  'kernel-spin',
  {
    pid: number;
    processes: number;
    durationMs: number;
    cpuPercent: number;
    kernelPercent: number;
    ioBytes: number | null;
    pageFaults: number | null;
    wakeups: number | null;
  }
>;
export interface LaunchOptions extends WatchOptions {
  cwd?: string | URL;
  env?: NodeJS.ProcessEnv;
  stdio?: StdioOptions;
}
export declare class LaunchedSampler extends Sampler {
  readonly started: Promise<number>;
  readonly exited: Promise<ExitStatus>;
  readonly stdin: Writable | null;
  readonly stdout: Readable | null;
  readonly stderr: Readable | null;
  kill(signal?: NodeJS.Signals | number): boolean;
}
export interface MissingTarget {
  pid: number;
  code: 'ERR_NO_SUCH_PROCESS' | 'ERR_NOT_A_PROCESS' | 'ERR_ACCESS_DENIED';
  message: string;
}
export type OrphansFinding = FindingOf<
  'orphans',
  {
    processes: number;
    pids: number[];
    rssBytes: number | null;
  }
>;
export interface Platform {
  kind: 'linux' | 'wsl1' | 'wsl2' | 'gvisor' | 'windows' | 'wine';
  name: string;
  release: string;
  windowsBuild: number | null;
  arch: string;
  cpus: number;
}
export interface ProcessCounters extends CpuTime {
  state: State | null;
  threadCount: number | null;
  rssBytes: number | null;
  pssBytes: number | null;
  privateBytes: number | null;
  pageFaults: number | null;
  majorPageFaults: number | null;
  readBytes: number | null;
  writeBytes: number | null;
  readCalls: number | null;
  writeCalls: number | null;
  otherBytes: number | null;
}
export interface ProcessEvent extends ProcessIdentity {
  timeMs: number;
}
export interface ProcessIdentity {
  id: number;
  pid: number;
  ppid: number;
  name: string;
  argv: string[] | null;
  role: string;
}
export interface ProcessInfo extends ProcessIdentity, ProcessCounters {
  parentId: number | null;
  orphaned: boolean;
  threads: ThreadInfo[];
}
export type ProcessStormFinding = FindingOf<
  'process-storm',
  {
    peak: number;
    parentPid: number;
    parentRole: string | null;
    example: string | null;
    rssBytes: number;
    pssBytes: number | null;
  }
>;
export declare class ProcscopeError extends Error {
  readonly code: ErrorCode;
  readonly name = 'ProcscopeError';
  constructor(code: ErrorCode, message: string, options?: ErrorOptions);
}
export interface ReplayOptions extends WindowOptions {
  onSample?: (sample: Sample) => void;
}
export interface Role extends CpuTime {
  name: string;
  total: number;
  peak: number;
  peakRssBytes: number | null;
  peakPssBytes: number | null;
  timeline: number[];
}
export interface RoleComparison {
  name: string;
  ratio: number | null;
  changePercent: number;
  withinVariation: boolean;
  growthExponent: number | null;
  captures: RoleCost[];
}
export interface RoleCost {
  cpuPercent: number;
  deviationPercent: number;
  kernelPercent: number | null;
  processes: number;
  cpuPercentEach: number | null;
  peakRssBytes: number | null;
}
export type RoleRules =
  | Readonly<Record<string, RegExp>>
  | ((process: { name: string; argv: readonly string[] | null }) => string | null | undefined);
export interface Sample extends CpuTime {
  timeMs: number;
  cpuPercent: number | null;
  unattributedMs: number;
  processCount: number;
  threadCount: number;
  rssBytes: number;
  pssBytes: number | null;
  active: ProcessInfo[];
}
export declare class Sampler
  extends EventEmitter<SamplerEvents>
  implements AsyncIterable<Sample>, Disposable, AsyncDisposable
{
  readonly done: Promise<Summary>;
  stop(): Promise<Summary>;
  summary(): Summary;
  tree(): Snapshot;
  ref(): this;
  unref(): this;
  [Symbol.asyncIterator](): AsyncIterableIterator<Sample>;
  [Symbol.dispose](): void;
  [Symbol.asyncDispose](): Promise<void>;
}
export interface SamplerEvents {
  sample: [sample: Sample];
  spawn: [event: ProcessEvent];
  exec: [event: ProcessEvent];
  exit: [event: ExitEvent];
  finding: [finding: Finding];
  end: [summary: Summary];
  error: [error: ProcscopeError];
}
export interface Snapshot {
  processes: ProcessInfo[];
  missing: MissingTarget[];
}
export interface SnapshotOptions {
  pss?: boolean;
  roles?: RoleRules;
}
export type State = 'running' | 'sleeping' | 'blocked' | 'stopped' | 'exited';
export interface Summary extends CpuTime, ExitStatus {
  startedAt: string;
  platform: Platform;
  sources: string[];
  command: string[] | null;
  missing: MissingTarget[];
  durationMs: number;
  unattributedMs: number;
  peakRssBytes: number;
  peakPssBytes: number | null;
  processes: {
    total: number;
    peak: number;
    complete: boolean;
  };
  gaps: Gap[];
  leftRunning: ProcessIdentity[];
  findings: Finding[];
  roles: Role[];
  threads: Thread[];
  timeline: {
    stepMs: number;
    cpuMs: number[];
  };
  sampling: {
    intervalMs: number;
    samples: number;
    dropped: number;
    late: number;
    throttled: number;
    cpuMs: number;
  };
}
export interface Syscall {
  name: string;
  share: number;
  returnsAtOnce: boolean | null;
  error: string | null;
}
export type Target =
  | number
  | readonly number[]
  | ChildProcess
  | {
      name: string;
    };
export interface Thread extends CpuTime {
  pid: number;
  tid: number;
  name: string;
  role: string;
  durationMs: number;
  runQueueMs: number | null;
  contextSwitches: number | null;
  wakeups: number | null;
  waitingIn: string | null;
  syscalls: Syscall[] | null;
}
export interface ThreadCounters extends CpuTime {
  state: State | null;
  runQueueMs: number | null;
  contextSwitches: number | null;
  wakeups: number | null;
}
export interface ThreadInfo extends ThreadCounters {
  tid: number;
  name: string;
  waitingIn: string | null;
}
export interface Thresholds {
  spinMs: number;
  spinCpuPercent: number;
  spinKernelPercent: number;
  stormProcesses: number;
  helperProcesses: number;
  helperCpuPercent: number;
  helperWarningPercent: number;
}
export interface WatchOptions extends SnapshotOptions {
  intervalMs?: number;
  cpuBudgetPercent?: number;
  processEvents?: boolean;
  syscalls?: boolean;
  output?: string | URL;
  args?: boolean;
  thresholds?: Partial<Thresholds>;
  signal?: AbortSignal;
}
export interface WindowOptions {
  from?: number;
  to?: number;
}
export declare function capabilities(): Capabilities;
export declare function compare(
  captures: readonly (string | URL | Summary)[],
  options?: WindowOptions,
): Promise<Comparison>;
export declare function launch(command: string, args?: readonly string[], options?: LaunchOptions): LaunchedSampler;
export declare function launch(command: string, options: LaunchOptions): LaunchedSampler;
export declare function replay(file: string | URL, options?: ReplayOptions): Promise<Summary>;
export declare function snapshot(target?: Target, options?: SnapshotOptions): Promise<Snapshot>;
export declare function watch(target: Target, options?: WatchOptions): Sampler;
