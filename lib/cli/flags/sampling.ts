// The flags that say how to sample, and how to judge what was sampled.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { DEFAULT_THRESHOLDS } from '../../model/kinds';
import type { Thresholds } from '../../model/types';
import { DEFAULTS, LEAST_BUDGET_PERCENT, LONGEST_INTERVAL_MS } from '../../sampling/options';
import { durationBetween } from './duration';

export type RolePatterns = Record<string, RegExp>;

/** The longest delay of setTimeout. */
const LONGEST_DURATION_MS = 2 ** 31 - 1;

function addThreshold(text: string, thresholds: Partial<Thresholds> = {}): Partial<Thresholds> {
  const [, name, value] = /^(\w+)=(\d+(?:\.\d+)?)$/.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('Give a name and a number, such as stormProcesses=500.');
  return { ...thresholds, [name]: Number(value) };
}

export function thresholdOption(): Option {
  const meaning = `change when findings are raised: ${Object.keys(DEFAULT_THRESHOLDS).join(', ')}`;
  return new Option('--threshold <name=value>', meaning).argParser(addThreshold);
}

function toBudget(text: string): number {
  const percent = Number(/^(\d*\.?\d+)%?$/.exec(text)?.[1]);
  if (percent >= LEAST_BUDGET_PERCENT && percent <= 100) return percent;
  throw new InvalidArgumentError(`Give a percent from ${LEAST_BUDGET_PERCENT} to 100.`);
}

export function budgetOption(): Option {
  const meaning = `the share of one core past which sampling slows down (default: ${DEFAULTS.cpuBudgetPercent})`;
  return new Option('--budget <percent>', meaning).argParser(toBudget);
}

function toPattern(source: string): RegExp {
  try {
    return new RegExp(source);
  } catch (error) {
    const reason = (error as Error).message.split(': ').at(-1);
    throw new InvalidArgumentError(`The pattern is no regular expression: ${reason}.`);
  }
}

function addRole(text: string, roles: RolePatterns = {}): RolePatterns {
  const [, name = '', source = ''] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  // An object lists numbers before its other keys, which would change the order of the rules.
  if (!/[^\d\s]/.test(name))
    throw new InvalidArgumentError('Give a name that is no number and a pattern, such as renderer=--type=renderer.');
  if (Object.hasOwn(roles, name)) throw new InvalidArgumentError('Give each name once, and join its patterns with |.');
  return { ...roles, [name]: toPattern(source) };
}

export function roleOption(): Option {
  const meaning = 'give that role to command lines that match the regular expression (repeatable)';
  return new Option('--role <name=pattern>', meaning).argParser(addRole);
}

export function intervalOption(defaultMs: number): Option {
  return new Option('--interval <time>', 'time between samples')
    .argParser(durationBetween(1, LONGEST_INTERVAL_MS))
    .default(defaultMs, `${defaultMs}ms`);
}

export function addDurationFlag(command: Command): Command {
  return command.option(
    '--duration <time>',
    'end the capture after this long, such as 30s',
    durationBetween(1, LONGEST_DURATION_MS),
  );
}
