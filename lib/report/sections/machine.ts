// What a capture of the whole machine says of the time that it could not see.
import { muchIsUnseen } from '../../analysis/machine-load';
import { formatMs, formatPercent, plural } from '../../model/format';
import type { MachineLoad, Summary } from '../../model/types';

/** Idle time moves in steps of about this much on each processor. */
const STEP_MS = 10;

function describe(busyMs: number, unseenMs: number, spanMs: number, cpus: number): string {
  const busy = `${plural(cpus, 'core')} ${formatPercent(Math.min(1, busyMs / (cpus * spanMs)))} busy`;
  // A share of next to nothing would be noise.
  if (busyMs < 10 * STEP_MS * cpus) return busy;
  return `${busy}, about ${Math.round((100 * unseenMs) / busyMs)}% of that unseen`;
}

/** For the time between two readings, or since the start. */
export function machineLoad(now: MachineLoad, before: MachineLoad | null, cpus: number): string {
  const spanMs = now.durationMs - (before?.durationMs ?? 0);
  if (spanMs <= 0 || now.busyMs === null || now.unseenMs === null) return 'unseen time unknown';
  const busyMs = Math.max(0, now.busyMs - (before?.busyMs ?? 0));
  const unseenMs = Math.min(busyMs, Math.max(0, now.unseenMs - (before?.unseenMs ?? 0)));
  return describe(busyMs, unseenMs, spanMs, cpus);
}

export function machineTotals({ machine, platform }: Summary): string[] {
  return machine ? [machineLoad(machine, null, platform.cpus)] : [];
}

export function machineNotes({ machine }: Summary): string[] {
  if (!muchIsUnseen(machine)) return [];
  return [
    `About ${formatMs(machine?.unseenMs ?? 0)} of the machine's CPU time belongs to no process seen here: to those that are hidden or outside this container, to brief ones, or to interrupts.`,
  ];
}
