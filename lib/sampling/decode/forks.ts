import { WINDOWS } from '../system/platform';
import type { Label } from './labels';

/** Elsewhere, a fork that keeps its parent's command line is mostly a subshell, or is about to exec. */
const FORKS_WORKERS = /^(python|ruby)[\d.]*( |$)/;
const MARK = ' (fork)';

/** Tells the workers that an interpreter forks from their parent, whose command line is all that they have. */
export class Forks {
  readonly #known = new Map<number, { line: string; isFork: boolean }>();

  /** `parentId` is given at its start, and not at an exec. */
  roleOf(id: number, parentId: number | null | undefined, line: string | null, { role, isOwn }: Label): string {
    const before = this.#known.get(parentId === undefined ? id : (parentId ?? 0));
    if (WINDOWS || isOwn || line === null || !FORKS_WORKERS.test(role)) {
      this.#known.delete(id);
      return role;
    }
    const isFork = before?.line === line && (parentId !== undefined || before.isFork);
    this.#known.set(id, { line, isFork });
    return isFork ? role + MARK : role;
  }

  forget(id: number): void {
    this.#known.delete(id);
  }
}
