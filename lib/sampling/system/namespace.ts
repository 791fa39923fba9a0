// Under another PID namespace's /proc, one of our pids names a stranger or nobody.
import { ProcscopeError } from '../../model/errors';
import { addon } from '../addon';
import { childOf, pidOf, type Target } from '../target';

const PROBLEM =
  '/proc belongs to another PID namespace, where our pids name other processes. ' +
  'Mount our own, as `unshare --mount-proc` or `mount -t proc proc /proc` does';

/** Why a target cannot be looked up, if so. A bare pid could be of either namespace, unless a /proc was named. */
export function namespaceError(target: Target | 'command' | undefined): ProcscopeError | undefined {
  const bare = Array.isArray(target) || (pidOf(target) !== undefined && !childOf(target));
  const ours = target === 'command' || childOf(target) || (typeof target === 'object' && 'service' in target);
  const unclear = bare ? !process.env.PROCSCOPE_PROC : ours;
  if (!unclear || addon().ownPids) return undefined;
  const wayRound = bare ? '. For pids as it shows them, set PROCSCOPE_PROC=/proc' : '';
  return new ProcscopeError('ERR_SAMPLING_FAILED', PROBLEM + wayRound);
}
