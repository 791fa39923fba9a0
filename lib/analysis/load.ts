// How busy the machine was, from its idle time, and how much of that was the tree's.

/** The machine's idle time, with the tree's CPU time and our own in the sample that read it. */
export interface Load {
  timeMs: number;
  idleMs: number;
  cpuMs: number;
  ownCpuMs: number;
}

/** The cores in use between two readings: in all, by the tree, and by us. */
export function coresBetween(from: Load, to: Load, cpus: number): { busy: number; tree: number; own: number } {
  const rateOf = (field: keyof Load): number => (to[field] - from[field]) / (to.timeMs - from.timeMs);
  return { busy: cpus - rateOf('idleMs'), tree: rateOf('cpuMs'), own: rateOf('ownCpuMs') };
}
