// A Windows process has one command line, and not a list of arguments. These are the rules between the two.
import { statSync } from 'node:fs';
import { win32 as path } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ProcscopeError } from '../../model/errors';

/** Splits as the Microsoft C runtime does. */
export function splitCommandLine(line: string): string[] {
  // In the program's name, a backslash escapes nothing.
  const [program = ''] = /^(?:"[^"]*"?|[^ \t"])*/.exec(line) ?? [];
  const argv = [program.replaceAll('"', '')];
  let arg: string | undefined;
  let quoted = false;
  for (const [token] of line.slice(program.length).matchAll(/\\+"?|"+|[ \t]+|[^\\" \t]+/g)) {
    if (!quoted && /^[ \t]/.test(token)) {
      if (arg !== undefined) argv.push(arg);
      arg = undefined;
      continue;
    }
    arg ??= '';
    if (!token.endsWith('"')) {
      arg += token;
    } else if (token.startsWith('\\')) {
      const backslashes = token.length - 1;
      arg += '\\'.repeat(backslashes >> 1) + (backslashes % 2 === 1 ? '"' : '');
      if (backslashes % 2 === 0) quoted = !quoted;
    } else {
      // Within quotes, two make one.
      const inside: number = token.length - (quoted ? 0 : 1);
      arg += '"'.repeat(inside >> 1);
      quoted = inside % 2 === 0;
    }
  }
  return arg === undefined ? argv : [...argv, arg];
}

function enquote(arg: string, quote: string): string {
  // Backslashes are doubled where a quote follows them, the closing one included.
  const escaped = arg.replace(/\\+"?|"/g, (token, at: number) => {
    if (token.endsWith('"')) return '\\'.repeat(2 * (token.length - 1)) + quote;
    return at + token.length === arg.length ? token + token : token;
  });
  return `"${escaped}"`;
}

export function quoteArgument(arg: string): string {
  return /^[^\s"]+$/.test(arg) ? arg : enquote(arg, '\\"');
}

/** cmd.exe reads the line first, so an argument must not be able to end the command or to expand a variable. */
function quoteForBatch(arg: string): string {
  if (/[\r\n]/.test(arg)) throw new ProcscopeError('ERR_INVALID_ARGUMENT', 'a batch file cannot take a line break');
  if (/^[\w\-+./:@\\]+$/.test(arg)) return arg;
  // Nothing escapes a percent sign, but an empty slice of a variable after it keeps it from pairing with another.
  return enquote(arg, '""').replaceAll('%', '%%cd:~,%');
}

function isFile(file: string): boolean {
  try {
    return statSync(file).isFile();
  } catch (error) {
    // Store apps are reached through links that cannot be followed, and can be run.
    return (error as NodeJS.ErrnoException).code === 'EACCES';
  }
}

/** Finds a command as a prompt would. `words`, joined by spaces, are its command line. */
export function toWindowsCommand(
  [file, ...args]: readonly [string, ...string[]],
  { cwd = '.', env = process.env }: { cwd?: string | URL; env?: NodeJS.ProcessEnv },
): { program: string; words: string[] } | undefined {
  // Of PATH and Path, Node gives the command the one that sorts first.
  const [pathKey = 'PATH'] = Object.keys(env)
    .filter((key) => key.toUpperCase() === 'PATH')
    .sort();
  const here = typeof cwd === 'string' ? cwd : fileURLToPath(cwd);
  const onPath = (env[pathKey] ?? process.env.PATH ?? '').split(';').filter(Boolean);
  const skipsHere = process.env.NoDefaultCurrentDirectoryInExePath !== undefined;
  const folders = /[\\/:]/.test(file) ? ['.'] : [...(skipsHere ? [] : ['.']), ...onPath];
  const endings = [...(path.extname(file) ? [''] : []), '.com', '.exe', '.bat', '.cmd'];
  const program = folders
    .flatMap((folder) => endings.map((ending) => path.resolve(here, folder.replaceAll('"', ''), file + ending)))
    .find(isFile);

  if (program === undefined) return undefined;
  if (!/\.(bat|cmd)[. ]*$/i.test(program)) return { program, words: [file, ...args].map(quoteArgument) };
  const script = [program, ...args].map(quoteForBatch).join(' ');
  return {
    program: path.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'cmd.exe'),
    words: ['cmd.exe', '/d', '/e:on', '/v:off', '/s', '/c', `"${script}"`],
  };
}

/** Why CreateProcess failed. */
export function windowsError(number: number): [code: string, reason: string] {
  if (number === 2 || number === 3) return ['ENOENT', ''];
  const reasons: Record<number, string> = { 5: 'access is denied', 740: 'it needs an administrator' };
  return ['', reasons[number] ?? `Windows error ${number}`];
}
