import type { ProcessInfo } from '../../model/types';

export interface Check {
  name: string;
  passed: boolean;
  detail: string;
}

/** What the system told the workload that it had used. */
export interface OwnAccount {
  cpuMs: number;
  kernelMs: number;
  workerMs: number;
  rssBytes: number;
}

export interface Workload {
  own: OwnAccount;
  seen: ProcessInfo;
}
