// compare --fail-above
import { InvalidArgumentError, Option } from 'commander';
import type { Comparison } from '../../model/comparison';
import { formatPercent } from '../../model/format';
import { totalsOf, whyOnlyRates } from '../../report/comparison-totals';
import { complain } from '../terminal/output';
import { GATE_STATUS } from './gate';

function toPercent(text: string): number {
  // Without the sign, 0.2 could mean a fifth.
  if (/^\d*\.?\d+%$/.test(text)) return parseFloat(text);
  throw new InvalidArgumentError('Give a percent with its sign, such as 20%.');
}

export function failAboveOption(): Option {
  const meaning = `exit with ${GATE_STATUS} if the last capture really cost more than the first by this much, such as 20%`;
  return new Option('--fail-above <percent>', meaning).argParser(toPercent);
}

function risesAbove(share: number, comparison: Comparison): string[] {
  if (comparison.totals) {
    return totalsOf(comparison).flatMap(({ captures, noise, text }) => {
      const [first, last] = [captures[0] ?? 0, captures.at(-1) ?? 0];
      return last - first > Math.max(noise, share * first) ? text : [];
    });
  }
  const { captures, changePercent, withinVariation } = comparison.total;
  if (withinVariation || changePercent <= share * (captures[0]?.cpuPercent ?? 0)) return [];
  return [`CPU ${captures.map(({ cpuPercent }) => formatPercent(cpuPercent / 100)).join(' → ')} of a core`];
}

export function riseStatus(comparison: Comparison, percent: number | undefined): number {
  if (percent === undefined) return 0;
  whyOnlyRates(comparison).forEach(complain);
  const rises = risesAbove(percent / 100, comparison);
  if (rises.length > 0) complain(`failing on a rise of over ${percent}%: ${rises.join(', ')}`);
  return rises.length > 0 ? GATE_STATUS : 0;
}
