// Finds what an interpreter runs.
import { MASK } from '../secrets/mask';
import { baseName, steadyName } from './names';

export interface Interpreter {
  /** Flags after which comes code, and no script. */
  inline: RegExp;
  /** Flags whose value is the next argument. */
  valued: RegExp;
  /** Finds the module in code that only starts one. */
  entry?: RegExp;
}

const SHELL: Interpreter = { inline: /^-(?=[a-z]*[cs])[a-z]+$/, valued: /^([-+][a-z]*o|[-+]O|--rcfile|--init-file)$/ };
const NODE: Interpreter = {
  inline: /^(-e|-p|-pe|--eval|--print)(=|$)/,
  valued: /^(-r|-C|--require|--import|--(experimental-)?loader|--conditions|--env-file|--title)$/,
};
const PYTHON: Interpreter = {
  inline: /^-[A-Za-z]*c$/,
  valued: /^-[WX]$/,
  entry: /(?:^|; ?)from ([\w.]+) import (\w*main); ?\2\(/,
};
const PERL_LIKE: Interpreter = { inline: /^-[a-z]*[eE]$/, valued: /^-[Ir]$/ };
const POWERSHELL: Interpreter = {
  inline: /^-(c|command|e|ec|enc|encodedcommand)$/i,
  valued: /^-(ep|ex\w*|w\w*|inputformat|outputformat|version)$/i,
};

export const INTERPRETERS = new Map<string, Interpreter>([
  ...['sh', 'bash', 'dash', 'ash', 'zsh', 'ksh', 'fish'].map((name) => [name, SHELL] as const),
  ...['node', 'nodejs'].map((name) => [name, NODE] as const),
  ...['python', 'python2', 'python3'].map((name) => [name, PYTHON] as const),
  ...['perl', 'ruby'].map((name) => [name, PERL_LIKE] as const),
  ...['powershell', 'pwsh'].map((name) => [name, POWERSHELL] as const),
  ['php', { inline: /^-[rS]$/, valued: /^-[cd]$/ }],
  ['java', { inline: /^-version$/, valued: /^(-cp|-classpath|-p|--class-path|--module-path|--add-[a-z]+)$/ }],
]);

const LONGEST_ENTRY = 200;

/** Many packages have an `index.js` or a `worker.js`. A command, which has no extension, speaks for itself. */
function packageOf(path: string): string | undefined {
  const parts = path.split(/[/\\]/);
  const at = parts.lastIndexOf('node_modules');
  const [first = '', second] = at < 0 ? [] : parts.slice(at + 1, -1);
  const name = first.startsWith('@') ? second : first;
  const [stem, extension] = baseName(path).split('.');
  return name && extension && name !== stem && !name.startsWith('.') ? steadyName(name) : undefined;
}

export interface Script {
  /** Its name, after that of its package if it needs one. */
  words: string[];
  args: readonly string[];
}

export function scriptOf({ inline, valued, entry }: Interpreter, args: readonly string[]): Script | undefined {
  for (let i = 0; i < args.length; i++) {
    const arg = args[i] ?? '';
    if (inline.test(arg)) {
      const module = entry?.exec(args[i + 1]?.slice(0, LONGEST_ENTRY) ?? '')?.[1];
      return module ? { words: [steadyName(module)], args: [] } : undefined;
    }
    if (valued.test(arg)) i++;
    else if (!/^[-+@]|^\d+$/.test(arg) && !arg.includes(MASK))
      return { words: [packageOf(arg) ?? [], steadyName(baseName(arg))].flat(), args: args.slice(i + 1) };
  }
  return undefined;
}
