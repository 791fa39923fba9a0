// What `report` and `compare` have in common.
import { type Command, Option } from 'commander';
import type { WindowOptions } from '../../recording/replay';
import type { AmendFlags } from '../amend';
import { durationBetween } from './duration';
import { roleOption, thresholdOption } from './sampling';
import { topOption } from './top';

export interface ReplayFlags<Format> extends WindowOptions, AmendFlags {
  format: Format;
  top?: number;
}

export function addReplayFlags(command: Command, formats: readonly string[]): Command {
  const time = durationBetween(0, Infinity);
  return command
    .addOption(new Option('--format <format>', 'what to print').choices(formats).default('text'))
    .addOption(topOption())
    .option('--from <time>', 'leave out what came before this, such as 10s', time)
    .option('--to <time>', 'leave out what came after this', time)
    .addOption(roleOption())
    .addOption(thresholdOption());
}
