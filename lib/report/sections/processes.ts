// What a report says of single processes.
import { formatBytes, formatCpuMs, formatMs, formatStatus, printable } from '../../model/format';
import type { CostlyProcess, Summary } from '../../model/types';
import { cutTitle, type Table, toTable } from '../layout';
import { tellApart } from '../tell-apart';

/** `leastShare` of the tree's CPU time earns a row. */
export function processTable(summary: Summary, most: number, leastShare = 0): Table {
  const { costliest, processes } = summary;
  // Only a command's own start is also the capture's.
  const isOlder = ({ startMs }: CostlyProcess): boolean => startMs === 0 && (!summary.command || summary.fromMs > 0);
  const shown = costliest.filter(({ cpuMs }) => cpuMs >= leastShare * summary.cpuMs).slice(0, most);
  return toTable<CostlyProcess>(
    [
      {
        title: cutTitle('COSTLIEST PROCESSES', shown.length, processes.total),
        left: true,
        comfortable: 44,
        cell: (process) => printable(tellApart(process, costliest)),
      },
      { title: 'PID', optional: 5, cell: ({ pid }) => String(pid), figure: ({ pid }) => pid },
      {
        title: 'START',
        optional: 4,
        cell: (process) => (isOlder(process) ? 'earlier' : formatMs(process.startMs)),
        figure: ({ startMs }) => startMs,
      },
      {
        title: 'WALL',
        optional: 1,
        cell: (process) => formatMs(process.durationMs) + (isOlder(process) ? '+' : ''),
        figure: ({ durationMs }) => durationMs,
      },
      { title: 'CPU', cell: formatCpuMs, figure: ({ cpuMs }) => cpuMs },
      {
        title: 'RSS',
        optional: 3,
        cell: ({ peakRssBytes }) => formatBytes(peakRssBytes),
        figure: ({ peakRssBytes }) => peakRssBytes,
      },
      { title: 'STATUS', optional: 2, left: true, cell: formatStatus },
    ],
    shown,
  );
}
