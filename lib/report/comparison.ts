// Two or more captures side by side, as text or markdown.
import { byChange } from '../analysis/compare/rates';
import type { Comparison, CpuCost, RoleComparison, RoleCost } from '../model/comparison';
import {
  formatBytes,
  formatCount,
  formatMs,
  formatPercent,
  isEstimate,
  plural,
  printable,
  UNKNOWN,
} from '../model/format';
import { describeNewWarnings, describeTotals, totalsOf, whyOnlyRates } from './comparison-totals';
import { ESTIMATE_LEGEND } from './content';
import { fitTable, type Table, toTable, wrap } from './layout';
import { escapeMarkdown, markdownTable } from './markdown';

type Cost = CpuCost & Partial<RoleCost>;
/** A role, or a part of the unattributed time. */
type Row = RoleComparison<Cost>;

const percent = (value: number | null): string => formatPercent(value === null ? null : value / 100);
const fine = (value: number | null): string => (value === null ? UNKNOWN : `${Number(value.toPrecision(2))}%`);
const signed = (value: number): string =>
  Math.abs(value) < 0.05 ? '0%' : (value < 0 ? '-' : '+') + percent(Math.abs(value));
const times = ({ ratio, changePercent }: Row): string =>
  ratio === null ? (changePercent > 0 ? 'new' : UNKNOWN) : `×${Number(ratio.toPrecision(2))}`;

const isEstimated = ({ estimatedPercent = 0, cpuPercent }: Cost): boolean => isEstimate(estimatedPercent, cpuPercent);
const mark = (cost: Cost): string => (isEstimated(cost) ? '~' : '');
const cpu = (row: Row): string => across(row, (cost) => mark(cost) + percent(cost.cpuPercent));

function across({ captures }: Row, figure: (cost: Cost) => string): string {
  const figures = captures.map(figure);
  return new Set(figures).size === 1 ? (figures[0] ?? '') : figures.join(' → ');
}

function rowsOf({ roles, unattributed }: Comparison): Row[] {
  return [...roles, ...unattributed].sort(byChange);
}

function change({ changePercent, withinVariation, doubtful }: Row): string {
  return withinVariation ? `(${signed(changePercent)})` : signed(changePercent) + (doubtful ? '?' : '');
}

function headline(rows: readonly Row[], total: Row, totalsChanged: boolean): string {
  const lead = rows.find(({ withinVariation, doubtful }) => !withinVariation && !doubtful);
  if (lead) {
    return `${lead.name} ${lead === rows[0] ? 'changed most' : 'has the largest real change'}: ${cpu(lead)} of a core (${times(lead)}). The whole tree: ${cpu(total)}.`;
  }
  if (rows.some(({ doubtful }) => doubtful)) {
    return `The whole tree ${total.withinVariation ? 'stayed within its variation' : 'changed'}: ${cpu(total)} of a core.`;
  }
  if (total.withinVariation && totalsChanged) return 'The rates of CPU use stayed within their variation.';
  return total.withinVariation
    ? 'No real change: every difference is within the variation seen inside the captures, or usual between runs.'
    : `The whole tree changed, ${cpu(total)} of a core, though no one role did by more than its variation.`;
}

export function conclusions(comparison: Comparison): string[] {
  const { total, captures } = comparison;
  const rows = rowsOf(comparison);
  const growing = rows.filter((row) => row.growthExponent !== null && !row.withinVariation && !row.doubtful);
  const pace = (exponent: number): string =>
    exponent > 1.25 ? 'faster than' : exponent < 0.75 ? 'more slowly than' : 'in step with';
  const machines = new Set(captures.map(({ platform }) => `${platform.name} ${platform.cpus}`));
  return [
    ...describeTotals(comparison),
    headline(
      rows,
      total,
      totalsOf(comparison).some(({ withinVariation }) => !withinVariation),
    ),
    ...whyOnlyRates(comparison),
    ...describeNewWarnings(comparison),
    ...(rows.some(({ doubtful }) => doubtful)
      ? ['A change with ? may not be real: time that has an owner in one capture is unattributed in the other.']
      : []),
    ...growing
      .slice(0, 3)
      .map(
        ({ name, growthExponent }) =>
          `The cost of ${name} grows ${pace(growthExponent ?? 1)} its count, roughly as count^${growthExponent?.toFixed(1)}.`,
      ),
    ...(machines.size > 1 ? ['The captures come from different systems, which may explain a difference.'] : []),
  ];
}

export function comparisonTable(comparison: Comparison, most = 10): Table {
  const { total, captures } = comparison;
  const last = (row: Row): Cost | undefined => row.captures.at(-1);
  const used = rowsOf(comparison).filter((row) => row.captures.some(({ cpuPercent }) => cpuPercent > 0));
  const count = ({ processes }: Cost): string => (processes === undefined ? '' : formatCount(processes));
  const each = (cost: Cost): string =>
    cost.cpuPercentEach === undefined ? '' : mark(cost) + fine(cost.cpuPercentEach);
  const table = toTable<Row>(
    [
      { title: 'ROLE', left: true, cell: ({ name }) => printable(name) },
      { title: 'CPU', figure: (role) => last(role)?.cpuPercent, cell: cpu },
      { title: 'CHANGE', figure: (role) => role.changePercent, cell: change },
      { title: 'RATIO', figure: (role) => role.ratio, optional: 3, cell: times },
      {
        title: captures.every(({ complete }) => complete) ? 'PROCS' : 'PEAK SEEN',
        figure: (role) => last(role)?.processes,
        optional: 1,
        cell: (role) => across(role, count),
      },
      {
        title: 'CPU EACH',
        figure: (role) => last(role)?.cpuPercentEach,
        optional: 2,
        cell: (role) => (role === total ? '' : across(role, each)),
      },
      {
        title: 'KERNEL',
        figure: (role) => last(role)?.kernelPercent,
        optional: 4,
        cell: (role) => across(role, (cost) => percent(cost.kernelPercent)),
      },
      {
        title: 'RSS',
        figure: (role) => last(role)?.peakRssBytes,
        optional: 5,
        cell: (role) =>
          across(role, ({ peakRssBytes }) => (peakRssBytes === undefined ? '' : formatBytes(peakRssBytes))),
      },
    ],
    [...used.slice(0, most), total],
  );
  if (used.length > most) {
    table.rows.splice(
      most,
      0,
      table.columns.map((_, i) => (i > 0 ? '' : `(${plural(used.length - most, 'more role')})`)),
    );
    table.figures.splice(
      most,
      0,
      table.columns.map(() => null),
    );
  }
  return table;
}

export function heading({ captures }: Comparison, names: readonly string[]): string[] {
  return captures.map(({ durationMs }, i) => `${names[i]} (${formatMs(durationMs)})`);
}

export function legend({ roles }: Comparison): string[] {
  return [
    'CPU is in percent of one core. A change in brackets is within the variation.',
    ...(roles.some((role) => role.captures.some(isEstimated)) ? [ESTIMATE_LEGEND] : []),
  ];
}

export function renderComparisonText(
  comparison: Comparison,
  names: readonly string[],
  width: number,
  top?: number,
): string {
  const sections = [
    wrap(heading(comparison, names).map(printable), ' → ', width),
    conclusions(comparison).flatMap((sentence) => wrap([printable(sentence)], '', width)),
    fitTable(comparisonTable(comparison, top), width),
    legend(comparison).flatMap((sentence) => wrap([sentence], '', width)),
  ];
  return `${sections.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

export function renderComparisonMarkdown(comparison: Comparison, names: readonly string[], top?: number): string {
  const blocks = [
    `### procscope: ${escapeMarkdown(heading(comparison, names).join(' → '))}`,
    ...conclusions(comparison).map(escapeMarkdown),
    markdownTable(comparisonTable(comparison, top)),
    ...legend(comparison).map(escapeMarkdown),
  ];
  return `${blocks.join('\n\n')}\n`;
}
