// The sentences of a comparison that are about whole runs.
import type { Comparison, TotalComparison } from '../model/comparison';
import { formatBytes, formatMs, formatPercent } from '../model/format';

const MOST_WARNINGS = 3;
/** A smaller delay is not worth its words. */
const LEAST_DELAY_SHARE = 0.02;

export interface Total extends TotalComparison {
  /** Such as "CPU time 1.00 s → 2.00 s (+100%)". */
  text: string;
}

export function totalsOf({ totals, captures }: Comparison): Total[] {
  if (!totals) return [];
  const { cpuMs, netDurationMs, peakRssBytes } = totals;
  const isNet = captures.some(
    ({ durationMs }, i) => (netDurationMs.captures[i] ?? 0) < (1 - LEAST_DELAY_SHARE) * durationMs,
  );
  const describe = (name: string, total: TotalComparison, format: (value: number) => string): Total => {
    const { ratio } = total;
    const change = ratio === null ? '' : ` (${ratio < 1 ? '-' : '+'}${formatPercent(Math.abs(ratio - 1))})`;
    return { ...total, text: `${name} ${total.captures.map(format).join(' → ')}${change}` };
  };
  return [
    describe('CPU time', cpuMs, formatMs),
    isNet
      ? describe('wall time less waits for a core', netDurationMs, (ms) => `~${formatMs(ms)}`)
      : describe('wall time', netDurationMs, formatMs),
    ...(peakRssBytes ? [describe('peak RSS', peakRssBytes, formatBytes)] : []),
  ];
}

export function describeTotals(comparison: Comparison): string[] {
  const totals = totalsOf(comparison);
  const list = (lead: string, within: boolean): string[] => {
    const texts = totals.filter(({ withinVariation }) => withinVariation === within).map(({ text }) => text);
    return texts.length > 0 ? [`${lead}: ${texts.join(', ')}.`] : [];
  };
  return [...list('The run changed', false), ...list('Within what is usual between runs', true)];
}

/** Nothing, for the captures of a service. */
export function whyOnlyRates({ captures }: Comparison): string[] {
  const endings = captures.map(({ ending }) => ending);
  const index = endings.findIndex((ending) => ending !== 'finished');
  if (index < 0 || endings.every((ending) => ending === 'attached')) return [];
  const which = index === 0 ? 'the first capture' : index === endings.length - 1 ? 'the last' : `capture ${index + 1}`;
  const why = endings[index] === 'failed' ? `the command of ${which} failed` : `${which} is not of a whole run`;
  return [`Only rates are compared, and not how long the command took, as ${why}.`];
}

export function describeNewWarnings({ newWarnings }: Comparison): string[] {
  const named = newWarnings.slice(0, MOST_WARNINGS).map(({ kind, role }) => `${kind} in ${role}`);
  const more = newWarnings.length > named.length ? `, and ${newWarnings.length - named.length} more` : '';
  return named.length > 0 ? [`Warnings that the first capture did not have: ${named.join(', ')}${more}.`] : [];
}
