import { existsSync } from 'node:fs';
import os from 'node:os';
import type { Platform } from '../../model/types';
import { addon } from '../addon';

export const WINDOWS = process.platform === 'win32';
export const MACOS = process.platform === 'darwin';
export const LINUX = process.platform === 'linux';

export interface SystemFacts {
  windows: boolean;
  macos?: boolean;
  release: string;
  version: string;
  wineVersion: string;
  /** Whether what WSL adds to every distribution is there. It shows WSL 2 behind a custom kernel's name. */
  hasWslFiles: boolean;
}

/** gVisor reports this same build of Linux everywhere. */
const GVISOR_VERSION = '#1 SMP Sun Jan 10 15:06:54 PST 2016';

export function identify(facts: SystemFacts): Pick<Platform, 'kind' | 'name' | 'windowsBuild'> {
  const { release, version, wineVersion } = facts;
  if (facts.windows) {
    const windowsBuild = Number(release.split('.')[2]) || null;
    if (wineVersion) return { kind: 'wine', name: `Wine ${wineVersion}`, windowsBuild };
    // Windows 11 still calls itself 10 in the registry.
    const product = (windowsBuild ?? 0) >= 22000 ? version.replace('Windows 10', 'Windows 11') : version;
    return { kind: 'windows', name: `${product} (build ${windowsBuild})`, windowsBuild };
  }
  if (facts.macos) return { kind: 'macos', name: `macOS (Darwin ${release})`, windowsBuild: null };
  if (version === GVISOR_VERSION || release.endsWith('-gvisor')) {
    return { kind: 'gvisor', name: 'gVisor', windowsBuild: null };
  }
  if (release.endsWith('-Microsoft') || /^3\.4\.0\+?$/.test(release)) {
    // The first releases had a small number of their own there.
    const windowsBuild = Number(/^4\.4\.0-(\d{5,})-/.exec(release)?.[1]) || null;
    return { kind: 'wsl1', name: `WSL 1${windowsBuild ? ` (Windows build ${windowsBuild})` : ''}`, windowsBuild };
  }
  const linux = `Linux ${/^[\d.]*/.exec(release)?.[0]}`;
  const wsl2 = /-microsoft-standard|wsl2/i.test(release) || facts.hasWslFiles;
  return { kind: wsl2 ? 'wsl2' : 'linux', name: wsl2 ? `WSL 2 (${linux})` : linux, windowsBuild: null };
}

let known: Platform | undefined;

/** Throws where procscope cannot sample. */
export function currentPlatform(): Platform {
  if (!known) {
    const { wineVersion, processors } = addon();
    const release = os.release();
    const hasWslFiles = LINUX && ['/run/WSL', '/proc/sys/fs/binfmt_misc/WSLInterop'].some(existsSync);
    const identity = identify({
      windows: WINDOWS,
      macos: MACOS,
      release,
      version: os.version(),
      wineVersion,
      hasWslFiles,
    });
    known = { ...identity, release, arch: process.arch, cpus: processors };
  }
  return { ...known };
}
