import type { StdioOptions } from 'node:child_process';
import { inspect, types } from 'node:util';
import { roleOf, windowsRoleOf } from '../analysis/roles';
import { ProcscopeError } from '../model/errors';
import type { RoleNamer } from './decoder';
import { WINDOWS } from './platform';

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
  /** Ends the capture, as `stop()` does. */
  signal?: AbortSignal;
}

/** Options of `launch`. `cwd`, `env` and `stdio` are those of `child_process.spawn`. */
export interface LaunchOptions extends WatchOptions {
  cwd?: string | URL;
  env?: NodeJS.ProcessEnv;
  stdio?: StdioOptions;
}

export const DEFAULTS = { intervalMs: 100, cpuBudgetPercent: 10, pss: false, processEvents: true, syscalls: false };
export const LONGEST_INTERVAL_MS = 3_600_000;

type Rule = readonly [expected: string, accepts: (value: unknown) => boolean];
type Rules<Options> = Record<keyof Options, Rule>;

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
const isPlain = (value: unknown): value is object => isObject(value) && !Array.isArray(value) && !types.isRegExp(value);
const BOOLEAN: Rule = ['true or false', (value) => typeof value === 'boolean'];

function between(least: number, most: number): Rule {
  return [`a number from ${least} to ${most}`, (value) => typeof value === 'number' && value >= least && value <= most];
}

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
  cpuBudgetPercent: between(0.01, 100),
  processEvents: BOOLEAN,
  syscalls: BOOLEAN,
  signal: ['an AbortSignal', (value) => value instanceof AbortSignal],
};

export const LAUNCH_RULES: Rules<LaunchOptions> = {
  ...WATCH_RULES,
  cwd: ['a path', (value) => typeof value === 'string' || value instanceof URL],
  env: ['an object', isPlain],
  stdio: [
    "'pipe', 'inherit', 'ignore', 'overlapped' or an array",
    (value) => Array.isArray(value) || ['pipe', 'inherit', 'ignore', 'overlapped'].includes(value as string),
  ],
};

export function invalid(message: string, ...value: [unknown?]): ProcscopeError {
  const given = value.length > 0 ? `, not ${inspect(value[0], { depth: 0, breakLength: Infinity })}` : '';
  return new ProcscopeError('ERR_INVALID_ARGUMENT', message + given);
}

/** Returns the options that are set, over the defaults. */
export function checkOptions<Options extends object>(
  options: Options,
  rules: Rules<Options>,
): Options & typeof DEFAULTS {
  if (!isPlain(options)) throw invalid('the options must be an object', options);
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name)) {
      throw invalid(`unknown option "${name}"; the options are ${Object.keys(rules).join(', ')}`);
    }
    const [expected, accepts] = rules[name as keyof Options];
    if (value !== undefined && !accepts(value)) throw invalid(`${name} must be ${expected}`, value);
  }
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as Options;
  return { ...DEFAULTS, ...given };
}

export function roleNamer(rules: RoleRules = {}): RoleNamer {
  const builtIn = WINDOWS ? windowsRoleOf : roleOf;
  if (typeof rules === 'function') {
    return (name, argv) => {
      const role: unknown = rules({ name, argv });
      return typeof role === 'string' && role !== '' ? role : builtIn(name, argv);
    };
  }
  const patterns = Object.entries(rules);
  // Unlike test(), search() ignores the state of a global pattern.
  return (name, argv) =>
    patterns.find(([, pattern]) => (argv?.join(' ') ?? name).search(pattern) >= 0)?.[0] ?? builtIn(name, argv);
}
