// What the status of a process says about how it ended.
import { plural } from '../../../model/format';
import type { ExitStatus } from '../../../model/types';
import type { CaptureState } from '../../stream';

/** A program can be made to abort on purpose, as by a test, and hardly to fault. */
const FAULTS = new Set(['SIGSEGV', 'SIGBUS', 'SIGILL', 'SIGFPE', 'SIGSYS']);
const ABORTS = new Set(['SIGABRT', 'SIGTRAP']);
const WINDOWS_FAULTS: Record<number, string> = {
  0xc0000005: 'an access violation',
  0xc0000006: 'an in-page error',
  0xc000001d: 'an illegal instruction',
  0xc0000094: 'a division by zero',
  0xc0000096: 'a privileged instruction',
  0xc00000fd: 'a stack overflow',
  0xc0000374: 'heap corruption',
};
const WINDOWS_ABORTS: Record<number, string> = {
  0x80000003: 'a breakpoint',
  0xc0000409: 'a failed check',
  0xe0434352: 'an uncaught .NET exception',
  0xe06d7363: 'an uncaught C++ exception',
};
/** STATUS_NO_MEMORY and STATUS_COMMITMENT_LIMIT. */
const WINDOWS_OUT_OF_MEMORY = new Set([0xc0000017, 0xc000012d]);

export const formatCode = (code: number): string =>
  code > 0xffff ? `0x${code.toString(16).toUpperCase()}` : `${code}`;

/** Undefined unless it crashed. */
export function crashOf({ exitCode, exitSignal }: ExitStatus): { cause: string; isFault: boolean } | undefined {
  if (exitSignal !== null) {
    return FAULTS.has(exitSignal) || ABORTS.has(exitSignal)
      ? { cause: exitSignal, isFault: FAULTS.has(exitSignal) }
      : undefined;
  }
  if (!exitCode) return undefined;
  const name = WINDOWS_FAULTS[exitCode] ?? WINDOWS_ABORTS[exitCode];
  return name ? { cause: `${name} (${formatCode(exitCode)})`, isFault: exitCode in WINDOWS_FAULTS } : undefined;
}

export const saysOutOfMemory = ({ exitCode }: ExitStatus): boolean => WINDOWS_OUT_OF_MEMORY.has(exitCode ?? 0);
export const isUnknown = ({ exitCode, exitSignal }: ExitStatus): boolean => exitCode === null && exitSignal === null;

/** Why a process can have failed unnoticed, if one can. `unknown` counts the exits that had no status. */
export function whyEndsAreUnknown(unknown: number, { couldTrace, sawEveryProcess }: CaptureState): string | undefined {
  const remedy = couldTrace ? '; --trace shows it' : '';
  if (unknown > 0) return `how ${plural(unknown, 'process', 'processes')} ended is unknown${remedy}`;
  return sawEveryProcess ? undefined : `brief processes may be missing${remedy}`;
}
