import type * as Library from './library';
import type * as Replay from './recording/replay';
import type * as Capabilities from './sampling/capabilities';
import type * as KillTree from './sampling/kill-tree';
import type * as Launch from './sampling/launch';
import type * as Snapshot from './sampling/snapshot';
import type * as Watch from './sampling/watch';

export type * from './model/comparison';
export { ProcscopeError } from './model/errors';
export type { ErrorCode } from './model/errors';
export type * from './model/types';
export type { ReplayOptions, WindowOptions } from './recording/replay';
export type { KillOptions, KillResult } from './sampling/kill-tree';
export type { LaunchedSampler } from './sampling/launch';
export type { LaunchOptions, RoleRules, SnapshotOptions, WatchOptions } from './sampling/options';
export type { Sampler, SamplerEvents } from './sampling/sampler';
export type { Task, TrackOptions } from './sampling/tasks/task';
export type { Root, Target } from './sampling/target';

function lazy<Call>(name: keyof typeof Library.MODULES): Call {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- a host that imports procscope pays on first use
  const load = (): unknown => (require('./library') as typeof Library).MODULES[name]();
  return ((...args: unknown[]) => (load() as Record<string, (...args: unknown[]) => unknown>)[name]?.(...args)) as Call;
}

const watchSince: typeof Watch.watchSince = lazy('watchSince');

/** Samples running processes and their descendants. */
export const watch: typeof Watch.watch = (target, options) => watchSince(performance.now(), target, options);
/** Runs a command and samples its tree. */
export const launch: typeof Launch.launch = lazy('launch');
/** Reads a tree, or every process, once. */
export const snapshot: typeof Snapshot.snapshot = lazy('snapshot');
/** Ends processes and all their descendants, and resolves when they have gone. */
export const killTree: typeof KillTree.killTree = lazy('killTree');
/** Says which kernel sources work on this machine. */
export const capabilities: typeof Capabilities.capabilities = lazy('capabilities');
/** Reads a recording back to its Summary. */
export const replay: typeof Replay.replay = lazy('replay');
/** Compares captures, role by role. */
export const compare: typeof Replay.compare = lazy('compare');
