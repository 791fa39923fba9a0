// One file that opens offline. All untrusted text travels as JSON, and the script only ever makes text nodes of it.
import { createHash } from 'node:crypto';
import { formatCount, printable } from '../model/format';
import type { Log, Timeline } from '../model/timeline';
import type { Comparison } from '../model/comparison';
import type { CapturePage, ComparisonPage, PageTable } from '../model/page';
import { comparisonTable, conclusions, heading, legend } from './comparison';
import { facts, notes, quality, roleTable, subject, threadTable, totals, verdict } from './content';
import type { Table } from './layout';
import { describeMarks, taskTable } from './tasks';

/** The bundle of lib/page. */
export interface PageAssets {
  script: string;
  style: string;
}

function toPageTable(title: string, { columns, rows, figures }: Table): PageTable {
  const shown = columns.flatMap((column, index) => (column.title === 'OVER TIME' ? [] : [{ column, index }]));
  return {
    title,
    columns: shown.map(({ column }) => ({ title: column.title, left: column.left })),
    rows: rows.map((cells, row) => shown.map(({ index }) => [cells[index] ?? '', figures[row]?.[index] ?? null])),
  };
}

function toHtml(page: CapturePage | ComparisonPage, { script, style }: PageAssets): string {
  const hash = createHash('sha256').update(script).digest('base64');
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-${hash}'">
<link rel="icon" href="data:,">
<title>procscope</title>
<style>${style}</style>
<body>
<noscript>This report needs JavaScript. "procscope report --format text" does not.</noscript>
<script type="application/json" id="data">${JSON.stringify(page).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
</body>
</html>
`;
}

export function renderCapturePage(
  timeline: Timeline,
  title: string | undefined,
  log: Log | undefined,
  assets: PageAssets,
): string {
  const { summary, curves, processes, omittedProcesses } = timeline;
  const omitted =
    omittedProcesses > 0
      ? [`The last ${formatCount(omittedProcesses)} processes are not drawn; a window shows them.`]
      : [];
  const page: CapturePage = {
    kind: 'capture',
    title: subject(summary, title),
    facts: [[summary.startedAt, ...facts(summary)], totals(summary)].map((pieces) => pieces.join(' · ')),
    verdicts: summary.findings.length === 0 ? [verdict(summary)] : [],
    findings: summary.findings.map((finding) => ({ ...finding, message: printable(finding.message) })),
    durationMs: summary.durationMs,
    curves,
    processes,
    log: log ?? null,
    tables: [
      ...(summary.tasks.length > 0 ? [toPageTable('Tasks', taskTable(summary, Infinity))] : []),
      toPageTable('Roles', roleTable(summary, Infinity)),
      toPageTable('Threads', threadTable(summary, Infinity)),
    ],
    notes: [...describeMarks(summary, Infinity), quality(summary).join(' · '), ...notes(summary, Infinity), ...omitted],
  };
  return toHtml(page, assets);
}

export function renderComparisonPage(
  comparison: Comparison,
  timelines: readonly Timeline[],
  names: readonly string[],
  assets: PageAssets,
): string {
  const page: ComparisonPage = {
    kind: 'comparison',
    title: printable(heading(comparison, names).join(' → ')),
    facts: [],
    verdicts: conclusions(comparison).map(printable),
    runs: timelines.map(({ summary, curves }, i) => ({
      name: printable(names[i] ?? ''),
      durationMs: summary.durationMs,
      curves,
    })),
    tables: [toPageTable('Roles', comparisonTable(comparison, Infinity))],
    notes: legend(comparison),
  };
  return toHtml(page, assets);
}
