import { InvalidArgumentError } from 'commander';
import { formatMs } from '../../model/format';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const PART = /(\d+(?:\.\d+)?|\.\d+)(ms|s|m|h)/g;

/** A parser for options that take `10ms`, `1.5s` or `1h30m`. */
export function durationBetween(leastMs: number, mostMs: number): (text: string) => number {
  return (text) => {
    if (text === '0' && leastMs === 0) return 0;
    if (text === '' || text.replace(PART, '') !== '') {
      throw new InvalidArgumentError('Give a number and a unit, such as 10ms, 30s, 5m or 1h.');
    }
    let ms = 0;
    for (const [, number, unit = ''] of text.matchAll(PART)) ms += Number(number) * (UNIT_MS[unit] ?? NaN);
    if (ms < leastMs || ms > mostMs) throw new InvalidArgumentError(`Give from ${leastMs} ms to ${formatMs(mostMs)}.`);
    return ms;
  };
}
