// Finds the arguments that say what a program is doing, among those that are data.
import { isLongHex, steadyName } from './names';

const words = (text: string): ReadonlySet<string> => new Set(text.split(/\s+/));

/** Programs whose first word is data or the user's verb, and does not say what the process is for. */
const WITHOUT_SUBCOMMANDS = words(`
  [ ar as awk basename cat cc chmod chown clang clang++ cmp cp curl cut date dd diff dig dirname du echo egrep env expr false
  find flock g++ gcc grep gzip head id jq kill ld less ln ls make man mkdir mv mysql nice ninja nohup pgrep ping
  pkill printf ps psql
  readlink realpath rg rm rmdir rsync scp sed seq sleep sort ssh stat su sudo tail tar tee terraform test time timeout
  tofu touch tr true uniq vi vim wc wget which xargs yes`);

/** Programs that run a project's scripts by name. After another program's `run` can come anything, even a secret. */
export const SCRIPT_RUNNERS = words('bun npm npx pnpm yarn');
const RUN_VERBS = words('run run-script exec');
const FLAGS_WITHOUT_VALUE = words('-r -s -y --if-present --no-install --offline --recursive --silent --yes');
const SCRIPT_NAME = /^[a-z][\w:-]{0,39}$/;

export const isWord = (text: string): boolean => /^[a-z][a-z_-]{0,31}$/.test(text) && !isLongHex(text);
export const isAssignment = (arg: string): boolean => /^--?[\w-]+=/.test(arg);

export function leadingWords(args: readonly string[], most: number): string[] {
  const leading = args.slice(0, most);
  const end = leading.findIndex((arg) => !isWord(arg));
  return end < 0 ? leading : leading.slice(0, end);
}

function namedScript(operands: readonly string[]): string[] {
  const [first = '', second = ''] = operands.filter((arg) => !FLAGS_WITHOUT_VALUE.has(arg));
  if (!SCRIPT_NAME.test(first)) return [];
  if (!RUN_VERBS.has(first)) return [steadyName(first)];
  const verb = first.replace('-script', '');
  return SCRIPT_NAME.test(second) ? [verb, steadyName(second)] : [verb];
}

/** A program that starts itself as its own helpers says which in the first flag: `--type=utility --utility-sub-type=audio`. */
function helperType([first = '', ...rest]: readonly string[]): string[] {
  const type = first.startsWith('--type=') ? first.slice('--type='.length) : '';
  if (!isWord(type)) return [];
  const flag = `--${type}-sub-type=`;
  const [subtype = ''] =
    rest
      .find((arg) => arg.startsWith(flag))
      ?.slice(flag.length)
      .split('.', 1) ?? [];
  return leadingWords([type, subtype], 2);
}

export function subcommandOf(program: string, args: readonly string[]): string[] {
  const operands = args.filter((arg) => !isAssignment(arg));
  // One program that serves as many plugins names each with several words.
  if (operands[0]?.endsWith('-plugin')) return leadingWords(operands, 3);
  if (WITHOUT_SUBCOMMANDS.has(program)) return [];
  if (SCRIPT_RUNNERS.has(program)) return namedScript(operands);
  const subcommand = leadingWords(operands, 1);
  return subcommand.length > 0 ? subcommand : helperType(args);
}
