// What is drawn against the selected range of time, outside a chart's canvas.
import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import type { Span } from '../../model/page';
import type { Selection } from '../selection';
import { useWidth } from '../theme';

const TICK_PX = 80;
/** Of a bar that counts spans. */
const COLUMNS = 400;

export type View = Pick<Selection, 'fromMs' | 'toMs'>;

export function overlaps({ startMs, endMs }: Span, { fromMs, toMs }: View): boolean {
  return endMs >= fromMs && startMs <= toMs;
}

function shareOf(ms: number, { fromMs, toMs }: View): number {
  return Math.max(0, Math.min(1, (ms - fromMs) / (toMs - fromMs)));
}

export function place({ startMs, endMs }: Span, view: View): { left: string; width: string } {
  const [start, end] = [shareOf(startMs, view), shareOf(endMs, view)];
  return { left: `${100 * start}%`, width: `${100 * (end - start)}%` };
}

export function instant(timeMs: number): Span {
  return { startMs: timeMs, endMs: timeMs };
}

export function ticksOf({ fromMs, toMs }: View, width: number): number[] {
  const least = ((toMs - fromMs) * TICK_PX) / Math.max(width, 2 * TICK_PX);
  const power = 10 ** Math.max(0, Math.floor(Math.log10(least)));
  const step = power * ([1, 2, 5].find((times) => times * power >= least) ?? 10);
  const first = Math.ceil(fromMs / step);
  return Array.from({ length: Math.floor(toMs / step) - first + 1 }, (_, i) => (first + i) * step);
}

export function Ruler({ view }: { view: View }): JSX.Element {
  const ref = useRef<HTMLDivElement>(null);
  const width = useWidth(ref);
  const fits = (ms: number): boolean => (1 - shareOf(ms, view)) * width > 8 * `${ms / 1000} s`.length;
  return (
    <div class="ruler" ref={ref}>
      {ticksOf(view, width)
        .filter(fits)
        .map((ms) => (
          <span style={{ left: place(instant(ms), view).left }}>{ms / 1000} s</span>
        ))}
    </div>
  );
}

export function Band({ span, view, kind }: { span?: Span | null; view: View; kind: string }): JSX.Element | null {
  return span && overlaps(span, view) ? <i class={kind} style={place(span, view)} /> : null;
}

/** As tall as the number of spans that meet. However brief one is, it shows. */
export function Crowd({ spans, view }: { spans: readonly Span[]; view: View }): JSX.Element {
  const column = (ms: number): number => Math.min(COLUMNS - 1, Math.floor(COLUMNS * shareOf(ms, view)));
  const changes = new Array<number>(COLUMNS + 1).fill(0);
  for (const { startMs, endMs } of spans) {
    (changes[column(startMs)] as number)++;
    (changes[column(endMs) + 1] as number)--;
  }
  let alive = 0;
  const counts = changes.map((change) => (alive += change));
  const most = Math.max(...counts);
  const steps = counts.map((count, x) => (changes[x] ? `H${x}V${count && -Math.max(2, (10 * count) / most)}` : ''));
  return (
    <svg class="crowd" viewBox={`0 -10 ${COLUMNS} 10`} preserveAspectRatio="none" aria-hidden="true">
      <path d={`M0 0${steps.join('')}Z`} />
    </svg>
  );
}
