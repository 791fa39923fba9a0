// Samples a workload that reports on itself, and compares.
import path from 'node:path';
import { createInterface } from 'node:readline';
import { roundMs } from '../../analysis/rounding';
import { formatBytes, formatMs, plural } from '../../model/format';
import type { Capabilities, Gap, Sample, Summary } from '../../model/types';
import { launch } from '../../sampling/launch';
import { WINDOWS } from '../../sampling/system/platform';
import type { Check, OwnAccount, Workload } from './types';
import { checkWindows } from './windows';

export interface SelfCheck {
  /** The typical growth of one busy thread's time, between two readings that differ. */
  measuredStepMs: number | null;
  /** What was reached on the workload, when asked for 1,000 samples a second. */
  pace: { sampleCostMs: number; samplesPerSecond: number; threadReadingsPerSecond: number | null };
  checks: Check[];
}

function typicalStep(samples: readonly Sample[], pid: number): number | null {
  const readings = samples.flatMap(({ active }) => active.find((process) => process.pid === pid)?.cpuMs ?? []);
  const steps = readings.map((cpuMs, i) => cpuMs - (readings[i - 1] ?? 0)).filter((step) => step > 0);
  return steps.sort((a, b) => a - b)[steps.length >> 1] ?? null;
}

/** We read the workload between its two accounts, so a right figure lies between them. */
function compare(
  { own, seen }: Workload,
  later: OwnAccount,
  { processes: { total }, gaps }: Summary,
  clockStepMs: number,
): Check[] {
  const near = (name: string, what: string, seenMs: number, of: (own: OwnAccount) => number, share: number): Check => {
    const slackMs = share * own.cpuMs + 3 * clockStepMs;
    const counted = [...new Set([own, later].map((account) => formatMs(of(account))))].join(' to ');
    return {
      name,
      passed: seenMs >= of(own) - slackMs && seenMs <= of(later) + slackMs,
      detail: `${what}: ${formatMs(seenMs)}; by its own count, ${counted}`,
    };
  };
  const threadsMs = ({ cpuMs, workerMs }: OwnAccount): number[] => [workerMs, cpuMs - workerMs];
  const [first = 0, second = 0] = seen.threads.map(({ cpuMs }) => cpuMs).sort((a, b) => b - a);
  const leftJob = gaps.some(({ reason }) => reason === 'left-job');
  const rssBytes = seen.rssBytes ?? 0;
  return [
    near('total', 'CPU time', seen.cpuMs, ({ cpuMs }) => cpuMs, 0.03),
    near('kernel', 'kernel time', seen.kernelMs, ({ kernelMs }) => kernelMs, 0.05),
    near('first thread', 'the busier thread', first, (account) => Math.max(...threadsMs(account)), 0.12),
    near('second thread', 'the other thread', second, (account) => Math.min(...threadsMs(account)), 0.12),
    {
      name: 'memory',
      passed: Math.abs(rssBytes - own.rssBytes) <= 0.25 * own.rssBytes,
      detail: `memory: ${formatBytes(rssBytes)}; by its own count, ${formatBytes(own.rssBytes)}`,
    },
    {
      name: 'child',
      passed: total >= 2 && !leftJob,
      detail: `${plural(total, 'process', 'processes')} seen; it started one child${leftJob ? ', which left the job object' : ''}`,
    },
  ];
}

function paceOf({ sampling: { cpuMs, samples, threadReadingsPerSecond }, durationMs }: Summary): SelfCheck['pace'] {
  const samplesPerSecond = Math.round((1000 * (samples - 1)) / durationMs);
  return { sampleCostMs: roundMs(cpuMs / samples), samplesPerSecond, threadReadingsPerSecond };
}

/** This file runs as a part of dist/cli/main.js. */
const WORKLOAD = path.join(__dirname, 'doctor', 'workload.js');

export async function selfCheck({ clockStepMs }: Capabilities): Promise<SelfCheck & { gaps: Gap[] }> {
  // V8 would compile and collect on threads of its own, whose time the workload would put down to its two.
  const sampler = launch(process.execPath, ['--single-threaded', WORKLOAD], {
    intervalMs: 1,
    cpuBudgetPercent: 50,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const samples: Sample[] = [];
  sampler.on('sample', (sample) => samples.push(sample));
  const pid = await sampler.started;

  const lines = sampler.stdout && createInterface({ input: sampler.stdout })[Symbol.asyncIterator]();
  const nextAccount = async (): Promise<OwnAccount | null> =>
    JSON.parse(((await lines?.next())?.value as string | undefined) ?? 'null') as OwnAccount | null;

  const own = await nextAccount();
  const summary = await sampler.stop();
  const seen = sampler.tree().processes.find((process) => process.pid === pid);
  const workload = own && seen && { own, seen };
  const ofWindows = workload && WINDOWS ? await checkWindows(workload, summary, clockStepMs) : [];
  sampler.stdin?.end();
  const later = await nextAccount();
  await sampler.exited;
  const checks =
    workload && later
      ? [...compare(workload, later, summary, clockStepMs), ...ofWindows]
      : [{ name: 'workload', passed: false, detail: 'the workload ended without reporting' }];
  return { measuredStepMs: typicalStep(samples, pid), pace: paceOf(summary), checks, gaps: summary.gaps };
}
