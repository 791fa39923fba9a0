// What a gap means for the counts of processes.
import { isWindows } from '../model/platforms';
import type { Platform } from '../model/types';

export function hidesProcesses(reason: string): boolean {
  return !/^(unwaited|last-moments|syscalls-|recording-|details-|service-|trace-(?!ended))/.test(reason);
}

/** All that Windows can see of WSL 2. */
export function isVirtualMachine(name: string): boolean {
  return /^vmmem(wsl)?(\.exe)?$/i.test(name);
}

/** A process whose exit was lost seems alive until it is next read, so no later count of those alive is to be trusted. */
export function losesExits(reason: string, platform: Platform): boolean {
  return reason === 'events-lost' && !isWindows({ platform });
}
