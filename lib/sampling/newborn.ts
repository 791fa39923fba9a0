// Whether a watched child counts from its birth: it does if the host has only just started it. One that the host has
// waited for, or heard from, counts from the start of the capture.
import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { addon } from './addon';

const NEWBORN_MS = 30;
/** So that an older child is still watched before `watch` returns. */
const OLDEST_UNANNOUNCED_MS = 2000;

/** Bun's streams count no bytes. */
function hasSpoken(child: ChildProcess | undefined): boolean {
  const streams = (child?.stdio ?? []) as (Socket | null)[];
  return streams.some((stream) => stream?.bytesRead || stream?.readableDidRead);
}

/** Node sends `spawn` on the tick after the call. */
function isUnannounced(child: ChildProcess): Promise<boolean> {
  return new Promise((resolve) => {
    const onSpawn = (): void => resolve(true);
    child.once('spawn', onSpawn);
    process.nextTick(() => {
      child.off('spawn', onSpawn);
      resolve(false);
    });
  });
}

/** `calledAtMs` is from before procscope was loaded. The answer comes before the event loop can reap the child. */
export function isNewborn(
  pid: number,
  child: ChildProcess | undefined,
  calledAtMs: number,
): boolean | Promise<boolean> {
  if (pid === process.pid || hasSpoken(child)) return false;
  const ageMs = addon().ageOf(pid) - (performance.now() - calledAtMs);
  if (ageMs < NEWBORN_MS) return true;
  return !child || ageMs > OLDEST_UNANNOUNCED_MS ? false : isUnannounced(child);
}
