import os from 'node:os';
import type { Platform } from '../model/types';

let known: Platform | undefined;

export function currentPlatform(): Platform {
  const release = os.release();
  known ??= {
    kind: 'linux',
    name: `Linux ${/^[\d.]*/.exec(release)?.[0]}`,
    release,
    arch: process.arch,
    cpus: os.availableParallelism(),
  };
  return { ...known };
}
