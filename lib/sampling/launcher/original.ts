// Hands the launcher a command byte for byte; see native/launcher/exec.h.
import type { ChildProcess, SpawnOptions } from 'node:child_process';
import type { Writable } from 'node:stream';

/** What a command is to get that Node's spawn cannot give. It takes a launcher, on Linux or macOS. */
export interface Original {
  /** The arguments and then the variables, each ended by a NUL. */
  words: Buffer;
  ignoresHangup: boolean;
}

const MOST_SHOWN = 4096;

/** How to spawn a launcher that will be sent its command. Bytes that Node could not decode would triple in size. */
export function standInFor(command: string[]): { args: string[]; options: SpawnOptions } {
  const variables = Object.entries(process.env).filter(([, value]) => !value?.includes('\ufffd'));
  let room = MOST_SHOWN;
  // The words stay apart, so that a capture of this launcher masks them as it does the command's.
  const shown = command.filter((word) => (room -= word.length + 1) >= 0).map((word) => word.replaceAll('\ufffd', '?'));
  // A signal that reaches the launcher counts as having reached the command, so `pkill -f` must match both or neither.
  return {
    args: ['', ...shown],
    options: { argv0: 'launcher', env: Object.fromEntries(variables) },
  };
}

export function sendOriginal(launcher: ChildProcess, argumentCount: number, { words, ignoresHangup }: Original): void {
  const line = `${argumentCount} ${words.length} ${Number(ignoresHangup)}\n`;
  (launcher.stdio.at(-1) as Writable).write(Buffer.concat([Buffer.from(line), words]));
}
