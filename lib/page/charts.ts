import uPlot from 'uplot';
import { formatBytes, formatCount, printable } from '../model/format';
import type { Curves } from '../model/timeline';
import { color, element, onLookChange } from './dom';
import type { TimeAxis } from './time-axis';

/** Lines differ in their dashes as well as their colours. */
const DASHES = [[], [8, 3], [2, 2], [10, 3, 2, 3], [4, 4], [14, 4], [2, 5]];
const AXIS_WIDTH = 64;
const WHOLE_STEPS = [1, 10, 100, 1000, 10_000].flatMap((power) => [power, 2 * power, 5 * power]);

export interface Line {
  label: string;
  /** A line breaks where they are null. */
  values: (number | null)[];
  color: string;
  dash?: number[];
  fill?: boolean;
}

export interface Chart {
  title: string;
  lines: Line[];
  format: (value: number) => string;
  height: number;
  /** Otherwise it fits what is in view. */
  top?: number;
  /** Between the marks of its axis. */
  steps?: number[];
}

const percent = (value: number): string => `${Number(value.toFixed(1))}%`;

/** `order` gives each role the same look in every chart. */
export function chartsOf(curves: Curves, order: readonly string[]): Chart[] {
  const roles = curves.roles.map(({ name, estimated, cpuPercent }) => {
    const rank = order.indexOf(name);
    // Once the colours have all been used, they come round again with other dashes.
    const dash = DASHES[(rank + Math.floor(rank / DASHES.length)) % DASHES.length];
    const label = printable(name) + (estimated ? ' (estimate)' : '');
    return { label, values: cpuPercent, color: `series-${rank % DASHES.length}`, dash };
  });
  const cpu = [
    { label: 'all CPU', values: curves.cpuPercent, color: 'series-0', fill: true },
    { label: 'in the kernel', values: curves.kernelPercent, color: 'series-1', fill: true },
  ];
  return [
    { title: 'CPU, in percent of a core', lines: cpu, format: percent, height: 150 },
    { title: 'CPU by role', lines: roles, format: percent, height: 150 },
    {
      title: 'Processes',
      lines: [
        {
          label: curves.complete ? 'alive' : 'alive, as seen',
          values: curves.processes,
          color: 'series-2',
          fill: true,
        },
      ],
      format: formatCount,
      steps: WHOLE_STEPS,
      height: 90,
    },
    {
      title: 'Memory',
      lines: [
        {
          label: 'RSS, as sampled',
          values: curves.rssBytes.map((bytes) => bytes || null),
          color: 'series-3',
          fill: true,
        },
      ],
      format: formatBytes,
      height: 90,
    },
  ];
}

export function drawChart(parent: HTMLElement, chart: Chart, timesMs: number[], axis: TimeAxis): void {
  const side = element('div', 'side', element('h3', '', chart.title));
  const canvas = element('div', 'plot');
  canvas.role = 'img';
  canvas.ariaLabel = `${chart.title}, over time`;
  parent.append(element('div', 'chart', side, canvas));

  const frame = {
    stroke: () => color('muted'),
    grid: { stroke: () => color('grid'), width: 1 },
    ticks: { show: false },
  };
  const options: uPlot.Options = {
    width: canvas.clientWidth,
    height: chart.height,
    padding: [8, 16, 0, 0],
    legend: { mount: (_, legend) => side.append(legend) },
    cursor: {
      y: false,
      sync: { key: 'time' },
      drag: { setScale: false },
      bind: { dblclick: () => () => (axis.reset(), null) },
    },
    scales: { x: { time: false }, y: { range: (_, __, most) => [0, 1.05 * (chart.top ?? most) || 1] } },
    axes: [
      { ...frame, size: 24, gap: 4, values: (_, ticks) => ticks.map((ms) => `${ms / 1000} s`) },
      {
        ...frame,
        size: AXIS_WIDTH,
        space: 24,
        ...(chart.steps && { incrs: chart.steps }),
        values: (_, ticks) =>
          ticks.map((value, i) =>
            value === 0 || chart.format(value) === chart.format(ticks[i - 1] ?? NaN) ? '' : chart.format(value),
          ),
      },
    ],
    series: [
      { label: 'time', class: 'time' },
      ...chart.lines.map((line): uPlot.Series => ({
        label: line.label,
        stroke: () => color(line.color),
        fill: line.fill ? () => `${color(line.color)}${line.color === 'series-1' ? 'b0' : '38'}` : undefined,
        dash: line.dash,
        width: 1.5,
        points: { show: timesMs.length < 3 },
        value: (_, value: number | null) => (value === null ? '' : chart.format(value)),
      })),
    ],
    hooks: {
      setSelect: [
        (plot) => {
          const { left, width } = plot.select;
          plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
          // The charts that only follow the cursor get the selection too.
          if (width > 3 && plot.over.matches(':hover'))
            axis.show(plot.posToVal(left, 'x'), plot.posToVal(left + width, 'x'));
        },
      ],
    },
  };
  const plot = new uPlot(options, [timesMs, ...chart.lines.map(({ values }) => values)], canvas);
  side.querySelectorAll<HTMLElement>('.u-series:not(.time) .u-marker').forEach((marker, i) => {
    const line = chart.lines[i];
    marker.style.cssText = `border-top: 3px ${line?.dash?.length ? (line.dash[0] === 2 ? 'dotted' : 'dashed') : 'solid'} var(--${line?.color})`;
  });
  axis.follow(() => plot.setScale('x', { min: axis.fromMs, max: axis.toMs }));
  onLookChange(canvas, () => plot.setSize({ width: canvas.clientWidth, height: chart.height }));
}
