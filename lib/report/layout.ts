// Fits text to a terminal's width.
import stringWidth from 'string-width';
import { formatCount } from '../model/format';

export interface Column<Row> {
  title: string;
  cell(row: Row): string;
  /** What the page sorts it by, if not its text. */
  figure?(row: Row): number | null | undefined;
  left?: boolean;
  /** When the table is too wide, the column with the highest number is left out first. */
  optional?: number;
  /** The first column is cut down to this before another is left out. */
  comfortable?: number;
}

export interface Table {
  columns: Omit<Column<never>, 'cell' | 'figure'>[];
  rows: string[][];
  figures: (number | null)[][];
  /** What each row was made from. */
  items: readonly unknown[];
}

const COMFORTABLE_NAME = 24;
const GAP = '  ';

export function truncate(text: string, width: number): string {
  if (stringWidth(text) <= width) return text;
  let kept = '';
  for (const character of text) {
    if (stringWidth(kept + character) >= width) break;
    kept += character;
  }
  return `${kept}…`;
}

/** Joins pieces into as few lines as fit. A piece that is too long by itself is broken between words. */
export function wrap(pieces: readonly string[], separator: string, width: number): string[] {
  const lines: string[] = [];
  for (const piece of pieces) {
    const joined = `${lines.at(-1)}${separator}${piece}`;
    if (lines.length > 0 && stringWidth(joined) <= width) lines[lines.length - 1] = joined;
    else if (stringWidth(piece) > width && piece.includes(' ')) lines.push(...wrap(piece.split(' '), ' ', width));
    else lines.push(truncate(piece, width));
  }
  return lines;
}

/** The title of a table that may be cut. */
export function cutTitle(title: string, shown: number, all: number): string {
  return shown < all ? `${title} (${formatCount(shown)} of ${formatCount(all)})` : title;
}

export function toTable<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): Table {
  return {
    columns: [...columns],
    rows: rows.map((row) => columns.map((column) => column.cell(row))),
    figures: rows.map((row) => columns.map((column) => column.figure?.(row) ?? null)),
    items: rows,
  };
}

/** The first line is the heading. */
export function fitTable({ columns, rows }: Table, width: number): string[] {
  let shown = columns.map((column, index) => {
    const cells = [column.title, ...rows.map((row) => row[index] ?? '')];
    const widths = cells.map((cell) => stringWidth(cell));
    return { ...column, cells, widths, width: Math.max(...widths) };
  });
  const [name] = shown;
  if (!name) return [];
  const room = (): number => shown.slice(1).reduce((left, column) => left - column.width - GAP.length, width);
  while (room() < Math.min(name.width, name.comfortable ?? COMFORTABLE_NAME)) {
    const least = Math.max(...shown.map((column) => column.optional ?? 0));
    if (least === 0) break;
    shown = shown.filter((column) => column.optional !== least);
  }
  name.width = Math.max(4, Math.min(name.width, room()));

  return name.cells.map((_, row) => {
    const cells = shown.map((column) => {
      const [whole = '', wholeWidth = 0] = [column.cells[row], column.widths[row]];
      const text = wholeWidth > column.width ? truncate(whole, column.width) : whole;
      const padding = ' '.repeat(column.width - (text === whole ? wholeWidth : stringWidth(text)));
      return column.left ? text + padding : padding + text;
    });
    return truncate(cells.join(GAP).trimEnd(), width);
  });
}
