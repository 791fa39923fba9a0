import { constants } from 'node:os';
import { readOrEmpty } from '../system/proc-files';

/** Why the launcher could not trace the process or thread that has `folder` in /proc. It ends a gap's reason. */
export function explainRefusal(
  errno: number,
  folder: string,
  fromAncestor: boolean,
): 'unavailable' | 'traced' | 'yama' | 'denied' {
  if (errno !== constants.errno.EPERM) return 'unavailable';
  if (/^TracerPid:\s*[1-9]/m.test(readOrEmpty(`${folder}/status`))) return 'traced';
  const scope = Number(readOrEmpty('/proc/sys/kernel/yama/ptrace_scope'));
  return scope > (fromAncestor ? 1 : 0) ? 'yama' : 'denied';
}
