// The whole machine as a target. Only the command has it.
import { invalid } from '../model/checks';
import { checkOptions, WATCH_RULES, type WatchOptions } from './options';
import { Sampler, type Subject } from './sampler';
import { withOutput } from './with-output';

/** Each sample reads the clock of every process. `bench/machine.js` measures what that costs. */
export const MACHINE_INTERVAL_MS = 500;

/** Samples every visible process but this one, until it is stopped. */
export function watchMachine(options: WatchOptions = {}): Sampler {
  const checked = checkOptions({ ...options, intervalMs: options.intervalMs ?? MACHINE_INTERVAL_MS }, WATCH_RULES);
  if (checked.syscalls) throw invalid('the system calls of a whole machine are not traced');
  const subject: Subject = {
    target: { kind: 'everything' },
    wholeMachine: true,
    mustExist: false,
    finish: () => Promise.resolve({ exitCode: null, exitSignal: null }),
  };
  const sampler = withOutput(checked, (writer) => new Sampler(subject, checked, writer));
  // Rates count from the second sample, which need not wait for the interval. A failure is told by `done`.
  sampler.ready.then(() => sampler.sampleNow()).catch(() => {});
  return sampler;
}
