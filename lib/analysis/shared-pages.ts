import { byRole } from '../model/group';
import type { ResourcesRecord, TickRecord } from '../model/records';
import { sumOf } from '../model/sum';
import type { Tree } from '../model/tree';
import type { CaptureState, Observer } from './stream';

/** The tree is walked only near its peak, and at most this often. */
const NEAR_PEAK_SHARE = 0.9;
const GAP_MS = 250;

/** Estimates how much of the tree's peak RSS is pages that were counted again. Those of one role mostly share the same. */
export class SharedPages implements Observer {
  readonly #tree: Tree;
  #peakBytes = 0;
  #atBytes = 0;
  #share: number | null = null;
  #walkedAtMs = -Infinity;
  #isStale = false;

  constructor({ tree }: CaptureState) {
    this.#tree = tree;
  }

  resources({ sharedBytes }: ResourcesRecord): void {
    this.#isStale ||= sharedBytes !== null;
  }

  tick({ timeMs }: TickRecord): void {
    const hasOutgrown = this.#share !== null && NEAR_PEAK_SHARE * this.#tree.rssBytes > this.#atBytes;
    if (!(this.#isStale || hasOutgrown) || timeMs - this.#walkedAtMs < GAP_MS) return;
    const { rssBytes, processes } = this.#tree;
    this.#isStale = false;
    this.#peakBytes = Math.max(this.#peakBytes, rssBytes);
    if (rssBytes === 0 || rssBytes < NEAR_PEAK_SHARE * this.#peakBytes) return;
    this.#walkedAtMs = timeMs;
    const repeatedBytes = sumOf(byRole(processes.values()).values(), (group) => {
      const each = group.map(({ resources, counters }) => Math.min(resources.sharedBytes ?? 0, counters.rssBytes ?? 0));
      return sumOf(each, (bytes) => bytes) - each.reduce((most, bytes) => Math.max(most, bytes));
    });
    this.#share = repeatedBytes / rssBytes;
    this.#atBytes = rssBytes;
  }

  /** Null if the peak was of another moment, such as one process's spike between two samples. */
  repeatedBytesOf(peakRssBytes: number | null): number | null {
    if (this.#share === null || peakRssBytes === null || this.#atBytes < 0.75 * peakRssBytes) return null;
    return Math.round(this.#share * Math.min(this.#atBytes, peakRssBytes));
  }
}
