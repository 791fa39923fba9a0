// The one selection that every part of the page follows. The URL's fragment holds it.
import { useCallback, useLayoutEffect, useState } from 'preact/hooks';
import type { Span } from '../model/page';

const NARROWEST_MS = 10;
/** Browsers limit how often the history may change. */
const SETTLE_MS = 150;

export interface Selection {
  fromMs: number;
  toMs: number;
  filter: string;
  /** A stretch or an instant that is marked on every time axis. */
  span: Span | null;
  role: string | null;
  /** Ids of the capture, as a pid can be used twice. */
  process: number | null;
  thread: number | null;
}

export type Select = (change: Partial<Selection>) => void;

export interface Selecting {
  selection: Selection;
  select: Select;
}

/** Keeps the length of a range that is past an end. Whole milliseconds, so that `report` can be given the same. */
function within(selection: Selection, endMs: number): Selection {
  const lengthMs = Math.min(endMs, Math.max(NARROWEST_MS, Math.round(selection.toMs - selection.fromMs)));
  const fromMs = Math.max(0, Math.min(Math.round(selection.fromMs), endMs - lengthMs));
  return { ...selection, fromMs, toMs: fromMs + lengthMs };
}

function fromUrl(url: string, endMs: number): Selection {
  const params = new URLSearchParams(new URL(url).hash.slice(1));
  const number = (name: string): number | null => {
    const value = parseFloat(params.get(name) ?? '');
    return Number.isFinite(value) ? value : null;
  };
  const startMs = number('start');
  const selection = {
    fromMs: Math.max(0, number('from') ?? 0),
    toMs: Math.min(endMs, number('to') ?? endMs),
    filter: params.get('filter') ?? '',
    span: startMs === null ? null : { startMs, endMs: Math.max(startMs, number('end') ?? 0) },
    role: params.get('role'),
    process: number('process'),
    thread: number('thread'),
  };
  return within(selection, endMs);
}

function toFragment({ fromMs, toMs, filter, span, role, process, thread }: Selection, endMs: number): string {
  const range = { from: fromMs || null, to: toMs < endMs ? toMs : null };
  const all = { ...range, filter: filter || null, start: span?.startMs, end: span?.endMs, role, process, thread };
  const set = Object.entries(all).flatMap(([name, value]) => (value == null ? [] : [[name, String(value)]]));
  return new URLSearchParams(set).toString();
}

export function endOf(durationMs: number): number {
  return Math.max(NARROWEST_MS, Math.ceil(durationMs));
}

export function useSelection(durationMs: number): Selecting {
  const endMs = endOf(durationMs);
  const [selection, setSelection] = useState(() => fromUrl(location.href, endMs));

  useLayoutEffect(() => addEventListener('hashchange', ({ newURL }) => setSelection(fromUrl(newURL, endMs))), []);
  useLayoutEffect(() => {
    const timer = setTimeout(() => {
      const [before, fragment] = [fromUrl(location.href, endMs), toFragment(selection, endMs)];
      if (fragment === toFragment(before, endMs)) return;
      // The browser's Back undoes a zoom.
      const moved = before.fromMs !== selection.fromMs || before.toMs !== selection.toMs;
      history[moved ? 'pushState' : 'replaceState'](null, '', `#${fragment}`);
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [selection]);
  const select = useCallback<Select>((change) => setSelection((old) => within({ ...old, ...change }, endMs)), []);
  return { selection, select };
}

/** Marks a span, and shows it with a margin. */
export function zoomTo(span: Span, durationMs: number): Partial<Selection> {
  const { startMs, endMs } = span;
  const marginMs = endMs > startMs ? Math.max(100, (endMs - startMs) / 10) : 1000;
  return { span, fromMs: Math.max(0, startMs - marginMs), toMs: Math.min(endOf(durationMs), endMs + marginMs) };
}

/** An instant that is in view is only marked. */
export function goTo(span: Span, { fromMs, toMs }: Selection, durationMs: number): Partial<Selection> {
  const { startMs, endMs } = span;
  return endMs === startMs && startMs >= fromMs && startMs <= toMs ? { span } : zoomTo(span, durationMs);
}

/** Whether a text in lower case has every word of the filter. */
export function matcher(filter: string): (text: string) => boolean {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.includes(word));
}

/** The same for processes, where `exit 1` and `pid 12` are exact. As two words they would find nearly every one. */
export function processMatcher(filter: string): (text: string, pid?: number) => boolean {
  const exact = /(?<!\S)(exit|pid)\s+(\d+)(?!\S)/g;
  const lowerCase = filter.toLowerCase();
  const hasWords = matcher(lowerCase.replace(exact, ''));
  const terms = [...lowerCase.matchAll(exact)].map(([, name, number]) => ({
    phrase: new RegExp(`\\b${name} ${number}(?!\\d)`),
    pid: name === 'pid' ? Number(number) : NaN,
  }));
  return (text, pid) => hasWords(text) && terms.every((term) => term.pid === pid || term.phrase.test(text));
}
