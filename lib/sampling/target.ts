import type { ChildProcess } from 'node:child_process';
import { invalid } from '../model/checks';
import { ProcscopeError } from '../model/errors';
import type { MissingTarget, Snapshot } from '../model/types';
import type { NativeTarget } from './addon';
import { WINDOWS } from './platform';

/** The root of a tree: a pid, several, a child process, every process with a name, or a Windows or systemd service. */
export type Target = number | readonly number[] | ChildProcess | { name: string } | { service: string };

const LARGEST_PID = WINDOWS ? 2 ** 32 - 1 : 2 ** 28 - 1;

export function isPid(value: unknown): value is number {
  return typeof value === 'number' && Number.isInteger(value) && value > 0 && value <= LARGEST_PID;
}

export function isChildProcess(target: unknown): target is ChildProcess {
  return typeof target === 'object' && target !== null && 'spawnfile' in target && 'exitCode' in target;
}

export function hasEnded(child: ChildProcess): boolean {
  return child.exitCode !== null || child.signalCode !== null;
}

export function toNativeTarget(target: Target): NativeTarget {
  if (isChildProcess(target)) {
    if (target.pid === undefined) throw invalid('the child process did not start, so it has no pid');
    // Its pid may have a new owner.
    return { kind: 'pids', pids: hasEnded(target) ? [] : [target.pid] };
  }
  const value: unknown = target;
  if (isPid(value)) return { kind: 'pids', pids: [value] };
  if (Array.isArray(value) && value.length > 0 && value.every(isPid))
    return { kind: 'pids', pids: [...new Set(value)] };
  const [[kind, name] = [], ...more] = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  if ((kind === 'name' || kind === 'service') && typeof name === 'string' && name !== '' && more.length === 0)
    return { kind, name };
  throw invalid('the target must be a pid, an array of pids, a ChildProcess, { name } or { service }', value);
}

export function describeMissing(pid: number, code: MissingTarget['code'], owner: number | null): string {
  switch (code) {
    case 'ERR_NO_SUCH_PROCESS':
      return `no process has pid ${pid}; check that it is still running`;
    case 'ERR_NOT_A_PROCESS':
      return `${pid} is a thread of process ${owner}; use ${owner} instead`;
    case 'ERR_ACCESS_DENIED':
      return `process ${pid} is hidden from this user; run as its owner or as root`;
  }
}

/** A capture goes on as long as one of its targets could be found. */
export function throwIfAllMissing(target: NativeTarget, missing: Snapshot['missing']): void {
  const [first] = missing;
  if (first && target.kind === 'pids' && missing.length === target.pids.length) {
    throw new ProcscopeError(first.code, missing.map(({ message }) => message).join('. '));
  }
}
