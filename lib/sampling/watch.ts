import type { ChildProcess } from 'node:child_process';
import type { ExitStatus } from '../model/types';
import { namespaceError } from './namespace';
import { checkOptions, WATCH_RULES, type WatchOptions } from './options';
import { Sampler, type Subject, withOutput } from './sampler';
import { hasEnded, isChildProcess, type Target, toNativeTarget } from './target';

async function statusOf(child: ChildProcess | undefined, stopped: boolean): Promise<ExitStatus> {
  if (child && !stopped && !hasEnded(child)) {
    // It has ended, and Node is about to notice.
    child.ref();
    await new Promise((resolve) => child.once('exit', resolve));
  }
  return { exitCode: child?.exitCode ?? null, exitSignal: child?.signalCode ?? null };
}

/**
 * Samples a running process and all its descendants, until they have ended or the Sampler is stopped.
 * `{ name }` and `{ service }` also follow processes that start later, so they run until they are stopped.
 */
export function watch(target: Target, options: WatchOptions = {}): Sampler {
  const child = isChildProcess(target) ? target : undefined;
  const native = toNativeTarget(target);
  const checked = checkOptions(options, WATCH_RULES);
  const error = namespaceError(target);
  const subject = (): Subject => ({
    target: error ? Promise.reject(error) : native,
    // A child can end at any moment, and that is no fault of the caller's.
    mustExist: !child,
    finish: (stopped: boolean) => statusOf(child, stopped),
  });
  return withOutput(checked, (writer) => new Sampler(subject(), checked, writer));
}
