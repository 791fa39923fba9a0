// What `run` was started with, from before Node decoded or reset it.
import { readFileSync } from 'node:fs';
import { constants } from 'node:os';
import type { Original } from '../../sampling/launcher/original';
import { readOrEmpty } from '../../sampling/system/proc-files';

/** In latin1, which keeps every byte. Undefined if the file cannot be read, or was cut short. */
function wordsIn(file: string): string[] | undefined {
  try {
    const words = readFileSync(file, 'latin1').split('\0');
    return words.pop() === '' ? words : undefined;
  } catch {
    return undefined;
  }
}

const toBytes = (text: string): string => Buffer.from(text).toString('latin1');

function originalArguments(command: string[]): string[] {
  const words = wordsIn('/proc/self/cmdline')?.slice(-command.length);
  // A process title, which a preload can set, overwrites them.
  const intact = command.every(
    (word, i) => words?.[i] !== undefined && word === String(Buffer.from(words[i], 'latin1')),
  );
  return words && intact ? words : command.map(toBytes);
}

export function hasSignal(pid: number | 'self', set: 'SigIgn' | 'SigCgt', signal: NodeJS.Signals): boolean {
  const [, mask = '0'] = new RegExp(`^${set}:\\s*([0-9a-f]+)$`, 'm').exec(readOrEmpty(`/proc/${pid}/status`)) ?? [];
  return ((BigInt(`0x${mask}`) >> BigInt(constants.signals[signal] - 1)) & 1n) === 1n;
}

/**
 * Node has forgotten, so this goes by what is left. A parent is no evidence for other signals: shells, Python and
 * system() all ignore some for themselves alone.
 */
function ignoredHangup(variables: string[]): boolean {
  if (hasSignal(process.ppid, 'SigIgn', 'SIGHUP')) return true;
  // A shell puts the program that it starts in `_`. If our parent has the same, that was some ancestor's start.
  const starter = variables.find((variable) => /^_=(.*\/)?nohup$/.test(variable));
  return starter !== undefined && !wordsIn(`/proc/${process.ppid}/environ`)?.includes(starter);
}

export function readOriginal(command: string[]): Original {
  const variables =
    wordsIn('/proc/self/environ') ?? Object.entries(process.env).map(([name, value]) => toBytes(`${name}=${value}`));
  return {
    words: Buffer.from(`${[...originalArguments(command), ...variables].join('\0')}\0`, 'latin1'),
    ignoresHangup: ignoredHangup(variables),
  };
}
