// Masks the values of telling names within one argument: variables, flags, headers, queries, JSON and XML.
import { HINT, judgeAfter, judgeOf } from './names';
import { endOf, endOfValue, GAP, QUOTED } from './quoting';
import { MASK } from './shapes';

const SEPARATORS = [
  // The name is itself a value, as in {"name":"TOKEN","value":"…"}.
  /\\?["']?, ?\\?["']?(?:Parameter)?[Vv]alue\\?["']? ?[=:] ?/.source,
  /\\?["']\]?\s*(?:=>|[=:])\s*|\]?[ \t]*(?:=>|=|:(?!:))[ \t]*/.source,
  // Between the items of a list of arguments.
  /\\?["'],\s*(?=\\?["'])/.source,
  String.raw`(?:\\?["'])?${GAP}`,
];
const ASSIGNED = new RegExp(String.raw`(?<![\w.-])([\w.-]+)(${SEPARATORS.join('|')})`, 'g');
const XML_VALUE = /<([A-Za-z_][\w.-]{0,80})>[^<]+/g;
const JSON_VALUE = new RegExp(String.raw`${QUOTED}|\[(?:${QUOTED}|[^\]])*\]?|[^\s,}]+`, 'y');
const SCHEME = /(?:bearer|basic|token|negotiate|apikey) /iy;
/** In a connection string, a value may hold spaces, and in braces a semicolon too. */
const CONNECTION_VALUE = /\{(?:[^}]|\}\})*\}?|[^;"'\n]*/y;
const FLAG = /\\?["']?(?:--|-[a-zA-Z](?![^\s"']))/y;
const VALUE_FIELD = /,\s*\\?["']?values?\b/iy;
const LONGEST_HARMLESS = 200;

function endOfAssigned(text: string, index: number, name: string, separator: string): number {
  const start = index + name.length + separator.length;
  if (/["']\]?\s*[=:,]/.test(separator)) return endOf(JSON_VALUE, text, start);
  const before = text.slice(Math.max(0, index - 2), index);
  const open = /["']/.test(separator) ? '' : /\\"$|["']$/.exec(before)?.[0];
  const inConnection = /; ?$/.test(before) && /^(password|pwd)=$/i.test(name + separator);
  const end = endOfValue(text, endOf(SCHEME, text, start), open);
  return inConnection ? Math.max(end, endOf(CONNECTION_VALUE, text, start)) : end;
}

/** In a script, a value ends at a space. In an argument that starts with the secret's name, it is all the rest. */
export function maskAssignments(argument: string, isScript: boolean): string {
  if (!HINT.test(argument)) return argument;
  // A bare <Key> names an object or a tag.
  const text = argument.replace(XML_VALUE, (whole, name: string) =>
    !/^key$/i.test(name) && judgeOf(name)?.(whole.slice(name.length + 2)) ? `<${name}>${MASK}` : whole,
  );
  let masked = '';
  let copied = 0;
  ASSIGNED.lastIndex = 0;
  for (let match; (match = ASSIGNED.exec(text));) {
    const { 1: name = '', 2: separator = '', index } = match;
    const start = ASSIGNED.lastIndex;
    const bySpace = !/[=:]/.test(separator);
    if (bySpace && (!name.startsWith('-') || endOf(FLAG, text, start) > start)) continue;
    const isSecret = bySpace ? judgeAfter(name) : judgeOf(name);
    // Messages say `key: …` of any lookup.
    const isBareKey = /^key$/i.test(name);
    if (!isSecret || (isBareKey && separator.startsWith(':'))) continue;

    const takesRest = !isScript && !bySpace && index < 100 && /^(-[\w-]+=)?$/.test(text.slice(0, index));
    const end = takesRest ? text.length : endOfAssigned(text, index, name, separator);
    if (end === start) continue;
    // A value that stays is searched in its turn, so only a short one may stay.
    if (end - start <= LONGEST_HARMLESS) {
      const isTag = isBareKey && endOf(VALUE_FIELD, text, end) > end;
      if (isTag || !isSecret(text.slice(start, end).replace(/^\\?["']|\\?["']$/g, ''))) continue;
    }
    masked += text.slice(copied, start) + MASK;
    copied = ASSIGNED.lastIndex = end;
  }
  return masked + text.slice(copied);
}
