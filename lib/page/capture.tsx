// The page of one capture.
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { formatMs, plural, printable } from '../model/format';
import type { CapturePage, PageFinding, Span, Subject } from '../model/page';
import { Band, Crowd, overlaps, place } from './charts/axis';
import { chartsOf } from './charts/charts';
import { Lane, Timeline } from './charts/timeline';
import { LogView, useEntries } from './log';
import { ProcessIndex } from './processes/process-index';
import { Processes } from './processes/processes';
import { type Range, useRange } from './range';
import { goTo, matcher, type Selection, useSelection, zoomTo } from './selection';
import { Table } from './table';
import { extentOf, formatSpan, formatTime, Message, Notes, Title } from './text';
import { Toolbar } from './toolbar';

const isSame = (a: Span | undefined, b: Span | null): boolean => a?.startMs === b?.startMs && a?.endMs === b?.endMs;

interface FindingsProps {
  findings: PageFinding[];
  verdict: string | null;
  selection: Selection;
  choose: (subject: Subject) => void;
}

function Findings({ findings, verdict, selection, choose }: FindingsProps): JSX.Element {
  return (
    <>
      {verdict && <p class="verdict">{verdict}</p>}
      {findings.map((finding) => (
        <button
          class={finding.warning ? 'finding warning' : 'finding'}
          aria-current={isSame(finding.span, selection.span)}
          onClick={() => choose(finding)}
        >
          <strong>
            {finding.warning ? '▲ Warning' : '● Note'}: {finding.kind}
          </strong>{' '}
          <span class="hint">{formatSpan(finding.span)}</span>
          <br />
          <Message text={finding.message} />
        </button>
      ))}
    </>
  );
}

function describe(range: Range, { fromMs, toMs }: Selection, page: CapturePage): string {
  if (range.state === 'pending') return 'working out the figures…';
  if (range.state === 'failed') return range.reason;
  if (range.state !== 'unheld') return range.figures.totals;
  const flags = `--from ${page.window.fromMs + fromMs}ms --to ${page.window.fromMs + toMs}ms`;
  return `the recording is too large for this page to hold, so the tables stay those of the whole ${extentOf(page)}. For this range, use \`procscope report ${flags}\`.`;
}

function describeWindow({ window: { fromMs, toMs } }: CapturePage): string {
  if (fromMs === 0 && toMs === null) return '';
  const part = `from ${formatMs(fromMs)} to ${toMs === null ? 'its end' : formatMs(toMs)}`;
  return ` · This page has only the part of the recording ${part}, and counts time from the start of that.`;
}

/** The table of processes may be below the charts, out of sight. */
function showFound(): void {
  document.querySelector('.processes')?.scrollIntoView();
  document.querySelector<HTMLElement>('.processes .grid')?.focus();
}

export function Capture({ page }: { page: CapturePage }): JSX.Element {
  const { durationMs, curves, log } = page;
  const selecting = useSelection(durationMs);
  const { selection, select } = selecting;
  const { fromMs, toMs, filter, span } = selection;
  const range = useRange(page, selection);
  const entries = useEntries(log, durationMs, selection);
  const index = useMemo(() => new ProcessIndex(page.processes), []);
  const charts = useMemo(
    () =>
      chartsOf(
        curves,
        curves.roles.map(({ name }) => name),
      ),
    [],
  );
  const found = useMemo(() => index.search(filter), [filter]);
  const foundRoles = useMemo(() => new Set(found.map(({ role }) => role)), [found]);
  const chosen = index.byId.get(selection.process);

  const choose = (subject: Subject): void => {
    const moved = subject.span && goTo(subject.span, selection, durationMs);
    const named = subject.pid !== undefined || subject.role !== undefined;
    const target = named ? index.resolve(subject, selection) : undefined;
    // What was chosen must not be hidden by the filter.
    const hidden = target?.process != null && !isFound(subject);
    select({
      ...moved,
      ...target,
      ...(hidden && { filter: '' }),
    });
  };
  const chooseInLog = (subject: Subject): void =>
    select({
      span: subject.span,
      ...(subject.pid !== undefined && { ...index.resolve(subject, selection), thread: null }),
    });
  const isFound = (subject: Subject): boolean => {
    if (subject.pid === undefined) return foundRoles.has(subject.role ?? '');
    return index.matches(index.resolve(subject, selection).process, filter);
  };
  const isSelected = (row: Subject): boolean => {
    if (row.pid !== undefined) {
      const tid = chosen?.threads.find(({ id }) => id === selection.thread)?.tid;
      const isItsThread = row.tid === undefined || tid === undefined || row.tid === tid;
      return row.pid === chosen?.pid && isItsThread && index.resolve(row, selection).process === chosen.id;
    }
    return row.span ? isSame(row.span, span) : row.role === (chosen?.role ?? selection.role);
  };
  const hasRole = (role?: string): boolean => {
    const isOther = (each: string): boolean => curves.roles.every(({ name }) => name !== each);
    if (selection.role !== null) return role === undefined ? isOther(selection.role) : role === selection.role;
    if (role === undefined) return !filter || [...foundRoles].some(isOther);
    return foundRoles.has(role) || matcher(filter)(role.toLowerCase());
  };

  const viewed = formatSpan({ startMs: fromMs, endMs: toMs });
  const extent = extentOf(page);
  const whole = `in the whole ${extent}`;
  const scope = { whole, unheld: whole, ready: `from ${viewed}`, pending: 'being worked out…', failed: '' }[
    range.state
  ];
  const stretches = page.figures.stretches.filter((stretch) => overlaps(stretch, selection));
  return (
    <main>
      <Title text={page.title} />
      <p class="hint">
        {page.facts}
        {describeWindow(page)}
      </p>
      <Findings {...page.figures} {...{ selection, choose }} />
      <Toolbar {...selecting} {...{ durationMs, extent, showFound }}>
        <p class="totals" role="status">
          <b>{range.state === 'whole' ? `Whole ${extent}` : viewed}:</b>{' '}
          <Message text={describe(range, selection, page)} />
        </p>
        {filter && (
          <button class="link" onClick={showFound} title="Key: Enter">
            {plural(found.length, 'process', 'processes')} found {whole}
          </button>
        )}
      </Toolbar>
      <section aria-label="Charts">
        <div class="heading">
          <h2>
            Over time <small>Drag across a chart to zoom</small>
          </h2>
          {span && (
            <div>
              <button class="chip" onClick={() => select(zoomTo(span, durationMs))} title="Zoom to it">
                Marked: {formatSpan(span)}
              </button>
              <button onClick={() => select({ span: null })}>Unmark</button>
            </div>
          )}
        </div>
        <Timeline {...selecting} {...{ curves, charts, durationMs, hasRole }} marks={page.figures.marks}>
          {stretches.length > 0 && (
            <Lane title="Wall">
              {stretches.map((stretch) => (
                <span
                  class={`flag stretch ${stretch.kind}`}
                  title={`${stretch.label}, ${formatSpan(stretch)}`}
                  style={place(stretch, selection)}
                >
                  {stretch.label}
                </span>
              ))}
            </Lane>
          )}
          {log && log.lines.length > 0 && (
            <Lane title="Log">
              <Crowd spans={entries} view={selection} />
              <Band kind="marked" span={span} view={selection} />
            </Lane>
          )}
          {chosen && (
            <Lane title="Process">
              {overlaps(chosen, selection) && (
                <span class="flag stretch partial" style={place(chosen, selection)}>
                  {printable(chosen.role)}, pid {chosen.pid}
                </span>
              )}
            </Lane>
          )}
        </Timeline>
      </section>
      {log && <LogView {...{ log, entries, selection }} pid={chosen?.pid} choose={chooseInLog} />}
      <Processes {...selecting} {...{ page, index, found, range }} />
      <div class="figures" aria-busy={range.state === 'pending'}>
        {range.state === 'failed' && <p class="notice">{`${viewed}: ${range.reason}`}</p>}
        <div class={range.state}>
          {range.figures.tables.map((table) => (
            <Table key={table.title} {...{ table, selection, scope, choose, isFound, isSelected }} />
          ))}
          {range.figures !== page.figures && (
            <section class="range-findings">
              <h2>
                Findings <small>{scope}, taken by itself</small>
              </h2>
              <Findings {...range.figures} {...{ selection, choose }} />
              {range.state === 'ready' && range.originMs > 0 && range.figures.findings.length > 0 && (
                <p class="hint">A time within these messages counts from {formatTime(range.originMs)}.</p>
              )}
            </section>
          )}
          <Notes notes={range.figures.notes} />
        </div>
      </div>
    </main>
  );
}
