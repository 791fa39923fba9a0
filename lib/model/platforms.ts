// What differs between platforms in what we can say and advise. The compiler asks a new one for each answer.
import type { Platform } from './types';

export interface PlatformTraits {
  family: 'linux' | 'windows' | 'macos';
  /** Whether `run --trace` works. */
  canTrace: boolean;
  /** A command that shows where a thread spends its time. */
  profiler(pid: number, tid: number): string;
  /** A command that lists what a process has open. */
  descriptorLister(pid: number): string;
}

const LINUX: PlatformTraits = {
  family: 'linux',
  canTrace: true,
  profiler: (_, tid) => `perf record -g --tid ${tid} -- sleep 10`,
  descriptorLister: (pid) => `ls -l /proc/${pid}/fd`,
};

const WINDOWS: PlatformTraits = {
  family: 'windows',
  canTrace: false,
  profiler: (pid, tid) => `cdb -pv -p ${pid} -c "~~[0x${tid.toString(16)}]k; qd"`,
  descriptorLister: (pid) => `handle -s -p ${pid}`,
};

const TRAITS: Record<Platform['kind'], PlatformTraits> = {
  linux: LINUX,
  wsl1: LINUX,
  wsl2: LINUX,
  gvisor: { ...LINUX, canTrace: false },
  windows: WINDOWS,
  wine: WINDOWS,
  macos: {
    family: 'macos',
    canTrace: false,
    profiler: (pid) => `sample ${pid}`,
    descriptorLister: (pid) => `lsof -p ${pid}`,
  },
};

/** A start record or a Summary. */
interface Capture {
  platform: Platform;
  command: readonly string[] | null;
  sources: readonly string[];
}

/** A recording can name a platform that this version does not know. */
export function traitsOf({ platform: { kind } }: Pick<Capture, 'platform'>): PlatformTraits {
  return Object.hasOwn(TRAITS, kind) ? TRAITS[kind] : { ...LINUX, canTrace: false };
}

export const isWindows = (capture: Pick<Capture, 'platform'>): boolean => traitsOf(capture).family === 'windows';
export const isMac = (capture: Pick<Capture, 'platform'>): boolean => traitsOf(capture).family === 'macos';

/** Whether a gap shows that tracing has failed already, or would. */
export const rulesOutTracing = (reason: string): boolean => /^(trace-|set-id$|no-launcher$)/.test(reason);

/** Whether `--trace` could be added, as far as that is known at the start. */
export function couldAddTrace(capture: Capture): boolean {
  return capture.command !== null && traitsOf(capture).canTrace && !capture.sources.includes('trace');
}
