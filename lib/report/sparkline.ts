const BARS = '▁▂▃▄▅▆▇█';

/** A Summary's timeline as cores in use, in `count` equal parts of the capture. */
export function coresOverTime(cpuMs: readonly number[], stepMs: number, durationMs: number, count: number): number[] {
  const partMs = durationMs / count;
  return Array.from({ length: count }, (_, part) =>
    cpuMs.reduce((cores, amount, step) => {
      const [fromMs, toMs] = [step * stepMs, Math.min((step + 1) * stepMs, durationMs)];
      const overlapMs = Math.min(toMs, (part + 1) * partMs) - Math.max(fromMs, part * partMs);
      return overlapMs > 0 ? cores + (amount * overlapMs) / (toMs - fromMs) / partMs : cores;
    }, 0),
  );
}

/** Nothing at all is a blank, so that it differs from a little. */
export function sparkline(values: readonly number[], top: number): string {
  return values.map((value) => (value > 0 ? BARS[Math.round((value / top) * (BARS.length - 1))] : ' ')).join('');
}
