// The table of processes, and the one that is selected.
import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import {
  formatBytes,
  formatCount,
  formatCpuMs,
  formatMs,
  formatStatus,
  plural,
  printable,
  UNKNOWN,
} from '../../model/format';
import type { CapturePage, Span } from '../../model/page';
import type { ProcessLife } from '../../model/timeline';
import { Band, Crowd, overlaps } from '../charts/axis';
import { Grid, type GridColumn, type GridRow, type Sort } from '../grid';
import type { Range } from '../range';
import { type Select, type Selecting, zoomTo } from '../selection';
import { Bar, timeColumn } from '../table';
import { extentOf, formatSpan, formatTime } from '../text';
import { commandOf, type ProcessIndex, shortCommandOf } from './process-index';
import { type Grouping, GROUPINGS, groupsOf, inOrder, type Part, type Row, Rows, type UseOf } from './process-rows';

const COLUMNS: GridColumn[] = [
  { title: 'PROCESS', left: true, width: 28, grows: 3 },
  { title: 'PID', width: 7 },
  { title: 'START', width: 9 },
  { title: 'WALL', width: 8 },
  { title: 'CPU', width: 8 },
  { title: 'RSS', width: 7 },
  { title: 'STATUS', left: true, width: 9 },
];
const BY_CPU: Sort = { column: 4, descending: true };
const MOST_ANCESTORS = 8;

interface Props extends Selecting {
  page: CapturePage;
  index: ProcessIndex;
  /** Those that the filter lets through. */
  found: ProcessLife[];
  range: Range;
}

const wall = ({ startMs, endMs }: Span): string => formatMs(endMs - startMs);

export function Processes({ page, index, found, range, selection, select }: Props): JSX.Element {
  const { fromMs, toMs, filter } = selection;
  const [grouping, setGrouping] = useState<Grouping>('role');
  const [sort, setSort] = useState(BY_CPU);
  const chosen = index.byId.get(selection.process);
  const isChosen = ({ id }: ProcessLife): boolean => id === selection.process;

  const uses = range.state === 'ready' ? range.processes : undefined;
  const whole = range.state === 'whole' || range.state === 'unheld';
  // Until the figures of a range are there, the rows keep the order of the whole run.
  const useOf: UseOf = (process) => uses?.get(process.id) ?? process;
  const isInRange = (process: ProcessLife): boolean =>
    uses ? uses.has(process.id) : range.state === 'whole' || overlaps(process, selection);
  // One that calls exec later is counted under the role that it had then, as in the range's table of roles.
  const asThen = (process: ProcessLife): ProcessLife => {
    const role = uses?.get(process.id)?.role ?? process.role;
    return role === process.role ? process : { ...process, role };
  };
  const listed = useMemo(() => found.filter(isInRange).map(asThen), [found, fromMs, toMs, uses]);
  const total = useMemo(() => index.all.filter(isInRange).length, [fromMs, toMs, uses]);

  const groups = useMemo(
    () => (grouping === 'none' ? null : groupsOf(listed, grouping === 'tree', sort, useOf)),
    [listed, grouping, sort],
  );
  // A row is open if the selection is within it, unless the reader has said otherwise since that changed.
  const selected = JSON.stringify([filter, selection.role, selection.process, selection.thread]);
  const [folds, setFolds] = useState({ selected, open: new Map<Row['key'], boolean>() });
  const isOpen = (key: Row['key'], holdsSelection: boolean): boolean => {
    const open = folds.open.get(key);
    return folds.selected === selected ? (open ?? holdsSelection) : holdsSelection || open === true;
  };
  const isUnfolded = (process: ProcessLife): boolean =>
    isOpen(process.id, isChosen(process) && selection.thread !== null);
  const parts = useMemo(
    (): Part[] =>
      groups?.map((group) => {
        const { key, role, depth, members } = group;
        const open = isOpen(key, filter !== '' || role === selection.role || members.some(isChosen));
        return { head: { key, level: depth + 1, group, open }, processes: open ? members : [] };
      }) ?? [{ processes: listed }],
    [listed, groups, sort, folds, selected],
  );
  const rows = useMemo(() => new Rows(parts, (processes) => inOrder(processes, sort, useOf), isUnfolded), [parts]);

  const toggle = ({ key, open }: Row): void => {
    const kept = [...folds.open].filter(([, wasOpen]) => wasOpen || folds.selected === selected);
    setFolds({ selected, open: new Map(kept).set(key, !open) });
  };
  const choose = (row: Row): void => {
    if (row.group) return toggle(row);
    // Rows that are open stay so, or the chosen one would move from under the pointer.
    const open = new Map([...folds.open].filter(([, wasOpen]) => wasOpen));
    for (const { head } of filter ? [] : parts) if (head?.open) open.set(head.key, true);
    if (chosen && isUnfolded(chosen)) open.set(chosen.id, true);
    setFolds({ selected: '', open });
    select({ role: null, process: row.process.id, thread: row.thread?.id ?? null });
  };
  const isSelected = ({ group, process, thread }: Row): boolean =>
    group ? group.role === selection.role : isChosen(process) && (thread?.id ?? null) === selection.thread;

  const holdsSelected = ({ head, processes }: Part): boolean =>
    chosen ? processes.some(isChosen) : head !== undefined && isSelected(head);
  const selectedRow = useMemo(() => rows.findIndex(holdsSelected, isSelected), [rows]);

  const known = whole || uses !== undefined;
  const missing = range.state === 'pending' ? '…' : UNKNOWN;
  const cpu = (use: { cpuMs: number }): string => (known ? formatCpuMs(use) : missing);
  const cellsOf = ({ group, process, thread }: Row): GridRow['cells'] => {
    if (group) {
      const name = (
        <b>
          {printable(group.role)} <span class="hint">×{formatCount(group.members.length)}</span>
        </b>
      );
      const bars = (
        <div class="bars">
          <Band kind="marked" span={selection.span} view={selection} />
          <Crowd spans={group.members} view={selection} />
        </div>
      );
      return [name, '', formatTime(group.startMs), wall(group), cpu(group), '', '', bars];
    }
    const bar = <Bar span={thread ?? process} selection={selection} />;
    if (thread) {
      const cpuMs = range.state === 'ready' ? (range.threadCpuMs.get(thread.id) ?? 0) : thread.cpuMs;
      const name = `thread ${printable(thread.name)}`;
      return [name, thread.tid, formatTime(thread.startMs), wall(thread), cpu({ cpuMs }), '', '', bar];
    }
    const use = useOf(process);
    const life = [
      process.born ? formatTime(process.startMs) : 'before',
      (process.born && process.ended ? '' : '≥ ') + wall(process),
    ];
    const rss = known ? formatBytes(use.peakRssBytes) : missing;
    return [shortCommandOf(process), process.pid, ...life, cpu(use), rss, formatStatus(process), bar];
  };
  const draw = (row: Row): GridRow => ({
    cells: cellsOf(row),
    level: row.level,
    expanded: row.open,
    selected: isSelected(row),
    explained: row.process && !row.thread && isChosen(row.process),
  });

  const all =
    plural(total, 'process', 'processes') +
    (page.omittedProcesses > 0 ? ' listed' : page.curves.complete ? '' : ' seen');
  const extent = extentOf(page);
  const scope =
    range.state === 'whole' ? `in the whole ${extent}` : `from ${formatSpan({ startMs: fromMs, endMs: toMs })}`;
  const elsewhere =
    filter && found.length > listed.length && `, and ${formatCount(found.length - listed.length)} at other times`;
  return (
    <section class="processes">
      <div class="heading">
        <h2>
          Processes{' '}
          <small role="status">
            {filter ? `${formatCount(listed.length)} of ${all} ${scope} match` : `${all} ${scope}`}
            {elsewhere}
            {range.state === 'ready' && ' · CPU and RSS are for that time'}
            {range.state === 'unheld' && ` · CPU and RSS are for the whole ${extent}`}
          </small>
        </h2>
        <div role="group" aria-label="Grouping">
          {Object.entries(GROUPINGS).map(([name, label]) => (
            <button aria-pressed={name === grouping} onClick={() => setGrouping(name as Grouping)}>
              {label}
            </button>
          ))}
        </div>
      </div>
      {page.omittedProcesses > 0 && (
        <p class="notice">
          The last {formatCount(page.omittedProcesses)} processes of the run are in the charts and the totals, and not
          in this table. A page made with <code>--from</code> lists them.
        </p>
      )}
      <Grid
        label="Processes"
        columns={[...COLUMNS, timeColumn(selection)]}
        items={rows}
        {...{ draw, choose, toggle, sort, setSort }}
        mostRows={16}
        reveal={{ key: `${selected} ${grouping} ${known}`, index: selectedRow }}
      />
      {chosen && <Details process={chosen} durationMs={page.durationMs} {...{ index, extent, select }} />}
    </section>
  );
}

function Details(props: {
  process: ProcessLife;
  index: ProcessIndex;
  durationMs: number;
  extent: string;
  select: Select;
}): JSX.Element {
  const { process, index, durationMs, extent, select } = props;
  const { pid, role, startMs, endMs, peakRssBytes, threads, threadsSeen } = process;
  const ancestors = index.ancestorsOf(process).slice(0, MOST_ANCESTORS);
  return (
    <section class="details" aria-label="Selected process">
      <div class="heading">
        <h3>
          {printable(role)}, pid {pid}
        </h3>
        <div>
          <button onClick={() => select(zoomTo({ startMs, endMs }, durationMs))}>Zoom to its life</button>
          <button onClick={() => select({ process: null, thread: null })}>Close</button>
        </div>
      </div>
      <p>
        <code>{commandOf(process)}</code>
      </p>
      <p>
        In the whole {extent}: {formatSpan(process)} · {formatCpuMs(process)} of CPU ·{' '}
        {peakRssBytes !== null && `peak RSS ${formatBytes(peakRssBytes)} · `}
        {formatStatus(process)}
        {threads.length < threadsSeen &&
          ` · the table has the busiest ${threads.length} of its ${formatCount(threadsSeen)} threads`}
      </p>
      {ancestors.length > 0 && (
        <p>
          Started by{' '}
          {ancestors.map((each, i) => [
            i > 0 && ' ← ',
            <button class="link" onClick={() => select({ process: each.id, thread: null })}>
              {printable(each.role)} ({each.pid})
            </button>,
          ])}
        </p>
      )}
    </section>
  );
}
