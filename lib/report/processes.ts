// What a report says of single processes.
import { formatBytes, formatCpuMs, formatMs, printable, UNKNOWN } from '../model/format';
import type { CostlyProcess, Summary } from '../model/types';
import { tellApart } from './arguments';
import { cutTitle, type Table, toTable } from './layout';

function outcome({ ended, exitCode, exitSignal }: CostlyProcess): string {
  if (!ended) return 'running';
  return printable(exitSignal ?? (exitCode === null ? UNKNOWN : `exit ${exitCode}`));
}

/** `leastShare` of the tree's CPU time earns a row. */
export function processTable(summary: Summary, most: number, leastShare = 0): Table {
  const { costliest, processes } = summary;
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
      { title: 'START', optional: 4, cell: ({ startMs }) => formatMs(startMs), figure: ({ startMs }) => startMs },
      {
        title: 'WALL',
        optional: 1,
        cell: ({ durationMs }) => formatMs(durationMs),
        figure: ({ durationMs }) => durationMs,
      },
      { title: 'CPU', cell: formatCpuMs, figure: ({ cpuMs }) => cpuMs },
      {
        title: 'RSS',
        optional: 3,
        cell: ({ peakRssBytes }) => formatBytes(peakRssBytes),
        figure: ({ peakRssBytes }) => peakRssBytes,
      },
      { title: 'STATUS', optional: 2, left: true, cell: outcome },
    ],
    shown,
  );
}
