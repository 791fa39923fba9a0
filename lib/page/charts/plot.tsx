// The canvas of a chart. The cursor and what is marked lie over it, in timeline.tsx.
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import { color, useDark, useWidth } from '../theme';
import { ticksOf, type View } from './axis';
import type { Chart, Line } from './charts';

/** As --axis in style.css. */
const AXIS_WIDTH = 56;

interface Props {
  chart: Chart;
  stepMs: number;
  view: View;
  top: number;
  /** For each line, whether it is outside the selection. */
  faint: boolean[];
}

function toSeries(line: Line, isFaint: () => boolean): uPlot.Series {
  const ink = (): string => color(isFaint() ? `grid` : line.color);
  return {
    // A value is an average over its step, and a slope would draw use that never happened.
    paths: uPlot.paths.stepped?.({ align: 1 }),
    stroke: ink,
    fill: { area: () => `${ink()}50`, solid: ink, limit: undefined }[line.look],
    dash: line.look === 'limit' ? [8, 5] : undefined,
    width: { area: 1, solid: 0, limit: 1.5 }[line.look],
    points: { show: false },
  };
}

export function Plot(props: Props): JSX.Element {
  const { chart, stepMs, view, top, faint } = props;
  const ref = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const now = useRef(props);
  now.current = props;
  const [width, dark] = [useWidth(ref), useDark()];

  useLayoutEffect(() => {
    if (width === 0) return;
    // Each line of a stack covers the foot of the one above it.
    const lines = chart.lines[0]?.tops ? chart.lines.toReversed() : chart.lines;
    const values = lines.map(({ values, tops = values }) => [...tops, tops.at(-1) ?? null]);
    const edges = (values[0] ?? [0, 0]).map((_, i) => i * stepMs);
    const frame = { stroke: color('muted'), grid: { stroke: color('grid'), width: 1 }, ticks: { show: false } };
    const label = (value: number, i: number, all: number[]): string =>
      value === 0 || chart.format(value) === chart.format(all[i - 1] ?? NaN) ? '' : chart.format(value);
    const options: uPlot.Options = {
      width,
      height: chart.height,
      padding: [6, 0, 1, 0],
      legend: { show: false },
      cursor: { show: false },
      select: { show: false, left: 0, top: 0, width: 0, height: 0 },
      scales: {
        x: { time: false, range: () => [now.current.view.fromMs, now.current.view.toMs] },
        y: { range: () => [0, 1.05 * now.current.top || 1] },
      },
      axes: [
        { ...frame, size: 0, splits: () => ticksOf(now.current.view, width - AXIS_WIDTH), values: () => [] },
        {
          ...frame,
          size: AXIS_WIDTH,
          gap: 3,
          space: 20,
          font: '11px system-ui, sans-serif',
          ...(chart.steps && { incrs: chart.steps }),
          values: (_, ticks) => ticks.map(label),
        },
      ],
      series: [{}, ...lines.map((line) => toSeries(line, () => now.current.faint[chart.lines.indexOf(line)] ?? false))],
    };
    const made = (plot.current = new uPlot(options, [edges, ...values], ref.current as HTMLElement));
    return () => made.destroy();
  }, [chart, width, dark]);

  useLayoutEffect(
    () => plot.current?.setScale('x', { min: view.fromMs, max: view.toMs }),
    [view.fromMs, view.toMs, top, faint.join()],
  );
  return <div class="plot" ref={ref} style={{ height: `${chart.height}px` }} />;
}
