import { addon, type NativeCapture, type NativeTarget } from './addon';
import type { Checked, WatchOptions } from './options';

export interface Started {
  readonly capture: NativeCapture;
  readonly target: NativeTarget;
  /** The reader sets this. It is called from the event loop when there are records to drain. */
  wake: () => void;
}

/** Starts the sampling thread. */
export function startCapture(target: NativeTarget, options: Checked<WatchOptions>, patient = false): Started {
  const { intervalMs, cpuBudgetPercent, pss, processEvents } = options;
  const machineEvents = process.env.PROCSCOPE_MACHINE_EVENTS !== '0';
  const native = { target, intervalMs, cpuBudgetPercent, pss, processEvents, machineEvents, patient };
  const started: Started = { capture: addon().capture(native, () => started.wake()), target, wake: () => {} };
  return started;
}
