import type { ChildProcess } from 'node:child_process';
import { invalid } from '../model/checks';
import { ProcscopeError } from '../model/errors';
import type { MissingTarget, Snapshot } from '../model/types';
import type { NativeTarget } from './addon';
import { WINDOWS } from './system/platform';

/** One process: a pid, or any object that has one, such as a `ChildProcess` or a subprocess of execa. */
export type Root = number | { readonly pid?: number | undefined };

/** The root of a tree: one process, several pids, every process with a name, or a Windows or systemd service. */
export type Target = Root | readonly number[] | { name: string } | { service: string };

const LARGEST_PID = WINDOWS ? 2 ** 32 - 1 : 2 ** 28 - 1;

export function isPid(value: unknown): value is number {
  return typeof value === 'number' && Number.isInteger(value) && value > 0 && value <= LARGEST_PID;
}

/** The ChildProcess that a target is, or that it wraps as execa does. */
export function childOf(target: unknown): ChildProcess | undefined {
  if (typeof target !== 'object' || target === null) return undefined;
  if ('spawnfile' in target && 'exitCode' in target) return target as ChildProcess;
  return 'nodeChildProcess' in target ? childOf(target.nodeChildProcess) : undefined;
}

/** Undefined for a target of another kind. */
export function pidOf(target: unknown): number | undefined {
  if (typeof target !== 'object' || target === null) return isPid(target) ? target : undefined;
  if (!('pid' in target) && !childOf(target)) return undefined;
  const { pid } = target as { pid?: unknown };
  if (pid === undefined) throw invalid('the child process did not start, so it has no pid');
  return isPid(pid) ? pid : undefined;
}

/** Node has no public way to the descriptors of its ends of a child's pipes. Without them, fewer orphans are found. */
export function streamsOf(child: ChildProcess | undefined): number[] {
  const ends = [child?.stdin, child?.stdout, child?.stderr] as ({ _handle?: { fd?: number } } | null | undefined)[];
  return ends.map((end) => end?._handle?.fd ?? -1).filter((fd) => fd >= 0);
}

export function endedEarlier(pid: number): ProcscopeError {
  return new ProcscopeError(
    'ERR_NO_SUCH_PROCESS',
    `process ${pid} has ended, or cannot be seen; follow a child as soon as it is spawned`,
  );
}

export function hasEnded(child: ChildProcess): boolean {
  return child.exitCode !== null || child.signalCode !== null;
}

export function toNativeTarget(target: Target): NativeTarget {
  const [pid, child] = [pidOf(target), childOf(target)];
  // Its pid may have a new owner.
  if (pid !== undefined) return { kind: 'pids', pids: child && hasEnded(child) ? [] : [pid] };
  const value: unknown = target;
  if (Array.isArray(value) && value.length > 0 && value.every(isPid))
    return { kind: 'pids', pids: [...new Set(value)] };
  const [[kind, name] = [], ...more] = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  if ((kind === 'name' || kind === 'service') && typeof name === 'string' && name !== '' && more.length === 0)
    return { kind, name };
  throw invalid(
    'the target must be a pid, an array of pids, a ChildProcess or another object with a pid, { name } or { service }',
    value,
  );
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
