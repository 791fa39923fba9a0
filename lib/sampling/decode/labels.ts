import { roleOf, windowsRoleOf } from '../../analysis/roles/role-of';
import { maskArguments } from '../../analysis/secrets/mask';
import { NameMasker } from '../../analysis/secrets/titles';
import type { ProcessIdentity } from '../../model/types';
import { splitCommandLine } from '../launcher/windows-command';
import type { Checked, SnapshotOptions } from '../options';
import { WINDOWS } from '../system/platform';

export interface Label extends Pick<ProcessIdentity, 'name' | 'argv' | 'role'> {
  /** If the role is one of the caller's. */
  isOwn?: true;
}
/** `line` is joined by NUL; on Windows, it is the command line as it is. */
export type Labeller = (name: string, line: string | null) => Label;

export const LONGEST_OWN_ROLE = 200;
const MOST_RECENT = 32;

export const splitAtNul = (line: string): string[] => line.split('\0');

/** The caller's rules see a command line as it is. The built-in ones, and all that comes after, see it masked. */
export function labeller(
  { roles = {}, args }: Checked<SnapshotOptions>,
  split = WINDOWS ? splitCommandLine : splitAtNul,
  names = new NameMasker(args),
): Labeller {
  const builtIn = WINDOWS ? windowsRoleOf : roleOf;
  const patterns = Object.entries(roles);
  // Unlike test(), search() ignores the state of a global pattern.
  const ownRole = (name: string, argv: string[] | null): unknown =>
    typeof roles === 'function'
      ? roles({ name, argv })
      : patterns.find(([, pattern]) => (argv?.join(' ') ?? name).search(pattern as RegExp) >= 0)?.[0];
  const label: Labeller = (name, line) => {
    const raw = line === null ? null : split(line);
    const own = ownRole(name, raw);
    const argv = raw && maskArguments(raw);
    const shown = names.ofProcess(name, raw?.[0] ?? '', argv?.[0] ?? '');
    const isOwn = typeof own === 'string' && own !== '';
    return {
      name: shown,
      argv: args ? argv : null,
      role: isOwn ? own.slice(0, LONGEST_OWN_ROLE) : builtIn(shown, argv),
      ...(isOwn && { isOwn }),
    };
  };
  if (typeof roles === 'function') return label;

  // A child starts with its parent's command line, and a few programs make up most of a busy tree.
  const recent = new Map<string, Label>();
  return (name, line) => {
    const key = line === null ? name : `${name}\0${line}`;
    let known = recent.get(key);
    if (!known) {
      if (recent.size === MOST_RECENT) recent.clear();
      recent.set(key, (known = label(name, line)));
    }
    return { ...known, argv: known.argv?.slice() ?? null };
  };
}
