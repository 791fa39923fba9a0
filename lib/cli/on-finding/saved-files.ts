import fs from 'node:fs';
import path from 'node:path';
import { describeSystemError } from '../../model/errors';
import type { Finding } from '../../model/types';
import type { Sampler } from '../../sampling/sampler';
import { complain } from '../terminal/output';

/** The recordings that one watch has saved at warnings. It removes no other file. */
export class SavedFiles {
  readonly #output: string;
  readonly #most: number;
  /** The fault of each, the oldest first. */
  readonly #faults = new Map<string, string>();
  #count = 0;

  constructor(output: string, most: number) {
    this.#output = path.resolve(output);
    this.#most = most;
  }

  has(file: string): boolean {
    return this.#faults.has(file);
  }

  /** Gives the file, or nothing if it could not be written. The name holds no untrusted text. */
  async save(sampler: Sampler, kind: Finding['kind'], fault: string): Promise<string | undefined> {
    const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
    const [, stem, ending] = /^(.+?)((?:\.[^.]+)??(?:\.gz)?)$/is.exec(path.basename(this.#output)) ?? [];
    const file = path.join(path.dirname(this.#output), `${stem}-${time}-${++this.#count}-${kind}${ending}`);
    try {
      fs.writeFileSync(file, '', { flag: 'wx', mode: 0o600 });
    } catch (error) {
      return void complain(`cannot write ${file}: ${describeSystemError(error)}`);
    }
    try {
      await sampler.save(file);
    } catch (error) {
      complain((error as Error).message);
      return void remove(file);
    }
    this.#faults.set(file, fault);
    return file;
  }

  /** The oldest of the commonest fault goes first, so that one that keeps coming does not push out a rare one. */
  prune(inUse: string | undefined): void {
    if (this.#faults.size <= this.#most) return;
    const counts = new Map<string, number>();
    for (const fault of this.#faults.values()) counts.set(fault, (counts.get(fault) ?? 0) + 1);
    const spare = [...this.#faults].slice(0, -1).filter(([file]) => file !== inUse);
    const [file] = spare.sort(([, a], [, b]) => (counts.get(b) ?? 0) - (counts.get(a) ?? 0))[0] ?? [];
    if (file !== undefined && this.#faults.delete(file)) remove(file);
  }
}

function remove(file: string): void {
  try {
    fs.rmSync(file, { force: true });
  } catch (error) {
    complain(`cannot remove ${file}: ${describeSystemError(error)}`);
  }
}
