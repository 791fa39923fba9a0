// Checks the options that callers pass.
import { inspect, types } from 'node:util';
import { ProcscopeError } from './errors';
import { MOST_LISTED } from './records';

export type Rule = readonly [expected: string, accepts: (value: unknown) => boolean];
export type Rules<Options> = Record<keyof Options, Rule>;

export const BOOLEAN: Rule = ['true or false', (value) => typeof value === 'boolean'];
export const TOP: Rule = [
  `a whole number from 1 to ${MOST_LISTED}`,
  (value) => Number.isInteger(value) && (value as number) >= 1 && (value as number) <= MOST_LISTED,
];

export function isPlain(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !types.isRegExp(value);
}

export function isPath(value: unknown): value is string | URL {
  return (typeof value === 'string' && value !== '') || value instanceof URL;
}

export function between(least: number, most: number): Rule {
  const range = most === Infinity ? `of ${least} or more` : `from ${least} to ${most}`;
  return [`a number ${range}`, (value) => typeof value === 'number' && value >= least && value <= most];
}

export function invalid(message: string, ...value: [unknown?]): ProcscopeError {
  const given = value.length > 0 ? `, not ${inspect(value[0], { depth: 0, breakLength: Infinity })}` : '';
  return new ProcscopeError('ERR_INVALID_ARGUMENT', message + given);
}

/** Returns the options that are set. */
export function checkRules<Options extends object>(options: Options, rules: Rules<Options>): Options {
  if (!isPlain(options)) throw invalid('the options must be an object', options);
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name)) {
      throw invalid(`unknown option "${name}"; the options are ${Object.keys(rules).join(', ')}`);
    }
    const [expected, accepts] = rules[name as keyof Options];
    if (value !== undefined && !accepts(value)) throw invalid(`${name} must be ${expected}`, value);
  }
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as Options;
}
