// One file that opens offline. All untrusted text travels packed, and the script only ever makes text nodes of it.
import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import type { Comparison } from '../model/comparison';
import { formatCommand, printable } from '../model/format';
import type { CapturePage, ComparisonPage, HeldRecording } from '../model/page';
import type { Log, Timeline } from '../model/timeline';
import { comparisonTable, conclusions, heading, legend } from './comparison';
import { facts, subject } from './content';
import { figuresOf, toPageTable } from './page-figures';

/** The bundles of lib/page. */
export interface PageAssets {
  script: string;
  worker: string;
  style: string;
}

/** lib/page/unpack.ts undoes it. */
export function pack(text: string): string {
  return gzipSync(text).toString('base64');
}

function toHtml(page: CapturePage | ComparisonPage, { script, style }: PageAssets, recording = ''): string {
  const hash = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; worker-src blob:; style-src ${hash(style)}; script-src ${hash(script)}">
<link rel="icon" href="data:,">
<title>procscope</title>
<style>${style}</style>
<body>
<noscript>This report needs JavaScript. "procscope report --format text" does not.</noscript>
<script type="text/plain" id="data">${pack(JSON.stringify(page))}</script>
<script type="text/plain" id="recording">${recording}</script>
<script>${script}</script>
</body>
</html>
`;
}

export function renderCapturePage(
  { summary, curves, processes, omittedProcesses }: Timeline,
  { pieces, ...window }: HeldRecording,
  title: string | undefined,
  log: Log | undefined,
  assets: PageAssets,
): string {
  const page: CapturePage = {
    kind: 'capture',
    // Other reports cut a long command.
    title: summary.command ? printable(title ?? formatCommand(summary.command)) : subject(summary, title),
    facts: [summary.startedAt, ...facts(summary)].join(' · '),
    durationMs: summary.durationMs,
    window,
    figures: figuresOf(summary, 0),
    curves,
    processes,
    omittedProcesses,
    log: log ?? null,
    worker: pieces && assets.worker,
  };
  return toHtml(page, assets, pieces?.join(' '));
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
    verdicts: conclusions(comparison).map(printable),
    runs: timelines.map(({ summary, curves }, i) => ({
      name: printable(names[i] ?? ''),
      durationMs: summary.durationMs,
      curves,
    })),
    table: toPageTable('Roles', comparisonTable(comparison, Infinity)),
    notes: legend(comparison),
  };
  return toHtml(page, assets);
}
