// A Summary as the page shows it. The page runs this too, for a range.
import { formatMs, printable } from '../model/format';
import { subjectOf } from '../model/kinds';
import type { Figures, PageFinding, PageTable, Span, Subject } from '../model/page';
import type { CostlyProcess, Finding, Mark, Role, Stretch, Summary, TaskSummary, Thread } from '../model/types';
import { notes, quality, roleTable, threadTable, totals } from './content';
import { type Table, toTable } from './layout';
import { processTable } from './sections/processes';
import { explain, LABELS, wallTime } from './sections/stretches';
import { taskTable } from './sections/tasks';
import { verdict } from './sections/verdict';

export function toPageTable<Item>(
  title: string,
  { columns, rows, figures, items }: Table,
  subjectOf?: (item: Item) => Subject,
): PageTable {
  const shown = <Cell>(cells: readonly Cell[]): Cell[] => cells.filter((_, i) => columns[i]?.title !== 'OVER TIME');
  return {
    title,
    columns: shown(columns).map(({ title, left }) => ({ title, left })),
    rows: rows.map((cells, row) => ({
      cells: shown(cells),
      figures: shown(figures[row] ?? []),
      ...subjectOf?.(items[row] as Item),
    })),
  };
}

function lasting({ startMs, durationMs }: { startMs: number; durationMs: number }): { span: Span } {
  return { span: { startMs, endMs: startMs + durationMs } };
}

function markTable({ marks }: Summary): Table {
  return toTable<Mark>(
    [
      { title: 'MARK', left: true, cell: ({ name }) => printable(name) },
      { title: 'TIME', cell: ({ timeMs }) => formatMs(timeMs), figure: ({ timeMs }) => timeMs },
    ],
    marks,
  );
}

function stretchTable(summary: Summary, stretches: Stretch[]): Table {
  return toTable<Stretch>(
    [
      { title: 'WHAT HAPPENED', left: true, cell: (stretch) => explain(stretch, summary) },
      { title: 'START', cell: ({ startMs }) => formatMs(startMs), figure: ({ startMs }) => startMs },
      { title: 'WALL', cell: ({ durationMs }) => formatMs(durationMs), figure: ({ durationMs }) => durationMs },
      { title: 'CPU', cell: ({ cpuMs }) => formatMs(cpuMs), figure: ({ cpuMs }) => cpuMs },
    ],
    stretches.toSorted((a, b) => b.durationMs - a.durationMs),
  );
}

function toPageFinding(finding: Finding): PageFinding {
  const { kind, severity, message, role, startMs, endMs } = finding;
  const { pid, tid } = subjectOf(finding);
  const subject = { span: { startMs, endMs }, role, pid, tid };
  return { kind, warning: severity === 'warning', message: printable(message), ...subject };
}

/** The times of a range start at 0, and those of the page do not. */
function onPageClock(summary: Summary, originMs: number): Summary {
  const shift = <Item extends { startMs: number }>(item: Item): Item => ({ ...item, startMs: item.startMs + originMs });
  return {
    ...summary,
    findings: summary.findings.map((finding) => ({ ...shift(finding), endMs: finding.endMs + originMs })),
    tasks: summary.tasks.map(shift),
    costliest: summary.costliest.map(shift),
    stretches: summary.stretches.map(shift),
    marks: summary.marks.map((mark) => ({ ...mark, timeMs: mark.timeMs + originMs })),
  };
}

/** `originMs` is where on the page the Summary starts. */
export function figuresOf(ofRange: Summary, originMs: number): Figures {
  const summary = onPageClock(ofRange, originMs);
  const { findings, marks, omitted } = summary;
  const lead = wallTime(summary).join(', ');
  const stretches = lead ? summary.stretches : [];
  const tables = [
    { ...toPageTable('Wall time', stretchTable(summary, stretches), lasting), lead },
    toPageTable('Costliest processes', processTable(summary, Infinity), (process: CostlyProcess) => ({
      ...lasting(process),
      pid: process.pid,
      role: process.role,
    })),
    toPageTable('Roles', roleTable(summary, Infinity), ({ name }: Role) => ({ role: name })),
    toPageTable('Tasks', taskTable(summary, Infinity), (task: TaskSummary) => ({ ...lasting(task), pid: task.pid })),
    toPageTable('Busiest threads', threadTable(summary, Infinity), ({ role, pid, tid }: Thread) => ({
      role,
      pid,
      tid,
    })),
    toPageTable(omitted.marks > 0 ? 'The last marks' : 'Marks', markTable(summary), ({ timeMs }: Mark) =>
      lasting({ startMs: timeMs, durationMs: 0 }),
    ),
  ];
  return {
    totals: totals(summary).join(' · '),
    findings: findings.map(toPageFinding),
    verdict: findings.length === 0 ? verdict(summary) : null,
    marks,
    stretches: stretches.map((stretch) => ({
      ...lasting(stretch).span,
      kind: stretch.kind,
      label: LABELS[stretch.kind],
    })),
    tables: tables.filter(({ rows }) => rows.length > 0),
    notes: [quality(summary).join(' · '), ...notes(summary, Infinity)],
  };
}
