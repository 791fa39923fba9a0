// Where the command's words go.
import fs from 'node:fs';
import { isatty, type WriteStream } from 'node:tty';
import { describeSystemError } from '../../model/errors';
import { printable, printableJson } from '../../model/format';
import { drawable, pipeable } from './glyphs';

/** A mistake that one line explains. */
export class UsageError extends Error {}

/** In place of a file name. */
export const DASH = '-';

export const STDOUT = 1;
export const STDERR = 2;
export type Output = typeof STDOUT | typeof STDERR;

/** Node's stream would make a pipe non-blocking, for the command that shares it too. So only a terminal gets one. */
export function terminalAt(output: Output): WriteStream | undefined {
  if (!isatty(output)) return undefined;
  const stream = output === STDOUT ? process.stdout : process.stderr;
  // A terminal that has hung up must not change our exit status.
  return stream.listenerCount('error') === 0 ? stream.on('error', () => {}) : stream;
}

/** At exit, Node aborts if it cannot restore a terminal that is still open. */
export function closeHungUpTerminalsAtExit(): void {
  const terminals = [0, STDOUT, STDERR].filter(isatty);
  process.on('exit', () => terminals.filter((fd) => !isatty(fd)).forEach((fd) => fs.closeSync(fd)));
}

/** For people. Returns false if nobody reads it any more. */
export function write(output: Output, text: string): boolean {
  return writeVerbatim(output, drawable(text, isatty(output)));
}

function writeVerbatim(output: Output, text: string): boolean {
  const terminal = terminalAt(output);
  if (terminal) {
    terminal.write(text);
    return true;
  }
  for (let rest = Buffer.from(text); rest.length > 0;) {
    try {
      rest = rest.subarray(fs.writeSync(output, rest));
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      // Nor must a reader that has gone, as `head` does.
      if (code === 'EPIPE' || code === 'EOF' || (code !== 'EAGAIN' && output === STDERR)) return false;
      if (code !== 'EAGAIN') throw cannotWrite('standard output', error);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    }
  }
  return true;
}

export function complain(message: string): void {
  write(STDERR, `procscope: ${printable(message)}\n`);
}

export function describeTerminal(output: Output): { width: number; color: boolean } {
  const terminal = terminalAt(output);
  const columns = terminal?.columns ?? Number(process.env.COLUMNS);
  return { width: columns >= 20 ? columns : 100, color: terminal?.hasColors() ?? false };
}

function cannotWrite(file: string, error: unknown): UsageError {
  return new UsageError(`cannot write ${file}: ${describeSystemError(error)}; choose another path`);
}

/** Fails now if `file` could not be written later, and leaves it as it is. */
export function checkWritable(file: string): void {
  if (file === DASH) return;
  try {
    const existing = fs.statSync(file, { throwIfNoEntry: false });
    if (existing?.isDirectory()) throw new Error('it is a directory');
    if (existing) return fs.accessSync(file, fs.constants.W_OK);
    fs.writeFileSync(file, '');
    fs.unlinkSync(fs.realpathSync(file));
  } catch (error) {
    throw cannotWrite(file, error);
  }
}

export function writeFile(file: string, text: string, flag = 'w'): void {
  if (file === DASH) return void writeVerbatim(STDOUT, text);
  try {
    // Command lines are in there. A file that exists keeps its permissions.
    fs.writeFileSync(file, text, { mode: 0o600, flag });
  } catch (error) {
    throw cannotWrite(file, error);
  }
}

/** With an empty line after it, as others may write to the file too. */
export function appendFile(file: string, text: string): void {
  writeFile(file, `${text}\n`, 'a');
}

export function toJson(value: unknown): string {
  return `${pipeable(printableJson(value, 2))}\n`;
}
