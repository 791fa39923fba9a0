// Names what a process is for. Versions, ids, paths and flags stay out, so that two runs line up.
import { MASK } from './secrets';

const words = (text: string): ReadonlySet<string> => new Set(text.split(/\s+/));

interface Interpreter {
  /** Flags after which comes code, and no script. */
  inline: RegExp;
  /** Flags whose value is the next argument. */
  valued: RegExp;
}

const SHELL: Interpreter = { inline: /^-[a-z]*[cs][a-z]*$/, valued: /^([-+][a-z]*o|[-+]O|--rcfile|--init-file)$/ };
const NODE: Interpreter = {
  inline: /^(-e|-p|-pe|--eval|--print)(=|$)/,
  valued: /^(-r|-C|--require|--import|--(experimental-)?loader|--conditions|--env-file|--title)$/,
};
const PYTHON: Interpreter = { inline: /^-[A-Za-z]*c$/, valued: /^-[WX]$/ };
const PERL_LIKE: Interpreter = { inline: /^-[a-z]*[eE]$/, valued: /^-[Ir]$/ };
const POWERSHELL: Interpreter = {
  inline: /^-(c|command|e|ec|enc|encodedcommand)$/i,
  valued: /^-(ep|ex\w*|w\w*|inputformat|outputformat|version)$/i,
};

const INTERPRETERS = new Map<string, Interpreter>([
  ...['sh', 'bash', 'dash', 'ash', 'zsh', 'ksh', 'fish'].map((name) => [name, SHELL] as const),
  ...['node', 'nodejs'].map((name) => [name, NODE] as const),
  ...['python', 'python2', 'python3'].map((name) => [name, PYTHON] as const),
  ...['perl', 'ruby'].map((name) => [name, PERL_LIKE] as const),
  ...['powershell', 'pwsh'].map((name) => [name, POWERSHELL] as const),
  ['php', { inline: /^-[rS]$/, valued: /^-[cd]$/ }],
  ['java', { inline: /^-version$/, valued: /^(-cp|-classpath|-p|--class-path|--module-path|--add-[a-z]+)$/ }],
]);

/** Programs whose first word is data or the user's verb, and does not say what the process is for. */
const WITHOUT_SUBCOMMANDS = words(`
  [ ar as awk basename cat cc chmod chown clang clang++ cmp cp curl cut date dd diff dig dirname du echo egrep env expr false
  find flock g++ gcc grep gzip head id jq kill ld less ln ls make man mkdir mv mysql nice ninja nohup pgrep ping
  pkill printf ps psql
  readlink realpath rg rm rmdir rsync scp sed seq sleep sort ssh stat su sudo tail tar tee terraform test time timeout
  tofu touch tr true uniq vi vim wc wget which xargs yes`);

const WORD = /^[a-z][a-z_-]{0,31}$/;
const LONGEST_ROLE = 80;

function baseName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
}

function withoutVersion(name: string): string {
  const plain = name
    .replace(/[-_.][0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/gi, '')
    .replace(/[-_.](?=[a-f]*\d)[0-9a-f]{7,}(?=$|[-_.])/gi, '')
    .replace(/(?<!x86)[-_.]v?\d+(\.\d+)*(-(alpha|beta|rc|dev|snapshot)\d*)?(_x\d+)?(?=$|[-_.])/gi, '')
    .replace(/^(php|ruby|perl)\d+$/, '$1');
  return plain || name;
}

function scriptOf(interpreter: Interpreter, args: readonly string[]): string | undefined {
  for (let i = 0; i < args.length; i++) {
    const arg = args[i] ?? '';
    if (interpreter.inline.test(arg)) return undefined;
    if (interpreter.valued.test(arg)) i++;
    else if (!/^[-+@]|^\d+$/.test(arg) && !arg.includes(MASK)) return withoutVersion(baseName(arg).slice(0, 255));
  }
  return undefined;
}

function subcommandOf(program: string, args: readonly string[]): string[] {
  const operands = args.filter((arg) => !/^--?[\w-]+=/.test(arg));
  // One program that serves as many plugins names each with several words.
  const isPlugin = operands[0]?.endsWith('-plugin') === true;
  if (!isPlugin && WITHOUT_SUBCOMMANDS.has(program)) return [];
  const leading = operands.slice(0, isPlugin ? 3 : 1);
  const end = leading.findIndex((arg) => !WORD.test(arg));
  return end < 0 ? leading : leading.slice(0, end);
}

/** A program that sets its title, such as `nginx: worker process`, leaves its whole command line in one argument. */
function splitTitle(name: string, argv: readonly string[]): readonly string[] {
  const [first = ''] = argv;
  const isPathWithSpaces = /[/\\]/.test(first) && baseName(first).startsWith(name);
  return argv.length === 1 && !isPathWithSpaces ? first.trim().split(/ +/) : argv;
}

function describe(file: string, args: readonly string[]): string {
  const program = withoutVersion(file.slice(0, 255)) || '(no name)';
  const interpreter = INTERPRETERS.get(program);
  const rest = interpreter ? [scriptOf(interpreter, args)] : subcommandOf(program, args);
  return Array.from([program, ...rest].filter(Boolean).join(' '))
    .slice(0, LONGEST_ROLE)
    .join('');
}

export function roleOf(name: string, argv: readonly string[] | null): string {
  const [first = '', ...args] = argv ? splitTitle(name, argv) : [];
  // A login shell is `-bash`.
  return describe(baseName(first).replace(/^-/, '') || name, args);
}

/** Windows ignores case and `.exe`, and so do its roles. */
export function windowsRoleOf(name: string, argv: readonly string[] | null): string {
  const [first = '', ...args] = (argv ?? []).map((arg) => arg.toLowerCase());
  const file = (baseName(first) || name.toLowerCase()).replace(/\.exe$/, '');
  const batch = file === 'cmd' ? /[^\s\\/"]{1,255}\.(cmd|bat)\b/.exec(args.join(' ').slice(0, 1000)) : null;
  return batch ? `cmd ${withoutVersion(batch[0])}` : describe(file, args);
}
