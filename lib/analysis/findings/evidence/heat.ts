import type { ProcessNode } from '../../../model/tree';
import type { Window } from '../detector';
import { type Effort, isRunning } from './effort';

/** Whether it used much of a core in the window, or would have if it had been given one. */
export function isHot(process: ProcessNode, used: Effort, { start, fromMs, toMs, saturated }: Window): boolean {
  const spanMs = toMs - fromMs;
  if (used.cpuMs + (used.queuedMs ?? 0) >= (start.thresholds.spinCpuPercent / 100) * spanMs) return true;
  if (used.queuedMs !== null || used.cpuMs < 0.01 * spanMs) return false;
  // With no time waiting for a core, one that shares a core shows by never being asleep.
  return (
    isRunning(process) || (saturated && Array.from(process.threads).every(({ counters }) => counters.state === null))
  );
}
