// Hands the launcher a command byte for byte; see native/launcher/exec.h.
import type { ChildProcess, SpawnOptions } from 'node:child_process';
import type { Writable } from 'node:stream';

/** What a command is to get that Node's spawn cannot give. It takes a launcher, on Linux. */
export interface Original {
  /** The arguments and then the variables, each ended by a NUL. */
  words: Buffer;
  ignoresHangup: boolean;
}

/** How to spawn a launcher that will be sent its command. Bytes that Node could not decode would triple in size. */
export function standInFor(command: string[]): { args: string[]; options: SpawnOptions } {
  const variables = Object.entries(process.env).filter(([, value]) => !value?.includes('\ufffd'));
  // A signal that reaches the launcher counts as having reached the command, so `pkill -f` must match both or neither.
  return {
    args: ['', command.join(' ').replaceAll('\ufffd', '?').slice(0, 4096)],
    options: { argv0: 'launcher', env: Object.fromEntries(variables) },
  };
}

export function sendOriginal(launcher: ChildProcess, argumentCount: number, { words, ignoresHangup }: Original): void {
  const line = `${argumentCount} ${words.length} ${Number(ignoresHangup)}\n`;
  (launcher.stdio.at(-1) as Writable).write(Buffer.concat([Buffer.from(line), words]));
}
