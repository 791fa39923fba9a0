// Which rows a report has room for, and which of its tables have something to say.
import type { Summary, Thread } from '../model/types';
import { notes, roleTable, threadTable } from './content';
import type { Table } from './layout';
import { processTable } from './processes';
import { longestStretches, wallTime } from './stretches';
import { describeMarks, taskTable } from './tasks';

/** Of the CPU time or the wall time. Less is shown only on request. */
const LEAST_PROCESS_SHARE = 0.02;
const LEAST_STRETCH_SHARE = 0.05;
/** A thread with this much of its process's time stands for that process. */
const SOLE_THREAD_SHARE = 0.8;
const WHOLE = 0.95;

export interface Lengths {
  roles: number;
  processes: number;
  threads: number;
  stretches: number;
}

export interface Sections {
  wallTime: string[];
  stretches: string[];
  marks: string[];
  notes: string[];
  tasks: Table;
  processes: Table;
  roles: Table;
  threads: Table;
}

/** The row of a role with one process says nearly all. */
function processesAddToRoles({ costliest, roles, cpuMs }: Summary, most: number): boolean {
  return costliest
    .slice(0, most)
    .some(({ role, cpuMs: ms }) => ms >= LEAST_PROCESS_SHARE * cpuMs && roles.find(({ name }) => name === role)?.total !== 1);
}

function threadsAddToProcesses({ threads, costliest, findings, command }: Summary): boolean {
  const standsApart = ({ pid, tid, name, role, cpuMs }: Thread): boolean =>
    (tid !== pid && !role.startsWith(name)) ||
    cpuMs < SOLE_THREAD_SHARE * (costliest.find((process) => process.pid === pid)?.cpuMs ?? 0);
  return (
    !command ||
    findings.some(({ severity }) => severity === 'warning') ||
    threads.some(({ syscalls }) => syscalls) ||
    threads.slice(0, 1).some(standsApart)
  );
}

/** `top` is the length that the reader asked for. Then no table is left out that has a row. */
export function sections(summary: Summary, usual: Lengths, top?: number): Sections {
  const asked = top !== undefined;
  const most = asked ? { roles: top, processes: top, threads: top, stretches: top } : usual;
  const showsProcesses = asked || processesAddToRoles(summary, most.processes);
  const showsThreads = asked || threadsAddToProcesses(summary);
  const processes = processTable(summary, showsProcesses ? most.processes : 0, asked ? 0 : LEAST_PROCESS_SHARE);
  // The row that sums the other roles comes on top of what was asked for.
  const roles = most.roles + Number(asked);
  const stretches = longestStretches(summary, most.stretches, asked ? 0 : LEAST_STRETCH_SHARE);
  const isOneStretch = summary.stretches.some(({ durationMs }) => durationMs >= WHOLE * summary.durationMs);
  return {
    wallTime: isOneStretch ? [] : wallTime(summary),
    stretches,
    marks: describeMarks(summary, most.roles),
    notes: notes(summary, roles, processes.rows.length),
    tasks: taskTable(summary, most.roles),
    processes,
    roles: roleTable(summary, roles),
    threads: threadTable(summary, showsThreads ? most.threads : 0),
  };
}
