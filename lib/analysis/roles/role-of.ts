// Names what a process is for. Versions, ids, paths and flags stay out, so that two runs line up.
import { INTERPRETERS, scriptOf } from './interpreters';
import { baseName, steadyKernelName, steadyName } from './names';
import { SCRIPT_RUNNERS, subcommandOf } from './subcommands';
import { describedRole, splitTitle } from './titles';

const LONGEST_ROLE = 80;

function toRole([file = '', ...rest]: readonly string[]): string {
  const role = [steadyName(file) || '(no name)', ...rest].filter(Boolean).join(' ');
  return Array.from(role).slice(0, LONGEST_ROLE).join('');
}

function describe(file: string, args: readonly string[]): string[] {
  const program = steadyName(file);
  const interpreter = INTERPRETERS.get(program);
  if (!interpreter) return [file, ...subcommandOf(program, args)];
  const script = scriptOf(interpreter, args);
  if (!script) return [file];
  // It has the same role before it sets its title, and where it sets none.
  const runner = script.words.at(-1)?.replace(/(-cli)?\.c?js$/, '') ?? '';
  return SCRIPT_RUNNERS.has(runner) ? describe(runner, script.args) : [file, ...script.words];
}

function describeCommand(name: string, [first = '', ...args]: readonly string[]): string[] {
  // A login shell is `-bash`.
  return describe(baseName(first).replace(/^-/, '') || steadyKernelName(name), args);
}

export function roleOf(name: string, argv: readonly string[] | null): string {
  if (argv?.length !== 1) return toRole(describeCommand(name, argv ?? []));
  const title = argv.join('').trim();
  return toRole(describedRole(title) ?? describeCommand(name, splitTitle(name, title)));
}

/** Windows ignores case and `.exe`, and so do its roles. */
export function windowsRoleOf(name: string, argv: readonly string[] | null): string {
  const [first = '', ...args] = (argv ?? []).map((arg) => arg.toLowerCase());
  const file = (baseName(first) || name.toLowerCase()).replace(/\.exe$/, '');
  const batch = file === 'cmd' ? /[^\s\\/"]{1,255}\.(cmd|bat)\b/.exec(args.join(' ').slice(0, 1000)) : null;
  return batch ? `cmd ${steadyName(batch[0])}` : toRole(describe(file, args));
}
