import type { ExitRecord } from '../model/records';
import type { ProcessNode } from '../model/tree';
import type { CostlyProcess } from '../model/types';
import { roundMs } from './rounding';
import type { CaptureState, Observer } from './stream';

interface Life {
  process: ProcessNode;
  end?: ExitRecord;
}

/** Remembers the few ended processes that could be among the costliest. */
export class Costliest implements Observer {
  readonly #capture: CaptureState;
  #ended: Life[] = [];

  constructor(capture: CaptureState) {
    this.#capture = capture;
  }

  exit(process: ProcessNode, end: ExitRecord): void {
    if (process.counters.cpuMs > 0 && this.#ended.push({ process, end }) > 4 * this.#capture.start.listed)
      this.#ended = this.#costliest(this.#ended);
  }

  list(finalName: (role: string) => string): CostlyProcess[] {
    const { processes, timeMs } = this.#capture.tree;
    const lives = [...this.#ended];
    for (const process of processes.values()) if (process.counters.cpuMs > 0) lives.push({ process });
    return this.#costliest(lives).map(({ process: { pid, argv, role, startMs, counters, peakRssBytes }, end }) => ({
      pid,
      argv: argv && [...argv],
      role: finalName(role),
      startMs,
      durationMs: roundMs(Math.max(0, (end?.timeMs ?? timeMs) - startMs)),
      cpuMs: counters.cpuMs,
      estimatedMs: counters.estimatedMs,
      peakRssBytes,
      ended: end !== undefined,
      exitCode: end?.exitCode ?? null,
      exitSignal: end?.exitSignal ?? null,
    }));
  }

  #costliest(lives: Life[]): Life[] {
    return lives
      .sort(({ process: a }, { process: b }) => b.counters.cpuMs - a.counters.cpuMs || a.id - b.id)
      .slice(0, this.#capture.start.listed);
  }
}
