import type { Sample } from '../model/types';

/** Samples are cumulative, so a reader that falls this far behind loses detail from the oldest, and no CPU time. */
const MOST_WAITING = 1000;

/** The samples that one `for await` loop has yet to read. */
export class SampleQueue implements AsyncIterableIterator<Sample> {
  readonly #samples: Sample[] = [];
  readonly #onReturn: () => void;
  #wakers: (() => void)[] = [];
  #ending: Promise<unknown> | undefined;

  constructor(onReturn: () => void) {
    this.#onReturn = onReturn;
  }

  push(sample: Sample): void {
    if (this.#samples.push(sample) > MOST_WAITING) this.#samples.shift();
    this.#wake();
  }

  /** After the last sample, the loop ends or throws as `outcome` does. */
  end(outcome: Promise<unknown>): void {
    this.#ending = outcome;
    this.#wake();
  }

  async next(): Promise<IteratorResult<Sample, undefined>> {
    while (this.#samples.length === 0 && !this.#ending) await new Promise<void>((wake) => this.#wakers.push(wake));
    const value = this.#samples.shift();
    if (value) return { done: false, value };
    await this.#ending;
    return { done: true, value: undefined };
  }

  return(): Promise<IteratorResult<Sample, undefined>> {
    this.#onReturn();
    this.#samples.length = 0;
    this.end(Promise.resolve());
    return this.next();
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  #wake(): void {
    for (const wake of this.#wakers) wake();
    this.#wakers = [];
  }
}
