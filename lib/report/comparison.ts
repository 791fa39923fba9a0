// Two or more captures side by side, as text or markdown.
import { formatBytes, formatCount, formatMs, formatPercent, plural, printable, UNKNOWN } from '../model/format';
import type { Comparison, RoleComparison, RoleCost } from '../model/comparison';
import { fitTable, type Table, toTable, wrap } from './layout';
import { escapeMarkdown, markdownTable } from './markdown';

const percent = (value: number | null): string => formatPercent(value === null ? null : value / 100);
const fine = (value: number | null): string => (value === null ? UNKNOWN : `${Number(value.toPrecision(2))}%`);
const signed = (value: number): string =>
  Math.abs(value) < 0.05 ? '0%' : (value < 0 ? '-' : '+') + percent(Math.abs(value));
const times = ({ ratio, changePercent }: RoleComparison): string =>
  ratio === null ? (changePercent > 0 ? 'new' : UNKNOWN) : `×${Number(ratio.toPrecision(2))}`;

function across({ captures }: RoleComparison, figure: (cost: RoleCost) => string): string {
  const figures = captures.map(figure);
  return new Set(figures).size === 1 ? (figures[0] ?? '') : figures.join(' → ');
}

export function conclusions({ roles, total, captures }: Comparison): string[] {
  const cpu = (role: RoleComparison): string => across(role, (cost) => percent(cost.cpuPercent));
  const lead = roles.find(({ withinVariation }) => !withinVariation);
  const growing = roles.filter(({ growthExponent, withinVariation }) => growthExponent !== null && !withinVariation);
  const pace = (exponent: number): string =>
    exponent > 1.25 ? 'faster than' : exponent < 0.75 ? 'more slowly than' : 'in step with';
  const machines = new Set(captures.map(({ platform }) => `${platform.name} ${platform.cpus}`));
  const headline = lead
    ? `${lead.name} ${lead === roles[0] ? 'changed most' : 'has the largest real change'}: ${cpu(lead)} of a core (${times(lead)}). The whole tree: ${cpu(total)}.`
    : total.withinVariation
      ? 'No real change: every difference is within the variation seen inside the captures, or usual between runs.'
      : `The whole tree changed, ${cpu(total)} of a core, though no one role did by more than its variation.`;
  return [
    headline,
    ...growing
      .slice(0, 3)
      .map(
        ({ name, growthExponent }) =>
          `The cost of ${name} grows ${pace(growthExponent ?? 1)} its count, roughly as count^${growthExponent?.toFixed(1)}.`,
      ),
    ...(machines.size > 1 ? ['The captures come from different systems, which may explain a difference.'] : []),
  ];
}

export function comparisonTable({ roles, total }: Comparison, most = 10): Table {
  const last = ({ captures }: RoleComparison): RoleCost | undefined => captures.at(-1);
  const used = roles.filter(({ captures }) => captures.some(({ cpuPercent }) => cpuPercent > 0));
  const table = toTable<RoleComparison>(
    [
      { title: 'ROLE', left: true, cell: ({ name }) => printable(name) },
      {
        title: 'CPU',
        figure: (role) => last(role)?.cpuPercent,
        cell: (role) => across(role, (cost) => percent(cost.cpuPercent)),
      },
      {
        title: 'CHANGE',
        figure: (role) => role.changePercent,
        cell: (role) => (role.withinVariation ? `(${signed(role.changePercent)})` : signed(role.changePercent)),
      },
      { title: 'RATIO', figure: (role) => role.ratio, optional: 3, cell: times },
      {
        title: 'PROCS',
        figure: (role) => last(role)?.processes,
        optional: 1,
        cell: (role) => across(role, (cost) => formatCount(cost.processes)),
      },
      {
        title: 'CPU EACH',
        figure: (role) => last(role)?.cpuPercentEach,
        optional: 2,
        cell: (role) => (role === total ? '' : across(role, (cost) => fine(cost.cpuPercentEach))),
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
        cell: (role) => across(role, (cost) => formatBytes(cost.peakRssBytes)),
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

export const LEGEND = 'CPU is in percent of one core. A change in brackets is within the variation.';

export function renderComparisonText(comparison: Comparison, names: readonly string[], width: number): string {
  const sections = [
    wrap(heading(comparison, names).map(printable), ' → ', width),
    conclusions(comparison).flatMap((sentence) => wrap([printable(sentence)], '', width)),
    fitTable(comparisonTable(comparison), width),
    wrap([LEGEND], '', width),
  ];
  return `${sections.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

export function renderComparisonMarkdown(comparison: Comparison, names: readonly string[]): string {
  const blocks = [
    `### procscope: ${escapeMarkdown(heading(comparison, names).join(' → '))}`,
    ...conclusions(comparison).map(escapeMarkdown),
    markdownTable(comparisonTable(comparison)),
    LEGEND,
  ];
  return `${blocks.join('\n\n')}\n`;
}
