import type { JSX } from 'preact';
import type { CapturePage, Span } from '../model/page';

export function formatTime(ms: number): string {
  return `${(ms / 1000).toFixed(3)} s`;
}

export function formatSpan({ startMs, endMs }: Span): string {
  return startMs === endMs ? formatTime(startMs) : `${formatTime(startMs)} to ${formatTime(endMs)}`;
}

/** What a page has all of. */
export function extentOf({ window: { fromMs, toMs } }: CapturePage): 'run' | 'window' {
  return fromMs === 0 && toMs === null ? 'run' : 'window';
}

/** A long one scrolls, so the keyboard must be able to reach it. */
export function Title({ text }: { text: string }): JSX.Element {
  return <h1 tabIndex={text.length > 50 ? 0 : undefined}>{text}</h1>;
}

/** Shows what is between backticks as code. */
export function Message({ text }: { text: string }): JSX.Element {
  return <>{text.split(/`([^`]+)`/).map((part, i) => (i % 2 === 1 ? <code>{part}</code> : part))}</>;
}

export function Notes({ notes }: { notes: string[] }): JSX.Element {
  return (
    <footer>
      {notes.map((note) => (
        <p class="hint">
          <Message text={note} />
        </p>
      ))}
    </footer>
  );
}
