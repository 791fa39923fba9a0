// Reports to paste into an issue.
import { formatLogLine, printable } from '../model/format';
import type { Log } from '../model/timeline';
import type { Summary } from '../model/types';
import { facts, quality, subject, totals } from './content';
import type { Table } from './layout';
import { linesAround, logNotices } from './log/merge';
import { sections } from './sections';
import { verdict } from './sections/verdict';

const LENGTHS = { roles: 20, processes: 10, threads: 10, stretches: 5 };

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

export function renderMarkdown(summary: Summary, title?: string, log?: Log, top?: number): string {
  const findings = summary.findings.flatMap(({ kind, severity, message, startMs }) => [
    `- **${escapeMarkdown(kind)}** (${severity}): ${escapeMarkdown(message)}`,
    ...(log ? linesAround(log, startMs) : []).map((line) => `  - ${escapeMarkdown(formatLogLine(line).trim())}`),
  ]);
  const parts = sections(summary, LENGTHS, top);
  const show = (table: Table): string[] => (table.rows.length > 0 ? [markdownTable(table)] : []);
  const blocks = [
    `### procscope: ${escapeMarkdown(subject(summary, title))}`,
    escapeMarkdown([summary.startedAt, ...facts(summary)].join(' · ')),
    findings.length > 0 ? findings.join('\n') : verdict(summary),
    escapeMarkdown(totals(summary).join(' · ')),
    escapeMarkdown(parts.wallTime.join(' · ')),
    parts.stretches.map((sentence) => `- ${escapeMarkdown(sentence)}`).join('\n'),
    ...show(parts.tasks),
    ...parts.marks.map(escapeMarkdown),
    ...[parts.roles, parts.processes, parts.threads].flatMap(show),
    ...[quality(summary).join(' · '), ...parts.notes, ...logNotices(log)].map(escapeMarkdown),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
