// What a report says of tasks and marks.
import {
  formatBytes,
  formatCount,
  formatCpuMs,
  formatKernelShare,
  formatMs,
  formatStatus,
  kernelShare,
  printable,
} from '../../model/format';
import type { Summary, TaskSummary } from '../../model/types';
import { cutTitle, type Table, toTable } from '../layout';

function outcome(task: TaskSummary): string {
  const left = task.ended ? task.leftRunning.length : 0;
  return formatStatus(task) + (left > 0 ? `, left ${formatCount(left)} running` : '');
}

/** The costliest first. */
export function taskTable({ tasks, omitted }: Summary, most: number): Table {
  const shown = tasks.toSorted((a, b) => b.cpuMs - a.cpuMs).slice(0, most);
  const all = tasks.length + omitted.tasks;
  const complete = shown.every(({ processes }) => processes.complete);
  return toTable<TaskSummary>(
    [
      {
        title: cutTitle('TASK', shown.length, all),
        left: true,
        cell: ({ name }) => printable(name),
      },
      { title: 'START', optional: 5, cell: ({ startMs }) => formatMs(startMs), figure: ({ startMs }) => startMs },
      { title: 'WALL', cell: ({ durationMs }) => formatMs(durationMs), figure: ({ durationMs }) => durationMs },
      { title: 'CPU', cell: formatCpuMs, figure: ({ cpuMs }) => cpuMs },
      { title: 'KERNEL', optional: 3, cell: (task) => formatKernelShare(task), figure: (task) => kernelShare(task) },
      {
        title: 'RSS',
        optional: 2,
        cell: (task) => formatBytes(task.peakRssBytes),
        figure: (task) => task.peakRssBytes,
      },
      {
        title: complete ? 'PROCS' : 'SEEN',
        optional: 4,
        cell: ({ processes }) => formatCount(processes.total),
        figure: ({ processes }) => processes.total,
      },
      { title: 'STATUS', optional: 1, left: true, cell: outcome },
    ],
    shown,
  );
}

/** The last ones. */
export function describeMarks({ marks, omitted }: Summary, most: number): string[] {
  const shown = marks.slice(-most).map(({ name, timeMs }) => `${printable(name)} at ${formatMs(timeMs)}`);
  const all = marks.length + omitted.marks;
  const label = shown.length < all ? `The last ${shown.length} of ${formatCount(all)} marks` : 'Marks';
  return shown.length > 0 ? [`${label}: ${shown.join(', ')}`] : [];
}
