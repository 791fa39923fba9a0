// Exercises what only Windows has, each against a known answer. They are the paths that differ most between versions.
import { once } from 'node:events';
import { formatBytes, formatMs } from '../../model/format';
import type { Summary } from '../../model/types';
import { listProcesses } from '../../sampling/listing';
import { snapshot } from '../../sampling/snapshot';
import { Looker, type Answer, startLookingLauncher } from '../../sampling/syscalls/looker';
import type { Check, Workload } from './types';

const PROTECTIONS = [
  '',
  'a guard process',
  'Windows itself',
  'a guard process, unless the job that holds both is ended,',
];
/** Every Windows runs the first, and Wine the second. */
const SERVICES = ['RpcSs', 'PlugPlay'];

/** The workload's main thread sleeps in libuv's wait for its completion port. */
async function checkCalls({ seen }: Workload): Promise<Check> {
  const failed = (why: string): Check => ({
    name: 'calls',
    passed: false,
    detail: `system calls cannot be named: ${why}`,
  });
  const channel = startLookingLauncher();
  if (!channel) return failed('the launcher did not start');
  channel.keepAlive(true);
  const closed = once(channel, 'close');
  const [protection = 0] = (await Promise.race([once(channel, 'ready'), closed])) as number[];
  const { calls = [], gap } = await new Promise<Answer>((resolve) => {
    new Looker(channel, false, resolve).ask({ pid: seen.pid, tid: seen.threads[0]?.tid ?? 0, busyShare: 1 });
    void closed.then(() => resolve({ gap: 'the launcher ended' }));
  });
  channel.close();
  const call = calls.find(({ name }) => name.startsWith('NtRemoveIoCompletion'));
  if (!call) return failed(gap ?? `a wait for I/O was taken for ${calls[0]?.name ?? 'no call'}`);
  const detail = `a waiting thread is in ${call.name}; if we die during a look, ${PROTECTIONS[protection]} resumes it`;
  return { name: 'calls', passed: true, detail };
}

async function checkListing({ seen, own }: Workload, clockStepMs: number): Promise<Check> {
  const [{ cpuMs = NaN, rssBytes = NaN } = {}] = await listProcesses([seen.pid]);
  return {
    name: 'listing',
    passed: cpuMs <= 1.1 * own.cpuMs + 3 * clockStepMs && cpuMs > 0 && Math.abs(rssBytes / own.rssBytes - 1) <= 0.25,
    detail: `as pidusage reads it: ${formatMs(cpuMs)} and ${formatBytes(rssBytes)}`,
  };
}

async function checkService(): Promise<Check> {
  try {
    for (const service of SERVICES) {
      const [root] = (await snapshot({ service })).processes;
      if (root)
        return { name: 'service', passed: true, detail: `service ${service} is ${root.name} (pid ${root.pid})` };
    }
    return { name: 'service', passed: false, detail: `service ${SERVICES[0]} was not found` };
  } catch (error) {
    return { name: 'service', passed: false, detail: (error as Error).message };
  }
}

/** Time that is charged well must not be added to. */
function checkEstimate({ estimatedMs, cpuMs }: Summary): Check {
  return {
    name: 'cycles',
    passed: estimatedMs <= 0.03 * cpuMs,
    detail: `time added from cycle counts: ${formatMs(estimatedMs)}; steady work needs none`,
  };
}

/** Call while the workload is still alive, and idle. */
export async function checkWindows(workload: Workload, summary: Summary, clockStepMs: number): Promise<Check[]> {
  return [
    ...(summary.sources.includes('cycleTimes') ? [checkEstimate(summary)] : []),
    await checkListing(workload, clockStepMs),
    await checkCalls(workload),
    await checkService(),
  ];
}
