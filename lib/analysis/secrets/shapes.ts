// Masks secrets that show by their own shape, or by that of the address or statement around them.
import { QUOTED } from './quoting';

export const MASK = '***';

const TOKENS = new RegExp(
  [
    /\b(?:AKIA|ASIA)[0-9A-Z]{16}\b/,
    /\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hv[sb]\.|npm_(?!config_|package_)|sk-|sk_live_|AIza)[\w-]{16,}/,
    /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^]*/,
    /(?<=\bbearer )[\w.~+/=-]{8,}/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gi',
);

// A user and a password may both hold an `@`. No part reaches past the next `://`, which keeps these linear.
const URL_PASSWORD = /(:\/\/[^\s/:[]*:)(?!\d{1,5}[;?][\w.-]+=)(?:(?!",)[^\s/])+(?=@(?!sha\d+:))/g;
const URL_PASSWORD_WITH_SLASH = /(:\/\/[^\s/:@[]*:)(?!\d{1,5}\b|[$*])(?:(?!:\/\/|",)[^\s@])+(?=@(?!sha\d+:))/g;
/** With an `@` in the user too, only a path after the host tells it from `ssh://git@host:org/repo@v1`. */
const URL_MAIL_PASSWORD =
  /(:\/\/[^\s/:@[]+@[^\s/:@[]+:)(?!\d{1,5}\b|[$*])(?:(?!:\/\/|",)[^\s@])+(?=@[\w.-]{1,255}[:/])/g;
const URL_TOKEN = /(:\/\/)[^\s/:@]{16,}(?=@)/g;
/** A title that is cut short may have lost its `@`. What follows the colon is then no port. */
const URL_CUT = /((?<!docker):\/\/[^\s/:[]*:)(?!\d{1,5}\b|[$*{%<])[^\s/@]+$/;
const ORACLE_PASSWORD = /(\bjdbc:oracle:\w+:\w+\/)[^\s@:]+(?=@)/g;

/** What follows `user:password` in an address with no scheme: a network, or a host with a port or a path. */
const ADDRESS = /@(?:(?:tcp[46]?|unix)?\(|\/|(?!sha\d+:)([a-z\d][\w.-]*|\[[\da-f:]+\])(?::\d{2,5}\b|\/))/gi;
/** A word, or a string of JSON, or what parts two of those. */
const FIELD = /["'][,:]["']|(?:(?!["'][,:]["'])\S)+/g;
const NO_USER = /:\/\/|\b(?:jdbc|npm|mailto|sips?):/;

const SQL_PASSWORD = new RegExp(
  String.raw`(\b(?:identified(?: with \w+)? by|(?:with|login|encrypted|(?:user|role) \S{1,64}) password) +)(?:(?:'[^']*'?)+|${QUOTED})`,
  'gi',
);
const READS_INPUT = /--password-stdin|--with-token|\bsudo -S\b|\bchpasswd\b/;

function maskAddress(field: string): string {
  const start = field.indexOf(':') + 1;
  if (start === 0 || !field.includes('@') || NO_USER.test(field)) return field;
  const slash = field.indexOf('/');
  let at = -1;
  // After a slash, what looks like a host is a folder, as in `/bin:/opt/node@20/bin`.
  for (const { 1: host, index } of field.matchAll(ADDRESS)) if (!host || slash < 0 || index < slash) at = index;
  return at > start ? field.slice(0, start) + MASK + field.slice(at) : field;
}

/** As in `echo … | docker login --password-stdin`. */
function maskPiped(text: string): string {
  const stages = text.split('|');
  const masked = stages.map((stage, i) => {
    if (!READS_INPUT.test(stages[i + 1] ?? '')) return stage;
    const start = Math.max(stage.lastIndexOf('echo '), stage.lastIndexOf('printf '));
    return start < 0 ? stage : `${stage.slice(0, stage.indexOf(' ', start))} ${MASK} `;
  });
  return masked.join('|');
}

export function maskShapes(text: string, mayBeCut: boolean): string {
  const keepStart = `$1${MASK}`;
  if (text.includes('@')) {
    for (const pattern of [URL_PASSWORD, URL_PASSWORD_WITH_SLASH, URL_MAIL_PASSWORD, ORACLE_PASSWORD]) {
      text = text.replace(pattern, keepStart);
    }
    text = text.replace(URL_TOKEN, keepStart);
    if (text.search(ADDRESS) >= 0) text = text.replace(FIELD, maskAddress);
  }
  if (mayBeCut) text = text.replace(URL_CUT, keepStart);
  if (text.includes(' ')) {
    text = text.replace(SQL_PASSWORD, keepStart);
    if (READS_INPUT.test(text)) text = maskPiped(text);
  }
  return text.length < 15 ? text : text.replace(TOKENS, MASK);
}
