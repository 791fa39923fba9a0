import type { Capabilities } from '../model/types';
import { addon } from './addon';
import { currentPlatform } from './system/platform';

/** Says which kernel sources work on this machine. Trying them can take some tens of milliseconds. */
export function capabilities(): Capabilities {
  return { platform: currentPlatform(), ...addon().capabilities() };
}
