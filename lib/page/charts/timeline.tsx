// Charts over one time axis, with a cursor, and a drag that zooms.
import type { ComponentChildren, JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { formatMs, printable, UNKNOWN } from '../../model/format';
import type { Span } from '../../model/page';
import type { Curves } from '../../model/timeline';
import type { Mark } from '../../model/types';
import type { Selecting } from '../selection';
import { formatSpan, formatTime } from '../text';
import { Band, instant, overlaps, place, Ruler } from './axis';
import { type Chart, highest, type Line, topOf } from './charts';
import { Plot } from './plot';

const LEAST_DRAG_PX = 4;
/** More would hide the charts, and each other. */
const MOST_MARKS = 50;

interface Props extends Selecting {
  curves: Curves;
  charts: Chart[];
  durationMs: number;
  /** Of each chart. Otherwise it fits what is in view. */
  tops?: number[];
  marks?: Mark[];
  /** Whether a role is within the selection. */
  hasRole?: (role?: string) => boolean;
  /** More rows on the same axis. */
  children?: ComponentChildren;
}

export function Lane({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <div class="lane">
      <h3>{title}</h3>
      <div class="track">{children}</div>
    </div>
  );
}

export function Timeline(props: Props): JSX.Element {
  const { curves, charts, durationMs, tops, marks = [], hasRole, selection, select, children } = props;
  const { fromMs, toMs, span } = selection;
  const [cursorMs, setCursorMs] = useState<number | null>(null);
  const [drag, setDrag] = useState<{ x: number; timeMs: number } | null>(null);
  const over = useRef<HTMLDivElement>(null);

  const steps = curves.timesMs.length;
  const stepMs = durationMs / steps || 1;
  const stepAt = (ms: number): number => Math.min(steps - 1, Math.floor(ms / stepMs));
  const [first, last] = [stepAt(fromMs), stepAt(toMs - 0.001)];
  // Without a cursor, the values are those of an instant that is marked.
  const pointedMs = cursorMs ?? (span && span.startMs === span.endMs ? span.startMs : null);
  const atMs = pointedMs !== null && overlaps(instant(pointedMs), selection) ? pointedMs : null;
  const read = ({ format }: Chart, { values }: Line): string => {
    const value = atMs === null ? highest(values, first, last) : values[stepAt(atMs)];
    return value == null || (atMs ?? fromMs) > Math.ceil(durationMs) ? UNKNOWN : format(value);
  };
  const between = (a: number, b: number): Span => ({ startMs: Math.min(a, b), endMs: Math.max(a, b) });

  const timeAt = ({ clientX }: PointerEvent): number => {
    const { left, width } = (over.current as HTMLElement).getBoundingClientRect();
    return fromMs + (toMs - fromMs) * Math.max(0, Math.min(1, (clientX - left) / width));
  };
  const pointer: JSX.IntrinsicElements['div'] = {
    onPointerDown(event) {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      setDrag({ x: event.clientX, timeMs: timeAt(event) });
      setCursorMs(timeAt(event));
    },
    onPointerMove: (event) => setCursorMs(timeAt(event)),
    onPointerUp(event) {
      setDrag(null);
      if (!drag || Math.abs(event.clientX - drag.x) < LEAST_DRAG_PX) return;
      const { startMs, endMs } = between(drag.timeMs, timeAt(event));
      select({ fromMs: startMs, toMs: endMs });
      setCursorMs(null);
    },
    onPointerCancel: () => setDrag(null),
    onPointerLeave: ({ pointerType }) => pointerType === 'touch' || setCursorMs(null),
    onDblClick: () => select({ fromMs: 0, toMs: Infinity }),
  };
  const moveCursor = (event: KeyboardEvent): void => {
    const at = atMs === null ? first - 1 : stepAt(atMs);
    const moves = { ArrowLeft: at - 1, ArrowRight: at + 1, PageUp: at - 10, PageDown: at + 10, Home: first, End: last };
    const step = (moves as Record<string, number>)[event.key];
    if (step === undefined) return;
    event.preventDefault();
    setCursorMs(Math.max(fromMs, Math.min(toMs, (Math.max(first, Math.min(last, step)) + 0.5) * stepMs)));
  };

  const marksInView = marks.filter(({ timeMs }) => overlaps(instant(timeMs), selection));
  const named = marksInView.length > MOST_MARKS ? [] : marksInView;
  const isFaint = ({ tops, role }: Line): boolean => tops !== undefined && hasRole?.(role) === false;
  const when = atMs === null ? 'highest in view' : `at ${formatTime(atMs)}`;
  const covered = { startMs: first * stepMs, endMs: (last + 1) * stepMs };
  const overhangs = fromMs < durationMs && (fromMs - covered.startMs >= 1 || covered.endMs - toMs >= 1);
  const spoken = charts.flatMap((chart) => chart.lines.map((line) => `${line.label} ${read(chart, line)}`));
  return (
    <div class="timeline">
      <div
        class="track scale"
        ref={over}
        role="slider"
        tabIndex={0}
        aria-label="Time cursor"
        aria-valuemin={fromMs}
        aria-valuemax={toMs}
        aria-valuenow={atMs ?? fromMs}
        aria-valuetext={`${when}: ${spoken.join(', ')}`}
        onKeyDown={moveCursor}
        onBlur={() => setCursorMs(null)}
      >
        <Ruler view={selection} />
      </div>
      {charts.map((chart, index) => (
        <div class="chart">
          <div class="legend">
            <h3>{chart.title}</h3>
            <span class="hint when">{when}</span>
            {chart.lines.map((line) => (
              <span>
                <i class={`key ${line.look}`} style={{ color: `var(--${isFaint(line) ? 'grid' : line.color})` }} />
                {line.label} <b>{read(chart, line)}</b>
              </span>
            ))}
          </div>
          <div class="canvas">
            <Plot
              chart={chart}
              stepMs={stepMs}
              view={selection}
              top={tops?.[index] ?? topOf(chart, first, last)}
              faint={chart.lines.map(isFaint)}
            />
            <div class="track over" {...pointer}>
              <Band kind="marked" span={span} view={selection} />
              {named.map(({ timeMs }) => (
                <Band kind="mark" span={instant(timeMs)} view={selection} />
              ))}
              {atMs !== null && cursorMs !== null && (
                <Band kind="cursor" span={between(drag?.timeMs ?? atMs, atMs)} view={selection} />
              )}
            </div>
          </div>
        </div>
      ))}
      <div class="track" aria-hidden="true">
        <Ruler view={selection} />
      </div>
      {marksInView.length > 0 && (
        <Lane title="Marks">
          {marksInView.map(({ name, timeMs }, i) => (
            <span
              class="flag"
              title={`${printable(name)}, at ${formatTime(timeMs)}`}
              style={place({ startMs: timeMs, endMs: marksInView[i + 1]?.timeMs ?? toMs }, selection)}
            >
              {named.length > 0 && printable(name)}
            </span>
          ))}
        </Lane>
      )}
      {children}
      {overhangs && (
        <p class="hint steps">
          The charts have steps of {formatMs(stepMs)}. Those in view cover {formatSpan(covered)}, so their highest
          values can be from outside the range.
        </p>
      )}
      {stepMs > 1.5 * curves.frameMs && (
        <p class="hint">
          In this long capture, two steps show the lowest and the highest {formatMs(curves.frameMs)} of each{' '}
          {formatMs(2 * stepMs)}.
        </p>
      )}
    </div>
  );
}
