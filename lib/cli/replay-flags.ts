// What `report` and `compare` have in common.
import { type Command, Option } from 'commander';
import type { WindowOptions } from '../recording/replay';
import { durationBetween } from './duration';

export interface ReplayFlags extends WindowOptions {
  format: 'text' | 'json' | 'markdown';
}

export function addReplayFlags(command: Command): Command {
  const time = durationBetween(0, Infinity);
  return command
    .addOption(new Option('--format <format>', 'what to print').choices(['text', 'json', 'markdown']).default('text'))
    .option('--from <time>', 'leave out what came before this, such as 10s', time)
    .option('--to <time>', 'leave out what came after this', time);
}
