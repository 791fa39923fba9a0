// What `run` and `attach` have in common.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Command } from 'commander';
import type { Summary, Thresholds } from '../model/types';
import type { ReportInput } from '../render/reports';
import { renderMarkdown } from '../report/markdown';
import { renderText } from '../report/text';
import { type WatchOptions } from '../sampling/options';
import type { Sampler } from '../sampling/sampler';
import { addGateFlag, type GateFlags, gateStatus, requireLimits } from './flags/gate';
import { limitOption } from './flags/limit';
import { checkLogs, type LogFlags, logOption } from './flags/log';
import {
  addDurationFlag,
  budgetOption,
  intervalOption,
  roleOption,
  type RolePatterns,
  thresholdOption,
} from './flags/sampling';
import { topOption } from './flags/top';
import {
  appendFile,
  checkWritable,
  DASH,
  describeTerminal,
  type Output,
  toJson,
  UsageError,
  write,
  writeFile,
} from './terminal/output';

export interface CaptureFlags extends GateFlags, LogFlags {
  interval: number;
  duration?: number;
  budget?: number;
  json?: string;
  html?: string;
  markdown?: string;
  output?: string;
  args: boolean;
  role?: RolePatterns;
  threshold?: Partial<Thresholds>;
  pss?: boolean;
  syscalls?: boolean;
  processEvents: boolean;
  top?: number;
}

export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGQUIT', 'SIGBREAK', 'SIGHUP'];

export function stopOnSignals(sampler: Sampler, signals = STOP_SIGNALS): void {
  for (const signal of signals) process.once(signal, () => void sampler.stop());
}

export function addCaptureFlags(command: Command): Command {
  return addGateFlag(
    addDurationFlag(command)
      .addOption(intervalOption(10))
      .addOption(budgetOption())
      .option('--output <file>', 'record it for report and compare; .gz compresses')
      .option('--json <file>', 'also write the summary as JSON; - is standard output')
      .option('--html <file>', 'also write a page with a timeline')
      .addOption(topOption())
      .option('--markdown <file>', 'also add the report to the end of this file as Markdown, as for a job summary')
      .addOption(logOption())
      .option('--pss', 'also measure memory with shared pages counted once (slower)')
      .option('--syscalls', 'name the system call of a spin (traces it briefly)')
      .option('--no-process-events', 'only poll, which misses brief processes and costs the target less')
      .addOption(roleOption())
      .option('--no-args', 'keep roles, and no command lines')
      .addOption(thresholdOption())
      .addOption(limitOption()),
  );
}

/** A page and a log need a recording, so without --output there is one that lasts as long as we do. */
function scratchRecording(): string {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'procscope-'));
  process.once('exit', () => fs.rmSync(folder, { recursive: true, force: true }));
  return path.join(folder, 'capture.ndjson');
}

/** Finds what is wrong with the flags before anything is started. */
export function toWatchOptions(flags: CaptureFlags): WatchOptions & Pick<CaptureFlags, 'output'> {
  const { interval, budget, json, html, pss, syscalls, processEvents, args, threshold } = flags;
  if (flags.output === DASH) throw new UsageError('--output takes a file, and not standard output');
  requireLimits(flags, flags.limit);
  const files = [json, html, flags.markdown, flags.output].flatMap((file) =>
    file === undefined ? [] : path.resolve(file),
  );
  if (new Set(files).size < files.length) throw new UsageError('two outputs name the same file; give each its own');
  if (flags.log?.some((log) => files.includes(path.resolve(log))))
    throw new UsageError('an output would overwrite the log; give it another file');
  checkLogs(flags);
  for (const file of [json, html, flags.markdown]) if (file !== undefined) checkWritable(file);
  const output = flags.output ?? (html === undefined && !flags.log ? undefined : scratchRecording());
  return {
    intervalMs: interval,
    cpuBudgetPercent: budget,
    output,
    pss,
    syscalls,
    processEvents,
    args,
    roles: flags.role,
    thresholds: threshold,
    top: flags.top,
    limits: flags.limit,
  };
}

export async function untilDone(sampler: Sampler, { duration }: { duration?: number }): Promise<Summary> {
  let timer: NodeJS.Timeout | undefined;
  if (duration !== undefined) sampler.once('sample', () => (timer = setTimeout(() => void sampler.stop(), duration)));
  try {
    return await sampler.done;
  } finally {
    clearTimeout(timer);
  }
}

/** Most runs need neither a page nor a log. */
const pages = (): Promise<typeof import('../render/reports')> => import('../render/reports.js');

/** `flags.output` is where the capture was recorded. Returns the exit status that it calls for. */
export async function deliver(summary: Summary, flags: CaptureFlags, output: Output, title?: string): Promise<number> {
  const failure = summary.gaps.find(({ reason }) => reason === 'recording-failed');
  const read = async (log?: string[]): Promise<ReportInput | undefined> =>
    failure || flags.output === undefined
      ? undefined
      : (await pages()).readInput(flags.output, { format: 'html', top: flags.top, log, optionalLogs: true });
  const logged = flags.log && (await read(flags.log));
  const log = logged?.log;
  write(output, renderText(summary, { ...describeTerminal(output), title, top: flags.top, log }));
  if (flags.json !== undefined) writeFile(flags.json, toJson(summary));
  if (flags.markdown !== undefined) appendFile(flags.markdown, renderMarkdown(summary, title, log, flags.top));
  if (failure) throw new UsageError(`${flags.output}: ${failure.message}`);
  if (flags.html !== undefined) {
    const input = logged ?? (await read());
    if (input) writeFile(flags.html, (await pages()).renderInput(input, { format: 'html', title, top: flags.top }));
  }
  return gateStatus(summary, flags);
}
