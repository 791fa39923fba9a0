import type { StdioOptions } from 'node:child_process';
import { types } from 'node:util';
import { between, BOOLEAN, checkRules, isPath, isPlain, type Rules, TOP } from '../model/checks';
import { DEFAULT_THRESHOLDS, LIMIT_NAMES } from '../model/kinds';
import type { Limits, Thresholds } from '../model/types';

/**
 * Your own roles, which come before the built-in ones. Either role names with a pattern for the command line, joined
 * by spaces, where the first match wins; or a function, which returns nothing to keep the built-in role.
 */
export type RoleRules =
  | Readonly<Record<string, RegExp>>
  | ((process: { name: string; argv: readonly string[] | null }) => string | null | undefined);

/** Options of `snapshot`. */
export interface SnapshotOptions {
  /** Also read proportional memory, which is slow for large processes. Default: false. */
  pss?: boolean;
  roles?: RoleRules;
}

/** Options of `watch`. */
export interface WatchOptions extends SnapshotOptions {
  /** The time between samples, 1 or more. Default: 100. */
  intervalMs?: number;
  /** The percent of one core past which sampling slows down. Default: 10. */
  cpuBudgetPercent?: number;
  /** Use the system's process events where it allows them, so that no process is missed. Default: true. */
  processEvents?: boolean;
  /** Name the system calls of threads that stay hot in the kernel, by tracing them briefly. Default: false. */
  syscalls?: boolean;
  /** A file to record the capture in, for `replay`. */
  output?: string | URL;
  /** Whether to keep command lines. Without them, only roles are left. Default: true. */
  args?: boolean;
  thresholds?: Partial<Thresholds>;
  limits?: Limits;
  /** Keep this much of the recent past in memory, for `save`. */
  keepMs?: number;
  /** Ends the capture, as `stop()` does. */
  signal?: AbortSignal;
  /** Makes the Summary's `costliest` and `threads` this long, if that is more than 20. At most 1,000. */
  top?: number;
}

/** Options of `launch`. `cwd`, `env` and `stdio` are those of `child_process.spawn`. */
export interface LaunchOptions extends WatchOptions {
  /** On Linux, follow every process with ptrace. The tree then cannot use sudo or a debugger. Default: false. */
  trace?: boolean;
  cwd?: string | URL;
  env?: NodeJS.ProcessEnv;
  stdio?: StdioOptions;
}

export const DEFAULTS = {
  intervalMs: 100,
  cpuBudgetPercent: 10,
  pss: false,
  processEvents: true,
  syscalls: false,
  args: true,
};
export const LONGEST_INTERVAL_MS = 3_600_000;
export const KEEP_RANGE_MS = [1000, 86_400_000] as const;
export const LEAST_BUDGET_PERCENT = 0.01;

export const SNAPSHOT_RULES: Rules<SnapshotOptions> = {
  pss: BOOLEAN,
  roles: [
    'a function, or an object of regular expressions',
    (value) => typeof value === 'function' || (isPlain(value) && Object.values(value).every(types.isRegExp)),
  ],
};

export const WATCH_RULES: Rules<WatchOptions> = {
  ...SNAPSHOT_RULES,
  intervalMs: between(1, LONGEST_INTERVAL_MS),
  cpuBudgetPercent: between(LEAST_BUDGET_PERCENT, 100),
  processEvents: BOOLEAN,
  syscalls: BOOLEAN,
  output: ['a path', isPath],
  args: BOOLEAN,
  thresholds: ['an object', isPlain],
  limits: ['an object', isPlain],
  keepMs: between(...KEEP_RANGE_MS),
  top: TOP,
  signal: ['an AbortSignal', (value) => value instanceof AbortSignal],
};

export const LAUNCH_RULES: Rules<LaunchOptions> = {
  ...WATCH_RULES,
  trace: BOOLEAN,
  cwd: ['a path', isPath],
  env: ['an object', isPlain],
  stdio: [
    "'pipe', 'inherit', 'ignore', 'overlapped' or an array",
    (value) => Array.isArray(value) || ['pipe', 'inherit', 'ignore', 'overlapped'].includes(value as string),
  ],
};

const THRESHOLD_RULES = Object.fromEntries(
  Object.keys(DEFAULT_THRESHOLDS).map((name) => [name, between(1, 1e9)]),
) as Rules<Thresholds>;

const LIMIT_RULES = Object.fromEntries(
  LIMIT_NAMES.map((name) => [name, between(1, Number.MAX_SAFE_INTEGER)]),
) as Rules<Limits>;

export type Checked<Options> = Options & typeof DEFAULTS & { thresholds: Thresholds; limits: Limits };

/** Returns the options that are set, over the defaults. */
export function checkOptions<Options extends WatchOptions>(options: Options, rules: Rules<Options>): Checked<Options> {
  const given = checkRules(options, rules);
  const thresholds = { ...DEFAULT_THRESHOLDS, ...checkRules(given.thresholds ?? {}, THRESHOLD_RULES) };
  return { ...DEFAULTS, ...given, thresholds, limits: checkRules(given.limits ?? {}, LIMIT_RULES) };
}
