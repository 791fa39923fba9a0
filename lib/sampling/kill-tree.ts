// Keeps the time for the native Killer, whose every step is whole in itself.
import { constants } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { NameMasker } from '../analysis/secrets/titles';
import { between, checkRules, invalid, type Rules } from '../model/checks';
import { ProcscopeError } from '../model/errors';
import { addon, type KillStep, type NativeOutcome, type NativeKiller, type Seed } from './addon';
import { WINDOWS } from './system/platform';
import { signalNumber } from './system/signals';
import { toNativeTarget } from './target';

/** How a tree is ended. */
export interface KillOptions {
  /** What is sent first. The default is `SIGTERM`. On Windows, every signal terminates at once. */
  signal?: NodeJS.Signals;
  /** How long the tree has to end after that, before `SIGKILL`. The default is 2,000. */
  graceMs?: number;
}

/** What became of a tree's processes. */
export interface KillResult {
  /** Those that were signalled and have gone, with the last signal that each was sent. */
  ended: { pid: number; name: string; signal: NodeJS.Signals }[];
  /** Those that still run. The name of a process that is hidden from this user is `null`. */
  survivors: { pid: number; name: string | null; reason: 'denied' | 'protected' | 'stuck' }[];
}

/** The tree is continued after the signal, which would cancel these. */
const JOB_CONTROL = ['SIGSTOP', 'SIGTSTP', 'SIGTTIN', 'SIGTTOU', 'SIGCONT'];
const RULES: Rules<KillOptions> = {
  signal: [
    'the name of a signal that neither stops nor continues, such as SIGTERM',
    (value) => typeof value === 'string' && Object.hasOwn(constants.signals, value) && !JOB_CONTROL.includes(value),
  ],
  graceMs: between(0, Infinity),
};
const FIRST_PAUSE_MS = 2;
const LONGEST_PAUSE_MS = 100;
/** How long a process may outlive SIGKILL before it is called stuck. */
const STUCK_MS = 5000;

export function checkKillOptions(options: KillOptions = {}): Required<KillOptions> {
  return { signal: 'SIGTERM', graceMs: 2000, ...checkRules(options, RULES) };
}

let lastStep: Promise<unknown> = Promise.resolve();

/** Steps take turns, so that none continues what another has stopped, and many take one thread of Node's pool. */
function takeStep(killer: NativeKiller, step: KillStep): Promise<boolean> {
  const taken = lastStep.then(() => killer.step(step));
  lastStep = taken.catch(() => undefined);
  return taken;
}

/** The last step starts after the time is up, however long the event loop was blocked. */
async function repeat(killer: NativeKiller, first: KillStep, later: KillStep, forMs: number): Promise<boolean> {
  if (await takeStep(killer, first)) return true;
  const untilMs = performance.now() + forMs;
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    await delay(Math.max(0, Math.min(pauseMs, untilMs - performance.now())));
    const isLast = performance.now() >= untilMs;
    if (await takeStep(killer, later)) return true;
    if (isLast) return false;
  }
}

function toResult(outcomes: NativeOutcome[], signal: NodeJS.Signals): KillResult {
  const names = new NameMasker(false);
  const result: KillResult = { ended: [], survivors: [] };
  for (const { pid, name, kind } of outcomes) {
    if (kind === 'asked' || kind === 'forced') {
      result.ended.push({ pid, name: names.alone(name ?? ''), signal: kind === 'asked' ? signal : 'SIGKILL' });
    } else {
      result.survivors.push({ pid, name: name === null ? null : names.alone(name), reason: kind });
    }
  }
  return result;
}

/** Ends the seeds and their descendants. A process that starts after this call is never taken for a seed. */
export async function endProcesses(seeds: Seed[], options?: KillOptions): Promise<KillResult> {
  const { signal, graceMs } = checkKillOptions(options);
  const killer = addon().killer(seeds, signalNumber(signal));
  let done: boolean;
  let outcomes: NativeOutcome[];
  try {
    done = !WINDOWS && signal !== 'SIGKILL' && (await repeat(killer, 'ask', 'wait', graceMs));
    done ||= await repeat(killer, 'force', 'force', STUCK_MS);
  } finally {
    outcomes = killer.close();
  }
  const result = toResult(outcomes, signal);
  if (!done && result.survivors.length === 0) {
    throw new ProcscopeError(
      'ERR_SAMPLING_FAILED',
      'processes come and go too fast to be sure that the tree has ended',
    );
  }
  return result;
}

export function killTree(
  target: number | readonly number[] | { readonly pid?: number | undefined },
  options?: KillOptions,
): Promise<KillResult> {
  const native = toNativeTarget(target);
  if (native.kind !== 'pids') throw invalid('the target must be a pid, an array of pids or a ChildProcess', target);
  const checked = checkKillOptions(options);
  // Its errors are thrown at once, as everywhere.
  addon();
  return endProcesses(
    native.pids.map((pid) => ({ pid, start: Infinity })),
    checked,
  );
}
