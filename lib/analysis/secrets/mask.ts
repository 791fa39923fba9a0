// Masks what looks like a secret in a command line. It goes by names and well-known shapes, so it cannot find them all.
// The text is untrusted and every exec brings some, so each step must take linear time.
import { maskAssignments } from './assignments';
import { FLAG_HINT, FlagReader } from './flags';
import { judgeAfter } from './names';
import { endOfValue, trackQuotes } from './quoting';
import { MASK, maskShapes } from './shapes';

export { MASK };

/** A word of a script or an item of a list, whatever quotes it is in, or else the end of a command. */
const TOKEN = /([;|]|&&|&(?!\S)|(?<!\\\r?)\n)|(?:[^\s;|&\\,]|\\[^\r\n]|(?<!["']),|&(?!&))+/g;
const OPENING = /^(?:\w+=(?=["'`]|\$\())?(?:\\?["'`]|\$?\(|[[{])+/;
const CLOSING = /(?:\\?["'`]|[)\]}]){1,4}$/;

/** Reads a script or a title as the commands that it holds. */
function maskScriptFlags(text: string): string {
  let masked = '';
  let copied = 0;
  let reader = new FlagReader();
  const quotes: string[] = [];
  let programDepth = 0;
  TOKEN.lastIndex = 0;
  for (let match; (match = TOKEN.exec(text));) {
    const { 0: token, 1: endsCommand, index } = match;
    if (endsCommand) {
      // Within one of the program's own arguments, as in `mysql -e 'a; b'`, it ends nothing.
      if (reader.knowsProgram && quotes.length <= programDepth) reader = new FlagReader();
      continue;
    }
    const opening = OPENING.exec(token)?.[0].length ?? 0;
    const word = opening > 0 ? token.slice(opening).replace(CLOSING, '') : token;
    const knewProgram = reader.knowsProgram;
    const offset = reader.read(word);
    if (offset >= 0) {
      const start = offset === 0 ? index : index + opening + offset;
      const end = endOfValue(text, start, trackQuotes([], text.slice(index, start)).at(-1));
      if (end > start) {
        masked += text.slice(copied, start) + MASK;
        copied = TOKEN.lastIndex = end;
      }
    }
    trackQuotes(quotes, text.slice(index, TOKEN.lastIndex));
    if (!knewProgram) programDepth = quotes.length;
  }
  return masked + text.slice(copied);
}

export function maskArguments(argv: readonly string[]): string[] {
  const reader = new FlagReader();
  return argv.map((arg, i) => {
    const before = argv[i - 1] ?? '';
    const start = reader.read(arg);
    if (/^--?[\w.-]+$/.test(before) && !/^--|^-[a-z]$/i.test(arg) && judgeAfter(before)?.(arg)) return MASK;
    if (start >= 0) return maskShapes(arg.slice(0, start), false) + MASK;
    if (!/[\s=:,<]/.test(arg)) return maskShapes(arg, false);
    const isScript = i === 0 || /^(-[a-z]*c|\/c|-command)$/i.test(before);
    const text = /[\s,]/.test(arg) && FLAG_HINT.test(arg) ? maskScriptFlags(arg) : arg;
    return maskAssignments(maskShapes(text, argv.length === 1), isScript);
  });
}
