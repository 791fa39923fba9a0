import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { formatCount, logLineText, plural, printable } from '../model/format';
import type { Span, Subject } from '../model/page';
import type { Log, LogLine } from '../model/timeline';
import { instant } from './charts/axis';
import { Grid, type GridColumn, type GridRow } from './grid';
import { matcher, type Selection } from './selection';
import { formatTime } from './text';

const COLUMNS: GridColumn[] = [
  { title: 'TIME', width: 10 },
  { title: 'LINE', left: true, width: 28, grows: 1 },
];

export type Entry = Span & { line: LogLine; lowerCase: string };

/** The lines within the selection. */
export function useEntries(log: Log | null, durationMs: number, { fromMs, toMs, filter }: Selection): Entry[] {
  const all = useMemo(
    () =>
      (log?.lines ?? []).map((line): Entry => {
        // Lines just outside the capture belong to its ends.
        const timeMs = Math.max(0, Math.min(line.timeMs, durationMs));
        return { startMs: timeMs, endMs: timeMs, line, lowerCase: logLineText(line).toLowerCase() };
      }),
    [log],
  );
  return useMemo(() => {
    const matches = matcher(filter);
    return all.filter(({ startMs, lowerCase }) => startMs >= fromMs && startMs <= toMs && matches(lowerCase));
  }, [fromMs, toMs, filter]);
}

interface Props {
  log: Log;
  entries: Entry[];
  selection: Selection;
  /** Of the selected process. */
  pid?: number;
  choose: (subject: Subject) => void;
}

export function LogView({ log, entries, selection, pid, choose }: Props): JSX.Element {
  const { span, fromMs, toMs, filter } = selection;
  const draw = ({ line, startMs }: Entry): GridRow => {
    const text = printable(logLineText(line).replaceAll('\t', ' '));
    const selected =
      (startMs === span?.startMs && startMs === span.endMs) || (line.tie !== null && line.tie.pid === pid);
    return { cells: [formatTime(line.timeMs), <code>{text}</code>], selected };
  };
  const index = span ? entries.findIndex(({ startMs }) => startMs >= span.startMs) : -1;
  const all = plural(log.lines.length, 'line');
  return (
    <section class="log">
      <h2>
        Log <small>{entries.length < log.lines.length ? `${formatCount(entries.length)} of ${all}` : all}</small>
      </h2>
      {log.files.map(({ notice }) => (
        <p class="hint">{printable(notice)}</p>
      ))}
      {log.lines.length > 0 && (
        <Grid
          label="Log"
          columns={COLUMNS}
          items={entries}
          draw={draw}
          choose={({ line, startMs }) => choose({ span: instant(startMs), pid: line.tie?.pid, role: line.tie?.role })}
          mostRows={10}
          reveal={{ key: `${span?.startMs} ${fromMs} ${toMs} ${filter}`, index }}
        />
      )}
    </section>
  );
}
