// The threads of the kernel, which only a capture of the whole machine has.
import type { StartRecord } from '../../model/records';
import type { ProcessNode, Tree } from '../../model/tree';

const KTHREADD_PID = 2;
const SYSTEM_PID = 4;

/** `kworker/0:1-events` is `[kworker]`, and `irq/24-nvme0q1` is `[irq]`: processors and devices stay out. */
export function kernelThreadRole(name: string): string {
  const [kind = ''] = name.split(/[/:]/);
  // That digit is a version.
  return `[${kind === 'jbd2' ? kind : kind.replace(/(?<=.)[-_]?\d+$/, '')}]`;
}

export function isKernelThread(process: ProcessNode, tree: Tree, { platform }: StartRecord): boolean {
  const { pid, ppid, parentId, name, counters } = process;
  if (platform.kind === 'windows') return pid === SYSTEM_PID || (ppid === SYSTEM_PID && !/\.exe$/i.test(name));
  const maker = pid === KTHREADD_PID ? process : tree.processes.get(parentId ?? 0);
  return maker?.pid === KTHREADD_PID && maker.ppid === 0 && !counters.rssBytes;
}
