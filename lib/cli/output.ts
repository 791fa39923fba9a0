// Where the command's words go.
import fs from 'node:fs';
import { getSystemErrorMap } from 'node:util';
import { printable } from '../report/format';

/** A mistake that one line explains. */
export class UsageError extends Error {}

export const STDOUT = '-';

export function write(stream: NodeJS.WriteStream, text: string): void {
  // A reader that has gone, as `head` does, must not change our exit status.
  if (stream.listenerCount('error') === 0) stream.on('error', () => {});
  stream.write(text);
}

export function complain(message: string): void {
  write(process.stderr, `procscope: ${printable(message)}\n`);
}

export function describeTerminal(stream: NodeJS.WriteStream): { width: number; color: boolean } {
  const columns = stream.isTTY ? stream.columns : Number(process.env.COLUMNS);
  return { width: columns >= 20 ? columns : 100, color: stream.isTTY === true && stream.hasColors() };
}

function cannotWrite(file: string, error: unknown): UsageError {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return new UsageError(`cannot write ${file}: ${getSystemErrorMap().get(errno)?.[1] ?? message}; choose another path`);
}

/** Fails now if `file` could not be written later, and leaves it as it is. */
export function checkWritable(file: string): void {
  if (file === STDOUT) return;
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

export function writeFile(file: string, text: string): void {
  if (file === STDOUT) return write(process.stdout, text);
  try {
    // Command lines are in there.
    fs.writeFileSync(file, text, { mode: 0o600 });
  } catch (error) {
    throw cannotWrite(file, error);
  }
}
