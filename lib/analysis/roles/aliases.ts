import type { ProcessIdentity } from '../../model/types';
import { steadyKernelName } from './names';

const MOST_NAMES = 4096;
const AMBIGUOUS = Symbol();

/** For each role that has aliases, that role and its aliases. */
export type Joins = ReadonlyMap<string, readonly string[]>;

/**
 * A process that ends before its command line is read has only the kernel's name, which is cut at 15 bytes and is a
 * script's and not its interpreter's. Others of that name can show what its role is.
 */
export class RoleAliases {
  readonly #roleByName = new Map<string, string | typeof AMBIGUOUS>();
  readonly #nameByRole = new Map<string, string | typeof AMBIGUOUS>();

  #joins: Joins | undefined;

  note({ name: kernelName, argv, role }: ProcessIdentity): void {
    // Names that differ only in a random part are one name.
    const name = steadyKernelName(kernelName);
    // With the `args` option off, only the role shows that a command line was read.
    const told = argv !== null || (role !== name && role !== kernelName);
    if (told) this.#remember(this.#roleByName, name, role);
    // A role that a command line has given stands as it is.
    this.#remember(this.#nameByRole, role, told ? AMBIGUOUS : name);
  }

  resolve(role: string): string {
    const name = this.#nameByRole.get(role);
    const known = typeof name === 'string' ? this.#roleByName.get(name) : undefined;
    // One `git status` does not make every `git` one.
    return typeof known === 'string' && !known.startsWith(`${role} `) ? known : role;
  }

  /** The same object, until something new is noted. */
  joins(): Joins {
    if (this.#joins) return this.#joins;
    const joins = new Map<string, string[]>();
    for (const alias of this.#nameByRole.keys()) {
      const role = this.resolve(alias);
      if (role !== alias && !joins.get(role)?.push(alias)) joins.set(role, [role, alias]);
    }
    return (this.#joins = joins);
  }

  #remember(map: Map<string, string | typeof AMBIGUOUS>, key: string, value: string | typeof AMBIGUOUS): void {
    const known = map.get(key);
    if (known === value || known === AMBIGUOUS || (known === undefined && map.size >= MOST_NAMES)) return;
    map.set(key, known === undefined ? value : AMBIGUOUS);
    this.#joins = undefined;
  }
}
