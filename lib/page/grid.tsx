// A table of any length, of which only the rows in view are drawn. The keyboard moves within it as in a list.
import type { ComponentChildren, JSX } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';

/** As --row in style.css. */
const ROW_PX = 24;
const SPARE_ROWS = 4;
const SIDESTEP_PX = 80;

export interface Sort {
  column: number;
  descending: boolean;
}

export interface GridColumn {
  title: string;
  /** In place of the title. Such a column does not sort. */
  head?: ComponentChildren;
  left?: boolean;
  /** In characters. One that grows takes its share of the room that is left. */
  width: number;
  grows?: number;
}

export interface GridRow {
  cells: ComponentChildren[];
  /** Whether its text can be read in full elsewhere. Otherwise what is cut of the active row is put under the grid. */
  explained?: boolean;
  selected?: boolean;
  level?: number;
  expanded?: boolean;
}

interface Props<Item> {
  label: string;
  columns: GridColumn[];
  items: { length: number; slice(from: number, to: number): Item[] };
  draw: (item: Item) => GridRow;
  choose: (item: Item) => void;
  /** Makes it a tree. */
  toggle?: (item: Item) => void;
  sort?: Sort | null;
  setSort?: (sort: Sort) => void;
  mostRows: number;
  /** In characters. */
  mostWidth?: number;
  /** The row at `index` is brought into view whenever `key` changes, or the top if that is -1. */
  reveal?: { key: unknown; index: number };
}

export function sorted<Item>(items: readonly Item[], keyOf: (item: Item) => number | string, down: boolean): Item[] {
  const [keys, sign] = [items.map(keyOf), down ? -1 : 1];
  const order = keys
    .map((_, index) => index)
    .sort((a, b) => {
      const [first, second] = [keys[a] as number, keys[b] as number];
      return first < second ? -sign : first > second ? sign : 0;
    });
  return order.map((index) => items[index] as Item);
}

function cutText(row: Element): string {
  const cut = [...row.children].filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth);
  return cut.map(({ textContent }) => textContent).join(' · ');
}

/** A browser leaves what gets the focus partly hidden. It must not move from under the pointer, though. */
function showAllOf({ currentTarget }: { currentTarget: Element }): void {
  if (currentTarget.matches(':focus-visible')) currentTarget.scrollIntoView({ block: 'nearest', inline: 'nearest' });
}

export function Grid<Item>(props: Props<Item>): JSX.Element {
  const { label, columns, items, draw, choose, toggle, sort, setSort, mostRows, mostWidth, reveal } = props;
  const id = useId();
  const box = useRef<HTMLDivElement>(null);
  const [topRow, setTopRow] = useState(0);
  const [wanted, setActive] = useState(-1);
  const active = Math.min(wanted, items.length - 1);
  const first = Math.max(0, Math.min(topRow, items.length - mostRows) - SPARE_ROWS);
  const shown = items.slice(first, first + mostRows + 2 * SPARE_ROWS);

  const scrollTo = (top: number): void => {
    (box.current as HTMLElement).scrollTop = top;
    setTopRow(Math.max(0, Math.floor(top / ROW_PX)));
  };
  const activate = (row: number, spare = 0): void => {
    const index = Math.max(0, Math.min(items.length - 1, row));
    const { scrollTop, clientHeight } = box.current as HTMLElement;
    scrollTo(Math.min((index - spare) * ROW_PX, Math.max(scrollTop, (index + 2 + spare) * ROW_PX - clientHeight)));
    setActive(index);
  };
  useLayoutEffect(() => {
    if (reveal && reveal.index >= 0) return reveal.index === active ? undefined : activate(reveal.index, 3);
    setActive(-1);
    // Scrolling makes the browser lay out the page at once.
    if (topRow > 0) scrollTo(0);
  }, [reveal?.key]);

  const [item] = active < 0 ? [] : items.slice(active, active + 1);
  const current = item === undefined ? undefined : draw(item);
  const [uncut, setUncut] = useState('');
  useLayoutEffect(() => {
    const row = document.getElementById(`${id}-${active}`);
    if (!current || current.explained) setUncut('');
    else if (row) setUncut(cutText(row));
  });

  const onKeyDown = (event: KeyboardEvent): void => {
    const { key, target, altKey, ctrlKey, metaKey } = event;
    if (target !== box.current || altKey || ctrlKey || metaKey) return;
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -mostRows, PageDown: mostRows, Home: -Infinity, End: Infinity };
    const step = (steps as Record<string, number>)[key];
    if (step !== undefined) activate(active + step);
    else if (key === 'Enter' || key === ' ') void (item !== undefined && choose(item));
    else if (key !== 'ArrowLeft' && key !== 'ArrowRight') return;
    else if (item !== undefined && current?.expanded === (key === 'ArrowLeft')) toggle?.(item);
    else box.current?.scrollBy(key === 'ArrowLeft' ? -SIDESTEP_PX : SIDESTEP_PX, 0);
    event.preventDefault();
  };

  const heading = ({ title, head, left = false }: GridColumn, column: number): JSX.Element => {
    const order = sort?.column === column ? sort : undefined;
    const onClick = (): void => {
      setSort?.({ column, descending: order ? !order.descending : !left });
      scrollTo(0);
    };
    return (
      <div
        role="columnheader"
        class={left ? 'left' : ''}
        aria-label={head ? title : undefined}
        aria-sort={order && (order.descending ? 'descending' : 'ascending')}
      >
        {head ??
          (setSort ? (
            <button onClick={onClick} onFocus={showAllOf}>
              {title}
            </button>
          ) : (
            title
          ))}
      </div>
    );
  };
  const line = (each: Item, offset: number): JSX.Element => {
    const index = first + offset;
    const { cells, selected = false, level, expanded } = draw(each);
    const onClick = ({ target }: MouseEvent): void => {
      setActive(index);
      if ((target as Element).matches('.twist') && expanded !== undefined) toggle?.(each);
      else choose(each);
    };
    return (
      <div
        role="row"
        id={`${id}-${index}`}
        class={index === active ? 'active' : ''}
        aria-rowindex={index + 2}
        aria-selected={selected}
        aria-level={level}
        aria-expanded={expanded}
        onPointerEnter={({ currentTarget }) => (currentTarget.title = cutText(currentTarget))}
        onClick={onClick}
      >
        {cells.map((cell, column) => (
          <div role="gridcell" class={columns[column]?.left ? 'left' : ''}>
            {column === 0 && level !== undefined && <span class="twist" style={{ marginLeft: `${level - 1}em` }} />}
            {cell}
          </div>
        ))}
      </div>
    );
  };

  const style = {
    '--columns': columns.map(({ width, grows }) => `minmax(min(${width + 2}ch, 44vw), ${grows ?? 0}fr)`).join(' '),
    maxWidth: mostWidth && `${mostWidth}ch`,
    // Half a row shows that there are more.
    maxHeight: `${(mostRows + 1.6) * ROW_PX}px`,
  };
  return (
    <>
      <div
        class="grid"
        ref={box}
        role={toggle ? 'treegrid' : 'grid'}
        tabIndex={0}
        aria-label={label}
        aria-rowcount={items.length + 1}
        aria-activedescendant={active >= first && active < first + shown.length ? `${id}-${active}` : undefined}
        style={style}
        onScroll={({ currentTarget }) => setTopRow(Math.floor(currentTarget.scrollTop / ROW_PX))}
        onKeyDown={onKeyDown}
      >
        <div role="row" class="head" aria-rowindex={1}>
          {columns.map(heading)}
        </div>
        <div role="rowgroup" style={{ height: `${items.length * ROW_PX}px`, paddingTop: `${first * ROW_PX}px` }}>
          {shown.map(line)}
        </div>
      </div>
      {items.length === 0 && <p class="hint">No row is within the selection.</p>}
      {uncut && <p class="uncut">{uncut}</p>}
    </>
  );
}
