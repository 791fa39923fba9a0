import type { Capabilities } from '../model/types';
import { addon } from './addon';
import { currentPlatform } from './platform';

/** Says which kernel sources work on this machine. Each is tried once, on first use. */
export function capabilities(): Capabilities {
  const { sources, clockStepMs } = addon();
  return { platform: currentPlatform(), sources: { ...sources }, clockStepMs };
}
