const STEP_MS = 250;

/**
 * The faults that have been seen lately. It counts the steps of a timer and reads no clock: while procscope is stopped or
 * starved it sees nothing, which does not mean that a fault has gone.
 */
export class RecentFaults {
  readonly #steps: number;
  readonly #onGone: (name: string) => void;
  readonly #faults = new Map<string, { name: string; stepsLeft: number }>();
  #timer: NodeJS.Timeout | undefined;

  constructor(quietMs: number, onGone: (name: string) => void) {
    this.#steps = Math.ceil(quietMs / STEP_MS);
    this.#onGone = onGone;
  }

  has(fault: string): boolean {
    return this.#faults.has(fault);
  }

  see(fault: string, name: string): void {
    this.#faults.set(fault, { name, stepsLeft: this.#steps });
    this.#timer ??= setInterval(() => this.#step(), STEP_MS).unref();
  }

  #step(): void {
    for (const [fault, known] of this.#faults) {
      if (known.stepsLeft-- > 0) continue;
      this.#faults.delete(fault);
      this.#onGone(known.name);
    }
    if (this.#faults.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}
