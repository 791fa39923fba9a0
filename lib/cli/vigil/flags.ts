import fs from 'node:fs';
import path from 'node:path';
import { type Command, Option } from 'commander';
import { KEEP_RANGE_MS, type WatchOptions } from '../../sampling/options';
import { durationBetween } from '../duration';
import { countFrom } from '../limit';
import { checkWritable, UsageError } from '../output';

export interface VigilFlags {
  output?: string;
  keep?: number;
  keepFiles: number;
  onFinding?: string;
  onFindingTimeout: number;
}

export function addVigilFlags(command: Command): Command {
  return command
    .option(
      '--keep <time>',
      'record only this much of the recent past, such as 1m, and save it beside --output at each warning',
      durationBetween(...KEEP_RANGE_MS),
    )
    .option('--keep-files <count>', 'how many of those saved files to keep', countFrom(2), 10)
    .option(
      '--on-finding <command>',
      'run this in a shell at each warning, with PROCSCOPE_KIND, _PID, _TID, _ROLE, _MESSAGE and _FILE set',
    )
    .addOption(
      new Option('--on-finding-timeout <time>', 'end that command after this long')
        .argParser(durationBetween(1, 86_400_000))
        .default(300_000, '5m'),
    );
}

/** Finds now what would otherwise show at night. With --keep, the Sampler writes no file by itself. */
export function toVigilOptions({ output, keep, onFinding }: VigilFlags): WatchOptions {
  if (onFinding?.trim() === '') throw new UsageError('--on-finding needs a command');
  if (keep === undefined) return {};
  if (output === undefined) throw new UsageError('--keep needs --output, to say where to save');
  checkWritable(output);
  if (fs.statSync(output, { throwIfNoEntry: false })?.isFile() === false)
    throw new UsageError('with --keep, --output must be an ordinary file, as others are saved beside it');
  checkWritable(path.join(path.dirname(output), `procscope-${process.pid}`));
  return { keepMs: keep, output: undefined };
}
