// The script of the HTML report. It is bundled, with uPlot, into dist/page.
import type { Finding } from '../model/types';
import { chartsOf, drawChart } from './charts';
import type { CapturePage, ComparisonPage } from '../model/page';
import { button, element, section } from './dom';
import { drawLifetimes, Tracks } from './lifetimes';
import { drawLog } from './log';
import { sortableTable } from './tables';
import { TimeAxis } from './time-axis';

function findingButton({ kind, severity, message, startMs, endMs }: Finding, axis: TimeAxis): HTMLElement {
  const marginMs = Math.max(200, (endMs - startMs) / 10);
  const label = element('strong', '', `${severity === 'warning' ? '▲ Warning' : '● Note'}: ${kind}`);
  const node = button(
    `finding ${severity === 'warning' ? 'warning' : ''}`,
    () => axis.show(Math.max(0, startMs - marginMs), endMs + marginMs),
    label,
    message,
  );
  node.title = 'Zoom to it';
  return node;
}

function drawCapture(root: HTMLElement, { durationMs, findings, curves, processes, log }: CapturePage): void {
  const axis = new TimeAxis(durationMs);
  root.append(...findings.map((finding) => findingButton(finding, axis)));
  const timeline = root.appendChild(element('div', '', axis.toolbar()));
  const order = curves.roles.map(({ name }) => name);
  for (const chart of chartsOf(curves, order)) drawChart(timeline, chart, curves.timesMs, axis);

  const tracks = new Tracks(timeline, axis);
  drawLifetimes(
    section(timeline, curves.complete ? 'Process tree' : 'Process tree, as far as it was seen', 'tree'),
    processes,
    tracks,
  );
  if (log) drawLog(section(timeline, 'Log'), log, axis, tracks);
  tracks.paint();
}

/** The runs share their scales, so that heights can be compared. */
function drawComparison(root: HTMLElement, { runs }: ComparisonPage): void {
  const axis = new TimeAxis(Math.max(...runs.map(({ durationMs }) => durationMs)));
  const order = [...new Set(runs.flatMap(({ curves }) => curves.roles.map(({ name }) => name)))];
  const charts = runs.map(({ curves }) => chartsOf(curves, order));
  const topOf = (index: number): number =>
    Math.max(
      0,
      ...charts.flatMap(
        (own) => own[index]?.lines.map(({ values }) => Math.max(...values.map((value) => value ?? 0))) ?? [],
      ),
    );

  const grid = element('div', 'runs');
  root.append(element('div', '', axis.toolbar(), grid));
  const columns = runs.map(({ name }) => section(grid, name));
  runs.forEach(({ curves }, run) =>
    charts[run]?.forEach((chart, index) =>
      drawChart(columns[run] ?? grid, { ...chart, top: topOf(index) }, curves.timesMs, axis),
    ),
  );
}

const page = JSON.parse(document.getElementById('data')?.textContent ?? '') as CapturePage | ComparisonPage;
const root = document.body.appendChild(element('main'));
document.title = `procscope: ${page.title}`;
root.append(
  element('h1', '', page.title),
  ...page.facts.map((line) => element('p', 'hint', line)),
  ...page.verdicts.map((line) => element('p', 'verdict', line)),
);
if (page.kind === 'capture') drawCapture(root, page);
else drawComparison(root, page);
for (const table of page.tables) section(root, table.title).append(sortableTable(table));
root.append(element('footer', '', ...page.notes.map((line) => element('p', 'hint', line))));
