// What a report says, whatever its form.
import { coresOverTime } from '../analysis/series';
import {
  formatBytes,
  formatCommand,
  formatCount,
  formatCpuMs,
  formatKernelShare,
  formatMs,
  formatPercent,
  isEstimate,
  kernelShare,
  plural,
  printable,
  UNKNOWN,
} from '../model/format';
import { sumOf } from '../model/sum';
import type { Role, Summary, Syscall, Thread } from '../model/types';
import { briefChildrenOf, isWorthShowing, UNATTRIBUTED, unattributedRest } from '../model/unattributed';
import { type Column, cutTitle, type Table, toTable } from './layout';
import { machineNotes, machineTotals } from './sections/machine';
import { traceAdvice } from './sections/trace-advice';
import { sparkline } from './sparkline';

const SPARK_WIDTH = 12;
/** I/O matters from this much, in all and for each second of CPU time. A compiler reads far less in headers. */
const LEAST_IO_BYTES = 50e6;

export const ESTIMATE_LEGEND = 'CPU with ~ is an estimate, as part of it was used too briefly to be measured exactly.';

/** A row of the role table, which may stand for several roles or for none. */
type RoleRow = Pick<Role, 'name' | 'cpuMs' | 'userMs' | 'kernelMs' | 'timeline'> & Partial<Role>;

function outcome({ exitCode, exitSignal, command }: Summary): string[] {
  if (exitSignal !== null) return [`killed by ${printable(exitSignal)}`];
  if (exitCode !== null) return [`exit ${exitCode}`];
  return command ? ['still running'] : [];
}

/** `title` says what was watched, if it was not a command. */
export function subject({ command, machine }: Summary, title?: string): string {
  if (machine && title === undefined) return 'the whole machine';
  return printable((title ?? (command ? formatCommand(command) : 'capture')).slice(0, 1000));
}

export function facts(summary: Summary): string[] {
  const { durationMs, fromMs, platform } = summary;
  const span = formatMs(durationMs) + (fromMs > 0 ? `, from ${formatMs(fromMs)} into a longer capture` : '');
  return [span, ...outcome(summary), printable(platform.name)];
}

/** A sum of RSS must not pass for the memory that was used, where much of it is the same pages. */
function describePeak({ peakRssBytes, repeatedRssBytes }: Summary): string[] {
  if (peakRssBytes === null) return [];
  const peak = `peak RSS ${formatBytes(peakRssBytes)}`;
  if (!repeatedRssBytes || repeatedRssBytes < peakRssBytes / 3) return [peak];
  const part = repeatedRssBytes > peakRssBytes / 2 ? 'most' : 'much';
  return [`${peak}, ${part} of it shared: about ${formatBytes(peakRssBytes - repeatedRssBytes)} counted once`];
}

/** For under a role table of `most` rows, and a table of that many `processes`. */
export function notes(summary: Summary, most: number, processes = most): string[] {
  const { missing, gaps } = summary;
  const marked = [...roleRows(summary, most), ...summary.costliest.slice(0, processes)].some(
    ({ estimatedMs = 0, cpuMs }) => isEstimate(estimatedMs, cpuMs),
  );
  return [
    ...(marked ? [ESTIMATE_LEGEND] : []),
    ...machineNotes(summary),
    ...[...missing, ...gaps].map(({ message }) => printable(message)),
    ...traceAdvice(summary),
  ];
}

export function totals(summary: Summary): string[] {
  const { cpuMs, durationMs, processes, peakPssBytes } = summary;
  const share = kernelShare(summary);
  const cores = durationMs > 0 ? cpuMs / durationMs : 0;
  const load = cores < 1 ? `${formatPercent(cores)} of a core` : `${cores.toFixed(1)} cores`;
  const bound = processes.complete ? '' : 'at least ';
  const atOnce = `${bound}${formatCount(processes.peak)} at once`;
  return [
    `${formatMs(cpuMs)} of CPU (${load})${share === null ? '' : `, ${formatKernelShare(summary)} in the kernel`}`,
    bound + plural(processes.total, 'process', 'processes') + (processes.total > 1 ? `, ${atOnce}` : ''),
    ...(peakPssBytes === null ? describePeak(summary) : describePeak({ ...summary, repeatedRssBytes: null })),
    ...(peakPssBytes === null ? [] : [`peak PSS ${formatBytes(peakPssBytes)}`]),
    ...machineTotals(summary),
  ];
}

function sum(name: string, roles: readonly Role[], steps: number): RoleRow {
  const add = (value: (role: Role) => number): number => sumOf(roles, value);
  return {
    name,
    total: add((role) => role.total),
    cpuMs: add((role) => role.cpuMs),
    userMs: add((role) => role.userMs),
    kernelMs: add((role) => role.kernelMs),
    estimatedMs: add((role) => role.estimatedMs),
    failed: add((role) => role.failed ?? 0) || (roles.some(({ failed }) => failed === null) ? null : 0),
    unknownExits: add((role) => role.unknownExits),
    timeline: Array.from({ length: steps }, (_, step) => add((role) => role.timeline[step] ?? 0)),
  };
}

/** Roles that do not fit are summed, and brief children that do not fit stay in the unattributed row. */
function roleRows(summary: Summary, most: number): RoleRow[] {
  const { roles, briefChildren, timeline } = summary;
  const all = [...roles, ...briefChildren].sort((a, b) => b.cpuMs - a.cpuMs);
  const shown = new Set(all.length > most ? all.slice(0, most - 1) : all);
  const rows = Array.from(shown, (row): RoleRow =>
    'name' in row ? row : { ...row, name: briefChildrenOf(row.parentRole) },
  );
  const others = roles.filter((role) => !shown.has(role));
  if (others.length > 1) rows.push(sum(`(${formatCount(others.length)} more roles)`, others, timeline.cpuMs.length));
  else rows.push(...others);
  const rest = unattributedRest(
    summary,
    briefChildren.filter((row) => shown.has(row)),
  );
  return isWorthShowing(rest.cpuMs, summary) ? [...rows, { name: UNATTRIBUTED, ...rest }] : rows;
}

function movesMuchData({ readBytes, writeBytes, cpuMs }: RoleRow): boolean {
  return (readBytes ?? 0) + (writeBytes ?? 0) >= LEAST_IO_BYTES * Math.max(1, cpuMs / 1000);
}

export function roleTable(summary: Summary, most: number): Table {
  const { timeline, durationMs, processes } = summary;
  const rows = roleRows(summary, most).map((row) => ({
    ...row,
    cores: coresOverTime(row.timeline, timeline.stepMs, durationMs, SPARK_WIDTH),
  }));
  const top = Math.max(...rows.flatMap((row) => row.cores));
  const blankOr = <T>(value: T | undefined, format: (value: T) => string): string =>
    value === undefined ? '' : format(value);
  // These are no lower bounds: a child that is seen only before its exec counts under its parent's role.
  const [total, peak] = processes.complete ? ['PROCS', 'PEAK'] : ['SEEN', 'PEAK SEEN'];
  const columns: Column<(typeof rows)[number]>[] = [
    { title: 'ROLE', left: true, cell: (row) => printable(row.name) },
    { title: total, optional: 1, cell: (row) => blankOr(row.total, formatCount), figure: (row) => row.total },
    { title: peak, optional: 7, cell: (row) => blankOr(row.peak, formatCount), figure: (row) => row.peak },
    // Not "failed": grep and test answer with 1.
    {
      title: 'NONZERO',
      optional: 2,
      cell: ({ failed, unknownExits }) =>
        blankOr(failed, formatCount) + (failed && (unknownExits || !processes.complete) ? '+' : ''),
      figure: (row) => row.failed,
    },
    { title: 'CPU', cell: formatCpuMs, figure: (row) => row.cpuMs },
    { title: 'KERNEL', cell: (row) => formatKernelShare(row), figure: (row) => kernelShare(row) },
    {
      title: 'RSS',
      optional: 3,
      cell: (row) => blankOr(row.peakRssBytes, formatBytes),
      figure: (row) => row.peakRssBytes,
    },
    {
      title: 'PSS',
      optional: 2,
      cell: (row) => blankOr(row.peakPssBytes, formatBytes),
      figure: (row) => row.peakPssBytes,
    },
    { title: 'READ', optional: 6, cell: (row) => blankOr(row.readBytes, formatBytes), figure: (row) => row.readBytes },
    {
      title: 'WRITTEN',
      optional: 6,
      cell: (row) => blankOr(row.writeBytes, formatBytes),
      figure: (row) => row.writeBytes,
    },
    { title: 'OVER TIME', optional: 4, left: true, cell: (row) => sparkline(row.cores, top) },
  ];
  const matters: Record<string, boolean> = {
    PSS: summary.peakPssBytes !== null,
    NONZERO: rows.some(({ failed, peak }) => failed && peak !== undefined),
    READ: rows.some(movesMuchData),
    WRITTEN: rows.some(movesMuchData),
  };
  return toTable(
    columns.filter(({ title }) => matters[title] ?? true),
    rows,
  );
}

function wakeupRate({ wakeups, durationMs }: Thread): number | null {
  return wakeups === null || durationMs < 100 ? null : (1000 * wakeups) / durationMs;
}

function describeCall({ name, share, returnsAtOnce, error }: Syscall): string {
  return printable([name, formatPercent(share), ...(error ? [error] : returnsAtOnce ? ['at once'] : [])].join(' '));
}

export function threadTable(summary: Summary, most: number): Table {
  const listed = summary.threads.filter((thread) => thread.cpuMs > 0 || thread.waitingIn);
  const threads = listed.slice(0, most);
  const title = cutTitle('BUSIEST THREADS', threads.length, listed.length + summary.omitted.threads);
  const label = ({ role, name }: Thread): string =>
    role.startsWith(name) || role === `[${name}]` ? role : `${name} in ${role}`;
  const columns: Column<Thread>[] = [
    { title, left: true, cell: (thread) => printable(label(thread)) },
    { title: 'PID', optional: 6, cell: (thread) => String(thread.pid), figure: (thread) => thread.pid },
    { title: 'TID', optional: 2, cell: (thread) => String(thread.tid), figure: (thread) => thread.tid },
    { title: 'CPU', cell: (thread) => formatMs(thread.cpuMs), figure: (thread) => thread.cpuMs },
    { title: 'KERNEL', cell: (thread) => formatKernelShare(thread), figure: (thread) => kernelShare(thread) },
    {
      title: 'QUEUED',
      optional: 3,
      cell: (thread) => formatMs(thread.runQueueMs),
      figure: (thread) => thread.runQueueMs,
    },
    { title: 'WAKES/S', optional: 4, cell: (thread) => formatCount(wakeupRate(thread)), figure: wakeupRate },
    {
      title: 'CALLS',
      optional: 1,
      left: true,
      cell: ({ syscalls }) => (syscalls?.[0] ? describeCall(syscalls[0]) : UNKNOWN),
    },
    { title: 'WAITS IN', optional: 5, left: true, cell: ({ waitingIn }) => printable(waitingIn ?? UNKNOWN) },
  ];
  const known = (column: Column<Thread>): boolean =>
    !column.optional || threads.some((each) => column.cell(each) !== UNKNOWN);
  return toTable(columns.filter(known), threads);
}

export function quality({ processes, cpuMs, unattributedMs, durationMs, sampling, machine }: Summary): string[] {
  const rate = (1000 * (sampling.samples + sampling.dropped - 1)) / durationMs;
  const long = durationMs >= 20 * sampling.intervalMs;
  const perSecond = (count: number): string => count.toFixed(count < 10 ? 1 : 0);
  const threadRate = long ? sampling.threadReadingsPerSecond : null;
  return [
    processes.complete ? 'Saw every process' : 'Polled, so brief processes may be missing',
    // Of a machine, the heading says how much was not seen.
    ...(cpuMs > 0 && !machine ? [`${formatPercent(1 - unattributedMs / cpuMs)} of CPU attributed`] : []),
    long ? `${perSecond(rate)} samples/s` : plural(sampling.samples, 'sample'),
    ...(threadRate ? [`${perSecond(threadRate)} thread readings/s`] : []),
    ...(sampling.throttled > 0 ? ['slowed down to stay within its CPU budget'] : []),
    ...(sampling.dropped > 0 ? [`${plural(sampling.dropped, 'sample')} merged`] : []),
    `procscope used ${long ? `${formatPercent(sampling.cpuMs / durationMs)} of a core` : formatMs(sampling.cpuMs)}`,
  ];
}
