// One frame of the live view.
import { foldByRole } from '../model/fold';
import {
  estimateKernelMs,
  formatBytes,
  formatCount,
  formatKernelShare,
  formatMs,
  formatPercent,
  plural,
  printable,
  UNKNOWN,
} from '../model/format';
import { groupBy } from '../model/group';
import { sumOf } from '../model/sum';
import type { CpuTime, Finding, ProcessInfo, Sample, Snapshot, Summary } from '../model/types';
import { briefChildrenOf, briefGrowth, type Unowned } from '../model/unattributed';
import { fitTable, toTable, truncate } from './layout';
import { machineLoad } from './sections/machine';

export const SORTS = ['cpu', 'kernel', 'memory', 'name'] as const;

export interface View {
  folded: boolean;
  threads: boolean;
  sort: (typeof SORTS)[number];
}

/** The tree at one moment. */
export interface Reading {
  sample: Sample;
  tree: Snapshot;
  summary: Unowned & Pick<Summary, 'machine' | 'platform' | 'sampling'>;
}

/** In cores, since the reading before. */
interface Load {
  all: number;
  kernel: number | null;
  used: CpuTime;
}

interface Row {
  label: string;
  id: string;
  load: Load;
  rssBytes: number | null;
  threads: number | null;
  children: Row[];
}

interface Branch {
  members: ProcessInfo[];
  children: Branch[];
}

const BAR_WIDTH = 20;
const THREADS_OF_ONE = 8;
const LEAST_ENDED_CORES = 0.001;

/** The parts differ in shape, so that they need no colour. */
function bar({ all, kernel }: Load, top: number): string {
  const cells = (cores: number): number => Math.min(BAR_WIDTH, Math.round((BAR_WIDTH * cores) / top));
  const filled = kernel === null ? '░'.repeat(cells(all)) : '▒'.repeat(cells(kernel)).padStart(cells(all), '█');
  return filled.padEnd(BAR_WIDTH, '·');
}

function loadOf(usedMs: (time: keyof CpuTime) => number, spanMs: number): Load {
  const part = (time: keyof CpuTime): number => Math.max(0, usedMs(time));
  const used = { cpuMs: part('cpuMs'), userMs: part('userMs'), kernelMs: part('kernelMs') };
  const kernelMs = estimateKernelMs(used);
  return { all: used.cpuMs / spanMs, kernel: kernelMs === null ? null : kernelMs / spanMs, used };
}

function flatGroups(processes: readonly ProcessInfo[], keyOf: (process: ProcessInfo) => string): Branch[] {
  return Array.from(groupBy(processes, keyOf).values(), (members) => ({ members, children: [] }));
}

function buildRows(now: Reading, before: Reading, view: View, spanMs: number): Row[] {
  const earlier = new Map(before.tree.processes.map((process) => [process.id, process]));
  const usedBy = (processes: readonly ProcessInfo[], time: keyof CpuTime): number =>
    sumOf(processes, (process) => process[time] - (earlier.get(process.id)?.[time] ?? 0));
  const threadRows = (process: ProcessInfo): Row[] => {
    const old = new Map(earlier.get(process.id)?.threads.map((thread) => [thread.tid, thread]));
    return process.threads.map((thread) => {
      const load = loadOf((time) => thread[time] - (old.get(thread.tid)?.[time] ?? 0), spanMs);
      const label = `· ${thread.name || 'thread'}${thread.waitingIn ? ` (${thread.waitingIn})` : ''}`;
      return { label, id: String(thread.tid), load, rssBytes: null, threads: null, children: [] };
    });
  };
  const toRow = ({ members, children }: Branch): Row => {
    const threads = view.threads
      ? members
          .flatMap(threadRows)
          .sort((a, b) => b.load.all - a.load.all)
          .slice(0, THREADS_OF_ONE)
      : [];
    const { role = '', pid = 0 } = members[0] ?? {};
    return {
      label: role,
      id: members.length > 1 ? `×${formatCount(members.length)}` : String(pid),
      load: loadOf((time) => usedBy(members, time), spanMs),
      rssBytes: sumOf(members, ({ rssBytes }) => rssBytes) || null,
      threads: sumOf(members, ({ threadCount }) => threadCount) || null,
      children: [...threads, ...sorted(children.map(toRow), view)],
    };
  };
  const keyOf = ({ id, role }: ProcessInfo): string => (view.folded ? role : String(id));
  // On a machine, the busy one would be deep below init.
  const groups = now.summary.machine ? flatGroups(now.tree.processes, keyOf) : foldByRole(now.tree.processes, keyOf);
  const rows = groups.map(toRow);

  // The compilers of a build come and go between two frames.
  const gone = (label: string, usedMs: (time: keyof CpuTime) => number): Row[] => {
    const load = loadOf(usedMs, spanMs);
    return load.all >= LEAST_ENDED_CORES ? [{ label, id: '', load, rssBytes: null, threads: null, children: [] }] : [];
  };
  const brief = briefGrowth(now.summary, before.summary).flatMap((used) =>
    gone(briefChildrenOf(used.parentRole), (time) => used[time]),
  );
  const shownMs = (time: keyof CpuTime): number =>
    usedBy(now.tree.processes, time) + sumOf(brief, ({ load }) => load.used[time]);
  const ended = gone('(ended)', (time) => now.sample[time] - before.sample[time] - shownMs(time));
  return sorted([...rows, ...brief, ...ended], view);
}

/** A quiet parent sorts by what its descendants use. */
function sorted(rows: Row[], { sort }: View): Row[] {
  const weight = (row: Row): number =>
    ({ cpu: row.load.all, kernel: row.load.kernel ?? 0, memory: row.rssBytes ?? 0, name: 0 })[sort] +
    sumOf(row.children, (child) => (child.threads === null ? 0 : weight(child)));
  const weights = new Map(rows.map((row) => [row, weight(row)]));
  return rows.sort((a, b) => (weights.get(b) ?? 0) - (weights.get(a) ?? 0) || a.label.localeCompare(b.label));
}

/** The lines above the table, its heading, and its rows. */
export function topFrame(
  now: Reading,
  before: Reading,
  findings: readonly Finding[],
  view: View,
  width: number,
): { head: string[]; rows: string[] } {
  const { timeMs, processCount, threadCount, rssBytes } = now.sample;
  const spanMs = timeMs - before.sample.timeMs || Infinity;
  const flatten = (rows: Row[], depth: number): Row[] =>
    rows.flatMap((row) => [
      { ...row, label: '  '.repeat(depth) + printable(row.label) },
      ...flatten(row.children, depth + 1),
    ]);
  const rows = flatten(buildRows(now, before, view, spanMs), 0);
  const top = Math.ceil(rows.reduce((most, { load }) => Math.max(most, load.all - 0.1), 1));
  const percent = (cores: number): string => (spanMs === Infinity ? UNKNOWN : formatPercent(cores));
  const inKernel = ({ used, kernel }: Load): string => formatKernelShare(used, spanMs === Infinity ? null : kernel);
  const [heading = '', ...lines] = fitTable(
    toTable<Row>(
      [
        { title: 'ROLE', left: true, cell: ({ label }) => label },
        { title: 'PID', optional: 1, cell: ({ id }) => id.padStart(7) },
        { title: 'CPU', cell: ({ load }) => percent(load.all).padStart(5) },
        { title: 'KERNEL', cell: ({ load }) => inKernel(load) },
        { title: '█ USER  ▒ KERNEL', left: true, optional: 2, cell: ({ load }) => bar(load, top) },
        { title: 'RSS', optional: 3, cell: (row) => (row.rssBytes === null ? '' : formatBytes(row.rssBytes)) },
        { title: 'THREADS', optional: 4, cell: (row) => (row.threads === null ? '' : formatCount(row.threads)) },
      ],
      rows,
    ),
    width,
  );
  const total = loadOf((time) => now.sample[time] - before.sample[time], spanMs);
  const status = [
    formatMs(timeMs),
    `CPU ${percent(total.all)}, kernel ${inKernel(total)} of a core`,
    plural(processCount, 'process', 'processes'),
    plural(threadCount, 'thread'),
    `RSS ${formatBytes(rssBytes || null)}`,
  ];
  const { machine, platform } = now.summary;
  const load = machine && spanMs < Infinity ? machineLoad(machine, before.summary.machine, platform.cpus) : UNKNOWN;
  const alerts = findings
    .filter(({ active }) => active)
    .slice(0, 3)
    .map((finding) => {
      // The line is cut long before its message names the call.
      const call = finding.kind === 'kernel-spin' && finding.syscall ? ` in ${finding.syscall}` : '';
      return printable(`${finding.severity === 'warning' ? '!' : '·'} ${finding.kind}${call}  ${finding.message}`);
    });
  return {
    head: [status.join(' · '), ...(machine ? [`Machine: ${load}`] : []), ...alerts, '', heading].map((line) =>
      truncate(line, width),
    ),
    rows: lines,
  };
}
