// The one-screen report.
import { coresOverTime } from '../analysis/series';
import { formatLogLine, formatPercent, plural, printable } from '../model/format';
import type { Log } from '../model/timeline';
import type { Finding, Summary } from '../model/types';
import { facts, quality, subject, totals } from './content';
import { fitTable, type Table, truncate, wrap } from './layout';
import { linesAround, logNotices } from './log/merge';
import { sections } from './sections';
import { verdict } from './sections/verdict';
import { sparkline } from './sparkline';

export interface TextOptions {
  width: number;
  color: boolean;
  /** In place of the command. */
  title?: string;
  log?: Log;
  /** The length of every table. */
  top?: number;
}

const MOST_FINDINGS = 4;
const DOT = ' · ';
const STYLES = { bold: 1, dim: 2, good: 32, warning: 31, note: 33 };

type Paint = (style: keyof typeof STYLES, text: string) => string;

function heading(summary: Summary, { title, width }: TextOptions): string[] {
  const rest = facts(summary);
  const room = Math.max(20, width - rest.join(DOT).length - DOT.length);
  return wrap([truncate(subject(summary, title), room), ...rest], DOT, width);
}

function describeFinding({ kind, severity, message }: Finding, width: number, paint: Paint): string[] {
  const label = `${severity === 'warning' ? '!' : '·'} ${printable(kind)}`;
  // In a narrow terminal, the message goes under its label.
  const indent = width >= 70 ? label.length + 2 : 2;
  const lines = wrap([printable(message)], '', width - indent).map((line) => ' '.repeat(indent) + line);
  const rest = indent > label.length ? (lines.shift() ?? '').slice(label.length) : '';
  return [paint(severity, label) + rest, ...lines];
}

function findingLines(summary: Summary, { width, log, top = 0 }: TextOptions, paint: Paint): string[] {
  const { findings } = summary;
  if (findings.length === 0) return wrap([verdict(summary)], '', width).map((line) => paint('good', line));
  const most = Math.max(MOST_FINDINGS, top);
  const more = findings.length - most;
  return [
    ...findings
      .slice(0, most)
      .flatMap((finding) => [
        ...describeFinding(finding, width, paint),
        ...(log ? linesAround(log, finding.startMs) : []).map((line) =>
          paint('dim', truncate(formatLogLine(line), width)),
        ),
      ]),
    ...(more > 0 ? wrap([`The JSON summary has ${plural(more, 'more finding')}.`], '', width) : []),
  ];
}

function overTime({ timeline, durationMs, cpuMs }: Summary, width: number): string[] {
  const label = 'CPU OVER TIME  ';
  const room = width - label.length - '  peak 1000%'.length;
  if (cpuMs === 0 || room < 8) return [];
  // Parts of less than 50 ms would show the kernel's ticks, and not the program.
  const count = Math.max(1, Math.min(room, timeline.cpuMs.length, Math.floor(durationMs / 50)));
  const cores = coresOverTime(timeline.cpuMs, timeline.stepMs, durationMs, count);
  const top = Math.max(...cores);
  return count < 4 ? [] : [`${label}${sparkline(cores, top)}  peak ${formatPercent(top)}`];
}

export function renderText(summary: Summary, options: TextOptions): string {
  const { width, color } = options;
  const paint: Paint = (style, text) => (color ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text);
  const show = (table: Table): string[] =>
    table.rows.length === 0 ? [] : fitTable(table, width).map((line, row) => (row === 0 ? paint('bold', line) : line));
  // Findings take their room from the tables.
  const findings = findingLines(summary, options, paint);
  const [roles, threads] = findings.length > 2 || summary.findings.length > 0 ? [5, 3] : [6, 4];
  const parts = sections(summary, { roles, threads, processes: roles - 1, stretches: 3 }, options.top);
  const footer = [
    ...wrap(quality(summary), DOT, width),
    ...parts.notes.flatMap((note) => wrap([note], '', width)),
    ...logNotices(options.log).flatMap((notice) => wrap([printable(notice)], '', width)),
  ];
  const all = [
    [...heading(summary, options).map((line) => paint('bold', line)), ...wrap(totals(summary), DOT, width)],
    findings,
    [
      ...wrap(parts.wallTime, DOT, width).map((line) => paint('bold', line)),
      ...parts.stretches.flatMap((sentence) =>
        wrap([sentence], '', width - 2).map((line, i) => (i ? `  ${line}` : line)),
      ),
    ],
    [...show(parts.tasks), ...wrap(parts.marks, '', width)],
    show(parts.roles),
    show(parts.processes),
    show(parts.threads),
    [...overTime(summary, width), ...footer.map((line) => paint('dim', line))],
  ];
  const blocks = all.filter((lines) => lines.length > 0).map((lines) => lines.join('\n'));
  return `${blocks.join('\n\n')}\n`;
}
