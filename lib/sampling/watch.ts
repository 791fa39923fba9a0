import type { ChildProcess } from 'node:child_process';
import type { ExitStatus } from '../model/types';
import type { NativeTarget } from './addon';
import { isNewborn } from './newborn';
import { type Checked, checkOptions, WATCH_RULES, type WatchOptions } from './options';
import type * as Samplers from './sampler';
import type { Sampler, Subject } from './sampler';
import { startCapture } from './start-capture';
import { namespaceError } from './system/namespace';
import { childOf, endedEarlier, hasEnded, pidOf, streamsOf, type Target, toNativeTarget } from './target';
import { withOutput } from './with-output';

async function statusOf(child: ChildProcess | undefined, stopped: boolean): Promise<ExitStatus> {
  if (child && !stopped && !hasEnded(child)) {
    // It has ended, and Node is about to notice.
    child.ref();
    await new Promise((resolve) => child.once('exit', resolve));
  }
  return { exitCode: child?.exitCode ?? null, exitSignal: child?.signalCode ?? null };
}

function aim(target: Target, native: NativeTarget, calledAtMs: number): Subject['target'] {
  const [pid, child] = [pidOf(target), childOf(target)];
  const error = pid !== undefined && child && hasEnded(child) ? endedEarlier(pid) : namespaceError(target);
  if (error) return Promise.reject(error);
  if (pid === undefined || typeof target === 'number') return native;
  const choose = (newborn: boolean): NativeTarget =>
    newborn ? { kind: 'pids', pids: [pid], newborn: streamsOf(child) } : native;
  try {
    const newborn = isNewborn(pid, child, calledAtMs);
    return newborn instanceof Promise ? newborn.then(choose) : choose(newborn);
  } catch (error) {
    return Promise.reject(error as Error);
  }
}

/** Loading the analysis takes as long as a brief child lives, so a newborn is being sampled before that. */
function startEarly(target: Subject['target'], options: Checked<WatchOptions>): Subject['target'] {
  if (!('newborn' in target)) return target;
  try {
    return startCapture(target, options);
  } catch (error) {
    return Promise.reject(error as Error);
  }
}

/** @internal */
export function watchSince(calledAtMs: number, target: Target, options: WatchOptions = {}): Sampler {
  const child = childOf(target);
  const native = toNativeTarget(target);
  const checked = checkOptions(options, WATCH_RULES);
  const hurry = (): void => void sampler.sampleNow().catch(() => {});
  const sampler = withOutput(checked, (writer) => {
    const subject = {
      target: startEarly(aim(target, native, calledAtMs), checked),
      mustExist: true,
      finish: (stopped: boolean) => statusOf(child?.off('exit', hurry), stopped),
    };
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- see startEarly
    return new (require('./sampler') as typeof Samplers).Sampler(subject, checked, writer);
  });
  child?.once('exit', hurry);
  return sampler;
}

/**
 * Samples a running process and all its descendants, until they have ended or the Sampler is stopped.
 * `{ name }` and `{ service }` also follow processes that start later, so they run until they are stopped.
 */
export function watch(target: Target, options: WatchOptions = {}): Sampler {
  return watchSince(performance.now(), target, options);
}
