const BARS = '▁▂▃▄▅▆▇█';

/** Nothing at all is a blank, so that it differs from a little. */
export function sparkline(values: readonly number[], top: number): string {
  return values.map((value) => (value > 0 ? BARS[Math.round((value / top) * (BARS.length - 1))] : ' ')).join('');
}
