// What is read seldom, and only findings need. The order is that of native/core/resources.h.

/** Of one process. Each figure is null until it has been read. */
export interface Resources {
  /** On Windows, its handles. */
  descriptors: number | null;
  descriptorLimit: number | null;
  /** Beside its standard streams. Read only while it spends time in the kernel. */
  sockets: number | null;
  /** The most that it was seen to have open at one of those readings. */
  directories: number | null;
  /** An estimate of the part of its RSS that others can have too: files, shared memory, and what a fork inherited. */
  sharedBytes: number | null;
  cgroupId: number | null;
  /** Children that have ended and that it has not waited for. Counted only while the tree has ten or more. */
  zombies: number;
  /** Whether it is known to have been forked and not to have run another program. */
  forked: boolean;
  /** How many processors its main thread may run on. Older recordings lack it. */
  affinity?: number | null;
}

export const NO_RESOURCES: Resources = {
  descriptors: null,
  descriptorLimit: null,
  sockets: null,
  directories: null,
  sharedBytes: null,
  cgroupId: null,
  zombies: 0,
  forked: false,
  affinity: null,
};

/** An id is below this, and is used again once its cgroup has been removed. */
export const MOST_CGROUPS = 64;

/** A limit is the tightest of its own and its ancestors'. Counts run from the cgroup's own start. */
export interface Cgroup {
  id: number;
  quotaCores: number | null;
  /** The quota's periods in which anything ran, and those in which it was used up. */
  periods: number | null;
  throttledPeriods: number | null;
  memoryLimitBytes: number | null;
  oomKills: number | null;
  /** Of processes and threads together. */
  taskLimit: number | null;
  path: string;
}
