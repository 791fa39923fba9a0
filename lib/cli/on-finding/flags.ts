import fs from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { KEEP_RANGE_MS, type WatchOptions } from '../../sampling/options';
import { durationBetween } from '../flags/duration';
import { countBetween } from '../flags/limit';
import { checkWritable, UsageError } from '../terminal/output';

export interface OnFindingFlags {
  output?: string;
  interval: number;
  html?: string;
  log?: string[];
  keep?: number;
  keepFiles?: number;
  onFinding?: string;
  onFindingTimeout?: number;
}

export const KEEP_FILES = 10;
export const TIMEOUT_MINUTES = 5;

export function addOnFindingFlags(command: Command): Command {
  return command
    .option(
      '--keep <time>',
      'record only this much of the recent past, such as 1m, and save it beside --output at each warning',
      durationBetween(...KEEP_RANGE_MS),
    )
    .option('--keep-files <count>', `how many of those saved files to keep (default: ${KEEP_FILES})`, countBetween(2))
    .option(
      '--on-finding <command>',
      'run this in a shell at each warning, with PROCSCOPE_KIND, _PID, _TID, _ROLE, _MESSAGE and _FILE set',
    )
    .option(
      '--on-finding-timeout <time>',
      `end that command after this long (default: ${TIMEOUT_MINUTES}m)`,
      durationBetween(1, 86_400_000),
    );
}

/** Finds now what would otherwise show at night. With --keep, the Sampler writes no file by itself. */
export function toKeepOptions(flags: OnFindingFlags): WatchOptions {
  const { output, keep, onFinding } = flags;
  if (onFinding?.trim() === '') throw new UsageError('--on-finding needs a command');
  if (onFinding === undefined && flags.onFindingTimeout !== undefined)
    throw new UsageError('--on-finding-timeout needs --on-finding');
  if (keep === undefined && flags.keepFiles !== undefined) throw new UsageError('--keep-files needs --keep');
  if (keep === undefined) return {};
  // The report covers the whole watch, and the recording that these need has only its end.
  if (flags.html !== undefined)
    throw new UsageError('--html does not go with --keep; give a saved file to `procscope report --format html`');
  if (flags.log !== undefined)
    throw new UsageError('--log does not go with --keep; give a saved file to `procscope report --log`');
  if (output === undefined) throw new UsageError('--keep needs --output, to say where to save');
  checkWritable(output);
  if (fs.statSync(output, { throwIfNoEntry: false })?.isFile() === false)
    throw new UsageError('with --keep, --output must be an ordinary file, as others are saved beside it');
  checkWritable(path.join(path.dirname(output), `procscope-${process.pid}`));
  return { keepMs: keep, output: undefined };
}
