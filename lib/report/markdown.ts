// Reports to paste into an issue.
import { formatLogLine, printable } from '../model/format';
import type { Log } from '../model/timeline';
import type { Summary } from '../model/types';
import { facts, notes, quality, roleTable, subject, threadTable, totals, verdict } from './content';
import type { Table } from './layout';
import { linesAround, logNotices } from './log';
import { describeMarks, taskTable } from './tasks';

const MOST_ROLES = 20;

/** Keeps untrusted text from being markup, a link, a mention or an emoji. */
export function escapeMarkdown(text: string): string {
  return printable(text)
    .replace(/[\\`*_[\]<>|~&$!#]/g, '\\$&')
    .replace(/@|:(?=[a-z/+])|(?<=www)\.|(?<=\\#)(?=\d)/gi, '$&<!---->');
}

export function markdownTable({ columns, rows }: Table): string {
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  return [
    line(columns.map(({ title }) => escapeMarkdown(title))),
    line(columns.map(({ left }) => (left ? '---' : '--:'))),
    ...rows.map((cells) => line(cells.map(escapeMarkdown))),
  ].join('\n');
}

export function renderMarkdown(summary: Summary, title?: string, log?: Log): string {
  const findings = summary.findings.flatMap(({ kind, severity, message, startMs }) => [
    `- **${escapeMarkdown(kind)}** (${severity}): ${escapeMarkdown(message)}`,
    ...(log ? linesAround(log, startMs) : []).map((line) => `  - ${escapeMarkdown(formatLogLine(line).trim())}`),
  ]);
  const threads = threadTable(summary, 10);
  const blocks = [
    `### procscope: ${escapeMarkdown(subject(summary, title))}`,
    escapeMarkdown([summary.startedAt, ...facts(summary)].join(' · ')),
    findings.length > 0 ? findings.join('\n') : verdict(summary),
    escapeMarkdown(totals(summary).join(' · ')),
    ...(summary.tasks.length > 0 ? [markdownTable(taskTable(summary, MOST_ROLES))] : []),
    ...describeMarks(summary, MOST_ROLES).map(escapeMarkdown),
    markdownTable(roleTable(summary, MOST_ROLES)),
    ...(threads.rows.length > 0 ? [markdownTable(threads)] : []),
    ...[quality(summary).join(' · '), ...notes(summary, MOST_ROLES)].map(escapeMarkdown),
    ...logNotices(log).map(escapeMarkdown),
  ];
  return `${blocks.join('\n\n')}\n`;
}
