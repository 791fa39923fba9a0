// What `report` and `compare` have in common.
import { type Command, Option } from 'commander';
import type { WindowOptions } from '../recording/replay';
import { durationBetween } from './duration';
import { topOption } from './top-flag';

export interface ReplayFlags<Format> extends WindowOptions {
  format: Format;
  top?: number;
}

export function addReplayFlags(command: Command, formats: readonly string[]): Command {
  const time = durationBetween(0, Infinity);
  return command
    .addOption(new Option('--format <format>', 'what to print').choices(formats).default('text'))
    .addOption(topOption())
    .option('--from <time>', 'leave out what came before this, such as 10s', time)
    .option('--to <time>', 'leave out what came after this', time);
}
