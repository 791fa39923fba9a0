// Which charts the curves of a capture make.
import { formatBytes, formatCount, printable } from '../../model/format';
import type { Curves } from '../../model/timeline';

const COLOURS = 7;
const WHOLE_STEPS = [1, 10, 100, 1000, 10_000].flatMap((power) => [power, 2 * power, 5 * power]);

type Values = (number | null)[];

export interface Line {
  label: string;
  /** A line breaks where they are null. */
  values: Values;
  /** Where it is drawn, if it lies on top of others. */
  tops?: Values;
  color: string;
  look: 'area' | 'solid' | 'limit';
  role?: string;
}

export interface Chart {
  title: string;
  lines: Line[];
  format: (value: number) => string;
  height: number;
  /** Between the marks of its axis. */
  steps?: number[];
}

const percent = (value: number): string => `${Number(value.toFixed(1))}%`;

/** `order` gives each role the same colour in every run. */
export function chartsOf(curves: Curves, order: readonly string[]): Chart[] {
  let tops = curves.cpuPercent.map(() => 0);
  const roles = curves.roles.map(({ name, estimated, cpuPercent }, index): Line => {
    tops = tops.map((below, i) => below + (cpuPercent[i] ?? 0));
    const label = printable(name) + (estimated ? ' (estimate)' : '');
    const isRest = index >= COLOURS;
    const color = isRest ? 'other' : `series-${order.indexOf(name) % (2 * COLOURS)}`;
    return { label, values: cpuPercent, tops, color, look: 'solid', role: isRest ? undefined : name };
  });
  const cpu: Line[] = [
    { label: 'all CPU', values: curves.cpuPercent, color: 'series-0', look: 'area' },
    { label: 'in the kernel (estimate)', values: curves.kernelPercent, color: 'series-1', look: 'solid' },
    ...curves.quotas.map(({ path, cpuPercent }): Line => {
      return { label: `quota of ${printable(path)}`, values: cpuPercent, color: 'ink', look: 'limit' };
    }),
  ];
  const alive = curves.complete ? 'alive' : 'alive, as seen';
  const rss = curves.rssBytes.map((bytes) => bytes || null);
  return [
    { title: 'CPU, in percent of a core', lines: cpu, format: percent, height: 110 },
    { title: 'CPU by role, stacked', lines: roles, format: percent, height: 130 },
    {
      title: 'Processes',
      lines: [{ label: alive, values: curves.processes, color: 'series-2', look: 'area' }],
      format: formatCount,
      steps: WHOLE_STEPS,
      height: 64,
    },
    {
      title: 'Memory',
      lines: [{ label: 'RSS, as sampled', values: rss, color: 'series-3', look: 'area' }],
      format: formatBytes,
      height: 64,
    },
  ];
}

/** Of the steps from `first` to `last`. Null if none has a value. */
export function highest(values: Values, first = 0, last = values.length - 1): number | null {
  let most = -1;
  for (let i = first; i <= last; i++) most = Math.max(most, values[i] ?? -1);
  return most < 0 ? null : most;
}

/** A limit far above what was used would flatten the rest. */
export function topOf({ lines }: Chart, first?: number, last?: number): number {
  const peaks = lines.map(({ values, tops }) => highest(tops ?? values, first, last) ?? 0);
  const used = Math.max(0, ...peaks.filter((_, i) => lines[i]?.look !== 'limit'));
  return Math.max(used, ...peaks.filter((peak) => peak <= 4 * used));
}
