// Which rows a report has room for, and which of its tables have something to say.
import type { Summary, Thread } from '../model/types';
import { notes, roleTable, threadTable } from './content';
import type { Table } from './layout';
import { processTable } from './sections/processes';
import { longestStretches, wallTime } from './sections/stretches';
import { describeMarks, taskTable } from './sections/tasks';

/** Of the CPU time or the wall time. Less is shown only on request. */
const LEAST_PROCESS_SHARE = 0.02;
const LEAST_STRETCH_SHARE = 0.05;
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
function processesAddToRoles({ costliest, roles, cpuMs, machine, durationMs }: Summary, most: number): boolean {
  // Even a machine at rest has a costliest process.
  const leastMs = LEAST_PROCESS_SHARE * Math.max(cpuMs, machine ? durationMs : 0);
  return costliest
    .slice(0, most)
    .some(({ role, cpuMs: ms }) => ms >= leastMs && roles.find(({ name }) => name === role)?.total !== 1);
}

function threadsAddToProcesses({ threads, findings, command, machine }: Summary): boolean {
  const hasItsOwnName = ({ pid, tid, name, role }: Thread): boolean => tid !== pid && !role.startsWith(name);
  return (
    (!command && !machine) ||
    findings.some(({ severity }) => severity === 'warning') ||
    threads.some(({ syscalls }) => syscalls) ||
    threads.slice(0, 1).some(hasItsOwnName)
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
