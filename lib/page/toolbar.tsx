import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { endOf, type Selecting } from './selection';

interface Props extends Selecting {
  durationMs: number;
  extent?: string;
  /** Goes to what the filter has found. */
  showFound?: () => void;
  children?: ComponentChildren;
}

/** The controls of the selection, and the keys that do the same. */
export function Toolbar({ selection, select, durationMs, extent = 'run', showFound, children }: Props): JSX.Element {
  const { fromMs, toMs, filter } = selection;
  const search = useRef<HTMLInputElement>(null);
  const move = (start: number, end: number) => (): void =>
    select({ fromMs: fromMs + start * (toMs - fromMs), toMs: fromMs + end * (toMs - fromMs) });
  const actions: [label: string, keys: string[], act: () => void][] = [
    ['Zoom in', ['+', '='], move(0.25, 0.75)],
    ['Zoom out', ['-'], move(-0.5, 1.5)],
    ['Earlier', ['ArrowLeft'], move(-0.25, 0.75)],
    ['Later', ['ArrowRight'], move(0.25, 1.25)],
    [`Whole ${extent}`, ['0'], () => select({ fromMs: 0, toMs: Infinity })],
  ];
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const { key, ctrlKey, metaKey, altKey, defaultPrevented, target } = event;
      if (ctrlKey || metaKey || altKey || defaultPrevented || target instanceof HTMLInputElement) return;
      if (key === 'Escape') select({ filter: '', span: null, role: null, process: null, thread: null });
      actions.find(([, keys]) => keys.includes(key))?.[2]();
      if (key !== '/') return;
      event.preventDefault();
      search.current?.focus();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  });

  const seconds = (label: string, ms: number, set: (ms: number) => void): JSX.Element => (
    <label>
      {label} <Seconds ms={ms} set={(value) => set(Math.max(0, Math.min(value, endOf(durationMs))))} /> s
    </label>
  );
  return (
    <section class="toolbar" aria-label="Selection">
      <input
        type="search"
        ref={search}
        aria-label="Filter"
        placeholder="Filter by role, argument, pid or text"
        value={filter}
        onKeyDown={({ key }) => key === 'Enter' && showFound?.()}
        onInput={({ currentTarget }) => select({ filter: currentTarget.value })}
      />
      {seconds('From', fromMs, (ms) => select({ fromMs: ms, toMs: ms < toMs ? toMs : endOf(durationMs) }))}
      {seconds('to', toMs, (ms) => select({ fromMs: ms > fromMs ? fromMs : 0, toMs: ms }))}
      {actions.map(([label, [key], act]) => (
        <button onClick={act} aria-keyshortcuts={key} title={`Key: ${key}`}>
          {label}
        </button>
      ))}
      {children}
    </section>
  );
}

/** It keeps what is being typed when the page is drawn again. */
function Seconds({ ms, set }: { ms: number; set: (ms: number) => void }): JSX.Element {
  const ref = useRef<HTMLInputElement>(null);
  const show = (): void => void ((ref.current as HTMLInputElement).value = String(ms / 1000));
  useLayoutEffect(show, [ms]);
  const take = (): void => {
    const value = parseFloat(ref.current?.value.replace(',', '.') ?? '');
    show();
    if (Number.isFinite(value)) set(1000 * value);
  };
  return <input ref={ref} class="seconds" inputMode="decimal" onChange={take} />;
}
