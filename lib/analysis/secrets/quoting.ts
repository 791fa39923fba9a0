// Finds where a value ends in text that a shell will read. Scripts nest and may be cut short, so nothing is parsed.

/** Spaces between words, with line continuations. */
export const GAP = /(?:[ \t]|\\\r?\n)+/.source;
export const QUOTED = /\\"[^]*?(?:\\"|$)|"(?:[^"\\]|\\[^])*"?|'[^']*'?/.source;

const PIECE = String.raw`(?:${QUOTED}|\\\r?[^]|[^\s"'\\])`;
/** The quote that ends an outer string, the next item of a list, or the next command. */
const STOP = /(?<!["'])\\?["'](?:\s|$)|(?<=["'])(?:, ?\\?["']|[\]}])|;(?:\s|$)/.source;
const WORD = new RegExp(`${PIECE}(?:(?!${STOP})${PIECE})*`, 'y');
const INSIDE: Record<string, RegExp> = { "'": /[^']*/y, '"': /(?:[^"\\]|\\[^])*/y, '\\"': /[^]*?(?=\\"|$)/y };

/** Where a sticky pattern ends, or `start` if it does not match there. */
export function endOf(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : start;
}

/** `open` is a quote that the same word opened before the value, as in `'name=a b'`. */
export function endOfValue(text: string, start: number, open = ''): number {
  const inside = INSIDE[open];
  if (!inside) return endOf(WORD, text, start);
  const end = endOf(inside, text, start);
  const after = end + open.length;
  return /[^\s,;|&)\]}]/.test(text[after] ?? '') ? endOf(WORD, text, after) : end;
}

/** Updates the quotes that are open, the innermost last. */
export function trackQuotes(open: string[], text: string): string[] {
  for (const quote of text.match(/\\[^]|["']/g) ?? []) {
    const depth = open.indexOf(quote);
    if (depth >= 0) open.length = depth;
    else if (quote in INSIDE) open.push(quote);
  }
  return open;
}
