import { roleOf, windowsRoleOf } from '../analysis/roles';
import { maskArguments } from '../analysis/secrets';
import type { ProcessIdentity } from '../model/types';
import type { Checked, SnapshotOptions } from './options';
import { WINDOWS } from './platform';

export type Labeller = (name: string, argv: string[] | null) => Pick<ProcessIdentity, 'name' | 'argv' | 'role'>;

const LONGEST_OWN_ROLE = 200;

/** The caller's rules see a command line as it is. The built-in ones, and all that comes after, see it masked. */
export function labeller({ roles = {}, args }: Checked<SnapshotOptions>): Labeller {
  const builtIn = WINDOWS ? windowsRoleOf : roleOf;
  const patterns = Object.entries(roles);
  // Unlike test(), search() ignores the state of a global pattern.
  const ownRole = (name: string, argv: string[] | null): unknown =>
    typeof roles === 'function'
      ? roles({ name, argv })
      : patterns.find(([, pattern]) => (argv?.join(' ') ?? name).search(pattern as RegExp) >= 0)?.[0];
  return (name, raw) => {
    const own = ownRole(name, raw);
    const argv = raw && maskArguments(raw);
    return {
      name,
      argv: args ? argv : null,
      role: typeof own === 'string' && own !== '' ? own.slice(0, LONGEST_OWN_ROLE) : builtIn(name, argv),
    };
  };
}
