// What `run` and `attach` have in common.
import { type Command, Option } from 'commander';
import type { Summary } from '../model/types';
import { renderText } from '../report/text';
import { LONGEST_INTERVAL_MS, type WatchOptions } from '../sampling/options';
import type { Sampler } from '../sampling/sampler';
import { durationBetween } from './duration';
import { checkWritable, describeTerminal, type Output, write, writeFile } from './output';

export interface CaptureFlags {
  interval: number;
  duration?: number;
  json?: string;
  pss?: boolean;
  syscalls?: boolean;
  processEvents: boolean;
}

/** The longest delay of setTimeout. */
const LONGEST_DURATION_MS = 2 ** 31 - 1;

export function addCaptureFlags(command: Command): Command {
  return command
    .addOption(
      new Option('--interval <time>', 'time between samples')
        .argParser(durationBetween(1, LONGEST_INTERVAL_MS))
        .default(10, '10ms'),
    )
    .option(
      '--duration <time>',
      'end the capture after this long, such as 30s',
      durationBetween(1, LONGEST_DURATION_MS),
    )
    .option('--json <file>', 'also write the summary as JSON; - is standard output')
    .option('--pss', 'also measure memory with shared pages counted once (slower)')
    .option('--syscalls', 'name the system calls of threads that stay hot in the kernel (traces them briefly)')
    .option('--no-process-events', 'only poll, which misses brief processes and costs the target nothing');
}

/** Finds what is wrong with the flags before anything is started. */
export function toWatchOptions(flags: CaptureFlags): WatchOptions {
  if (flags.json !== undefined) checkWritable(flags.json);
  return { intervalMs: flags.interval, pss: flags.pss, syscalls: flags.syscalls, processEvents: flags.processEvents };
}

export async function untilDone(sampler: Sampler, { duration }: CaptureFlags): Promise<Summary> {
  let timer: NodeJS.Timeout | undefined;
  if (duration !== undefined) sampler.once('sample', () => (timer = setTimeout(() => void sampler.stop(), duration)));
  try {
    return await sampler.done;
  } finally {
    clearTimeout(timer);
  }
}

export function deliver(summary: Summary, flags: CaptureFlags, output: Output, title?: string): void {
  write(output, renderText(summary, { ...describeTerminal(output), title }));
  if (flags.json !== undefined) writeFile(flags.json, `${JSON.stringify(summary, null, 2)}\n`);
}
