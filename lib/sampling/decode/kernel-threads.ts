import { kernelThreadRole } from '../../analysis/roles/kernel';
import type { Label } from './labels';

/** Gives roles to Linux's own threads. They go by descent, as any program can take one of their names. */
export class KernelThreads {
  /** kthreadd, and its children. */
  readonly #ids = new Set<number>();
  #makerId: number | undefined;

  noteSpawn(id: number, pid: number, ppid: number, parentId: number | null): void {
    if (pid === 2 && ppid === 0) this.#makerId = id;
    if (id === this.#makerId || parentId === this.#makerId) this.#ids.add(id);
  }

  /** One with a command line is a program that the kernel started, such as modprobe. */
  roleOf(id: number, line: string | null, { name, role, isOwn }: Label): string {
    if (line !== null) this.forget(id);
    return !isOwn && this.#ids.has(id) ? kernelThreadRole(name) : role;
  }

  forget(id: number): void {
    this.#ids.delete(id);
    if (id === this.#makerId) this.#makerId = undefined;
  }
}
