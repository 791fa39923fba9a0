// The process tree as bars over time: a row for each role, which opens to its processes, which open to their threads.
import { foldByRole, type Group } from '../model/fold';
import { formatCommand, formatCount, formatCpuMs, formatMs, printable } from '../model/format';
import { sumOf } from '../model/sum';
import type { ProcessLife } from '../model/timeline';
import { button, color, element, onLookChange } from './dom';
import type { TimeAxis } from './time-axis';

const AT_A_TIME = 50;
const BAR_HEIGHT = 16;

export interface Span {
  startMs: number;
  endMs: number;
}

/** Rows whose bars follow the time axis. */
export class Tracks {
  readonly #axis: TimeAxis;
  readonly #spans = new Map<HTMLCanvasElement, readonly Span[]>();

  constructor(parent: HTMLElement, axis: TimeAxis) {
    this.#axis = axis;
    axis.follow(() => this.paint());
    onLookChange(parent, () => this.paint());
  }

  /** With `open`, the label unfolds what that adds, which is built on first use. */
  row(
    label: string,
    figure: string,
    depth: number,
    spans: readonly Span[],
    open?: (into: HTMLElement) => void,
  ): HTMLElement {
    const inner = element('div');
    inner.hidden = true;
    const toggle = (): void => {
      if (!inner.hasChildNodes()) open?.(inner);
      inner.hidden = !inner.hidden;
      side.ariaExpanded = String(!inner.hidden);
      this.paint();
    };
    const parts = [element('span', 'name', printable(label)), element('span', 'figure', figure)];
    const side = open ? button('side', toggle, ...parts) : element('div', 'side', ...parts);
    if (open) side.ariaExpanded = 'false';
    side.style.paddingLeft = `${0.8 * depth}em`;
    side.title = printable(label);
    const canvas = element('canvas');
    this.#spans.set(canvas, spans);
    return element('div', '', element('div', 'track', side, canvas), inner);
  }

  /** A bar is as tall as the number that are alive. However brief a life is, it gets a pixel. */
  paint(): void {
    const { fromMs, toMs } = this.#axis;
    const ink = color('series-0');
    // All are measured before any is changed, so that the page is laid out once.
    const widths = Array.from(this.#spans.keys(), (canvas) => Math.round(canvas.clientWidth * devicePixelRatio));
    [...this.#spans].forEach(([canvas, spans], index) => {
      const width = widths[index] ?? 0;
      const context = width > 0 ? Object.assign(canvas, { width, height: BAR_HEIGHT }).getContext('2d') : null;
      if (!context) return;
      const pixel = (ms: number): number =>
        Math.max(0, Math.min(width - 1, Math.floor((width * (ms - fromMs)) / (toMs - fromMs))));
      const changes = new Map<number, number>();
      const change = (x: number, by: number): unknown => changes.set(x, (changes.get(x) ?? 0) + by);
      for (const { startMs, endMs } of spans) {
        if (endMs < fromMs || startMs > toMs) continue;
        change(pixel(startMs), 1);
        change(pixel(endMs) + 1, -1);
      }
      let alive = 0;
      const counts = Array.from({ length: width }, (_, x) => (alive += changes.get(x) ?? 0));
      const most = Math.max(...counts);
      context.fillStyle = ink;
      counts.forEach(
        (count, x) =>
          count > 0 && context.fillRect(x, BAR_HEIGHT - 1, 1, -Math.max(3, ((BAR_HEIGHT - 3) * count) / most)),
      );
    });
  }
}

/** Adds rows for the first items, and a button that adds more. */
function paged<Item>(
  into: HTMLElement,
  items: readonly Item[],
  tracks: Tracks,
  toRow: (item: Item) => HTMLElement,
): void {
  into.append(...items.slice(0, AT_A_TIME).map(toRow));
  if (items.length <= AT_A_TIME) return;
  const showMore = (): void => {
    const before = more.previousElementSibling;
    more.remove();
    paged(into, items.slice(AT_A_TIME), tracks, toRow);
    tracks.paint();
    before?.nextElementSibling?.querySelector('button')?.focus();
  };
  const more = into.appendChild(
    button('more', showMore, `Show more of the other ${formatCount(items.length - AT_A_TIME)}`),
  );
}

export function drawLifetimes(parent: HTMLElement, processes: readonly ProcessLife[], tracks: Tracks): void {
  const cpuOf = ({ members }: Group<ProcessLife>): string =>
    formatCpuMs({
      cpuMs: sumOf(members, ({ cpuMs }) => cpuMs),
      estimatedMs: sumOf(members, ({ estimatedMs }) => estimatedMs),
    });
  const inOrder = (groups: Group<ProcessLife>[]): Group<ProcessLife>[] =>
    groups.flatMap((group) => [group, ...inOrder(group.children)]);

  const processRow = (process: ProcessLife, depth: number): HTMLElement => {
    const { pid, argv, role, threads } = process;
    const showThreads = (into: HTMLElement): void =>
      into.append(
        ...threads.map((thread) =>
          tracks.row(`thread ${thread.tid} ${thread.name}`, formatMs(thread.cpuMs), depth + 1, [thread]),
        ),
      );
    return tracks.row(
      `${pid} ${argv ? formatCommand(argv) : role}`,
      formatCpuMs(process),
      depth,
      [process],
      threads.length > 0 ? showThreads : undefined,
    );
  };
  paged(parent, inOrder(foldByRole(processes)), tracks, (group) => {
    const { role, members, depth } = group;
    const figure = `${members.length > 1 ? `×${formatCount(members.length)}  ` : ''}${cpuOf(group)}`;
    return tracks.row(role, figure, depth, members, (into) =>
      paged(into, members, tracks, (process) => processRow(process, depth + 1)),
    );
  });
}
