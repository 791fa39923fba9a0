import { type CaptureRecord, NOTHING_SPENT } from '../model/records';
import { identityOf, type Tree } from '../model/tree';

/** The records that make an empty Tree into this one, as if all of it had been found running. */
export function recordsOf(tree: Tree): CaptureRecord[] {
  const records: CaptureRecord[] = [];
  for (const cgroup of tree.cgroups.values()) records.push({ ...cgroup, type: 'cgroup' });
  for (const process of tree.processes.values()) {
    const { id, ppid, parentId, counters, resources, cgroupId, affinity } = process;
    records.push({ type: 'spawn', ...identityOf(process), timeMs: 0, parentId, born: false });
    if (process.orphaned) records.push({ type: 'orphan', id, ppid, parentId });
    records.push({ type: 'process', id, sinceMs: null, counters });
    records.push({ ...resources, type: 'resources', id, cgroupId, affinity });
  }
  for (const { id, process, tid, name, waitingIn, counters } of tree.threads.values()) {
    records.push({ type: 'threadInfo', id, processId: process.id, tid, name, waitingIn });
    records.push({ type: 'thread', id, sinceMs: null, counters });
  }
  for (const { record, processes } of tree.tasks.values()) {
    records.push({ ...record, ...NOTHING_SPENT, timeMs: 0, processIds: Array.from(processes, ({ id }) => id) });
  }
  return records;
}
