import { Tree } from '../model/tree';
import type { Snapshot } from '../model/types';
import { addon, type NativeTarget } from './addon';
import { Decoder } from './decode/decoder';
import { checkOptions, SNAPSHOT_RULES, type SnapshotOptions } from './options';
import { namespaceError } from './system/namespace';
import { type Target, throwIfAllMissing, toNativeTarget } from './target';

/**
 * Reads a tree once, with counters from each process's birth. With no target, reads every visible process.
 * The reading is done off the JavaScript thread. On Linux it leaves out the waits and switches of threads.
 */
export function snapshot(target?: Target, options: SnapshotOptions = {}): Promise<Snapshot> {
  const native: NativeTarget = target === undefined ? { kind: 'everything' } : toNativeTarget(target);
  const checked = checkOptions(options, SNAPSHOT_RULES);
  const { intervalMs, cpuBudgetPercent, pss } = checked;
  const decoder = new Decoder(checked);
  const tree = new Tree();
  const error = namespaceError(target);
  if (error) return Promise.reject(error);

  return new Promise((resolve, reject: (error: Error) => void) => {
    // A snapshot comes as one batch.
    const capture = addon().capture(
      { target: native, intervalMs, cpuBudgetPercent, pss, processEvents: false, snapshot: true },
      () => {
        try {
          capture.drain((words) => decoder.decode(words, (record) => tree.apply(record)));
          throwIfAllMissing(native, tree.missing);
          resolve(tree.snapshot());
        } catch (error) {
          reject(error as Error);
        } finally {
          capture.close();
        }
      },
    );
  });
}
