// --limit
import { InvalidArgumentError, Option } from 'commander';
import type { Limits } from '../../model/types';
import { durationBetween } from './duration';

function toBytes(text: string): number {
  const [, number, prefix = '', binary] = /^(\d*\.?\d+) ?(?:([kmgt])(i)?b?|b?)$/i.exec(text) ?? [];
  const bytes = Math.round(Number(number) * (binary ? 1024 : 1000) ** ' kmgt'.indexOf(prefix.toLowerCase() || ' '));
  if (bytes >= 1) return bytes;
  throw new InvalidArgumentError('Give a size, such as 100MB, 1.5GB or 512MiB.');
}

export function countBetween(least: number, most = Infinity): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(
      `Give a whole number ${most < Infinity ? `from ${least} to ${most}` : `of ${least} or more`}.`,
    );
  };
}

/** The name has the unit of a bare number. */
const toMs = (text: string): number => durationBetween(1, 365 * 86_400_000)(/^[\d.]+$/.test(text) ? `${text}ms` : text);

const PARSERS: Record<keyof Limits, (text: string) => number> = {
  cpuMs: toMs,
  durationMs: toMs,
  rssBytes: toBytes,
  processes: countBetween(1),
};
const NAMES = Object.keys(PARSERS).join(', ');

function addLimit(text: string, limits: Limits = {}): Limits {
  const [, name = '', value = ''] = /^(\w+)=(.*)$/s.exec(text) ?? [];
  if (!Object.hasOwn(PARSERS, name))
    throw new InvalidArgumentError(`Give one of ${NAMES} and a value, such as rssBytes=100MB.`);
  return { ...limits, [name]: PARSERS[name as keyof Limits](value) };
}

export function limitOption(): Option {
  const meaning = `warn when the tree goes over a limit, such as rssBytes=100MB or cpuMs=2m: ${NAMES} (repeatable)`;
  return new Option('--limit <name=value>', meaning).argParser(addLimit);
}
