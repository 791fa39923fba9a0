import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { formatCount } from '../model/format';
import type { PageRow, PageTable, Subject } from '../model/page';
import { sumOf } from '../model/sum';
import { Band, Ruler } from './charts/axis';
import { Grid, type GridColumn, type GridRow, type Sort, sorted } from './grid';
import { processMatcher, type Selection } from './selection';

/** In characters. */
const WIDEST = 32;
/** More room would take the figures far from their names. */
const SPARE = 16;

interface Props {
  table: PageTable;
  selection: Selection;
  /** What its figures are of. */
  scope?: string;
  choose?: (subject: Subject) => void;
  /** Whether a row is about a process that the filter found, whatever its own text. */
  isFound?: (subject: Subject) => boolean;
  isSelected?: (subject: Subject) => boolean;
}

export function Table({ table, selection, scope, choose, isFound, isSelected }: Props): JSX.Element {
  const { title, rows } = table;
  const [sort, setSort] = useState<Sort | null>(null);
  const timed = rows.some(({ span }) => span);
  const columns = useMemo(
    () =>
      table.columns.map((column, i): GridColumn & { longest: number } => {
        const longest = Math.max(column.title.length + 2, ...rows.map(({ cells }) => cells[i]?.length ?? 0));
        const grows = column.left && (i === 0 || longest > WIDEST) ? Math.min(3, longest / WIDEST + 1) : 0;
        return { ...column, width: Math.min(WIDEST, longest + 1), grows, longest };
      }),
    [table],
  );

  const matches = processMatcher(selection.filter);
  let items = rows.filter((row) => matches(row.cells.join(' ').toLowerCase()) || isFound?.(row));
  if (sort) {
    const { column, descending } = sort;
    const byFigure = rows.some(({ figures }) => figures[column] != null);
    const keyOf = ({ cells, figures }: PageRow): number | string =>
      byFigure ? (figures[column] ?? -Infinity) : (cells[column] ?? '').toLowerCase();
    items = sorted(items, keyOf, descending);
  }
  const draw = (row: PageRow): GridRow => ({
    cells: timed ? [...row.cells, <Bar span={row.span} selection={selection} />] : row.cells,
    selected: isSelected?.(row),
  });
  const count = selection.filter && `${formatCount(items.length)} of ${formatCount(rows.length)} rows match`;
  return (
    <section>
      <h2>
        {title} <small>{[scope, count].filter(Boolean).join(' · ')}</small>
      </h2>
      {table.lead && <p class="hint">{table.lead}</p>}
      <Grid
        label={title}
        columns={timed ? [...columns, timeColumn(selection)] : columns}
        {...{ items, draw, sort, setSort }}
        choose={(row) => choose?.(row)}
        mostRows={12}
        mostWidth={timed ? undefined : sumOf(columns, ({ longest }) => longest + 3) + SPARE}
      />
    </section>
  );
}

export function timeColumn(selection: Selection): GridColumn {
  return { title: 'Over time', head: <Ruler view={selection} />, left: true, width: 24, grows: 2 };
}

export function Bar({ span, selection }: Pick<Subject, 'span'> & { selection: Selection }): JSX.Element {
  return (
    <div class="bars">
      <Band kind="marked" span={selection.span} view={selection} />
      <Band kind="bar" span={span} view={selection} />
    </div>
  );
}
