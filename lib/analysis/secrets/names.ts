// Tells from the name of a flag, variable, header or field whether its value is a secret.

/** Every telling name holds one of these, and most text holds none. */
export const HINT = /pass|pw|auth|sig|cookie|bearer|encrypt|secret|token|key|cred|_pat\b/i;

const CERTAIN = /(password|passwd|passphrase|passcode|secret|token|apikey|credentials?)\d*$/;
/** These may as well be a count or a folder. */
const SEVERAL = /^(passwords|secrets|tokens|apikeys|creds)$/;
/** A compiler's macros and libraries. */
const TAKES_NO_WORD = /^-[DU][A-Z\d_]+$|^-lsecret/;
const LIKELY =
  /^(pw|sig|signature|cookie|bearer|encrypt)$|^(master)?auth$|(pass|pwd|authorization|(root|bind|admin|db)pw)$/;
const OTHER_PASS = /^(by|com|sur|over|(ssh)?ask|get|multi|one|two|sub|render|low|high|band|r)pass$/;
const SECRET_KEY = /(api|access|account|app|auth|client|encryption|license|master|private|secret|signing|ssh) ?keys?\b/;
const OTHER_KEY = /\b(cache|foreign|partition|pub|public|sort) key$|\bkey ids?$/;
/** A name that ends in one of these says where a secret is, or how to use it. */
const ABOUT_A_SECRET =
  /^(file|path|dir|stdin|env|name|type|method|mode|url|length|ttl|helper|size|bits|count|format|algorithms?|checking|store|authentication)$/;
/** These tell one secret from another, as in `DB_PASS_PROD`. */
const QUALIFIER = /^(v?\d+|prod|production|stage|staging|dev|test|qa|live|old|new|b64|base64|hex|value)$/;

const SETTING = /^(\d\d?|true|false|yes|no|on|off|none)$/i;
const SORT_FIELD = /^\d\d?(\.\d\d?)?[bdfghiMnRrV]{0,3}(,\d\d?(\.\d\d?)?[bdfghiMnRrV]{0,3})?$/;
/** A key in base64 can start with a slash too, but has capitals. */
const PATH = /^(\.\.?\/|~\/|[A-Z]:\\)|^\/[a-z\d_./-]*$|^[\w./-]+\.(pem|key|crt|der|pub|json|txt|csv|gz|zip|tfstate)$/;
const TAG = /^value$|,Values?=/;

/** Whether a value is a secret under some name. */
export type Judge = (value: string) => boolean;

const always: Judge = () => true;
const unlessSetting: Judge = (value) => !SETTING.test(value);
const unlessPath: Judge = (value) => !SETTING.test(value) && !PATH.test(value);
const unlessCount: Judge = (value) => unlessPath(value) && !/^\d+$/.test(value);
const unlessLookup: Judge = (value) => unlessPath(value) && !SORT_FIELD.test(value) && !TAG.test(value);

/** Undefined if no value of that name is a secret. */
export function judgeOf(name: string): Judge | undefined {
  if (!HINT.test(name)) return undefined;
  const words: string[] =
    name
      .replace(/^-D|([a-z])(?=[A-Z])/g, '$1 ')
      .toLowerCase()
      .match(/[a-z\d]+/g) ?? [];
  if (ABOUT_A_SECRET.test(words.at(-1) ?? '') || /^(no|ask|show)$/.test(words[0] ?? '')) return undefined;
  if (words.some((word) => CERTAIN.test(word))) return always;

  while (QUALIFIER.test(words.at(-1) ?? '')) words.pop();
  const last = (words.at(-1) ?? '').replace(/(?<=\D)\d+$/, '');
  const phrase = words.join(' ');
  if (name === 'PWD' || name === 'OLDPWD') return unlessPath;
  if (LIKELY.test(last)) return OTHER_PASS.test(last) ? undefined : unlessSetting;
  if (SEVERAL.test(last) || name.endsWith('_PAT')) return unlessCount;
  if (OTHER_KEY.test(phrase)) return undefined;
  if (SECRET_KEY.test(phrase)) return unlessPath;
  if (last === 'key') return unlessLookup;
  // A variable may end in any word, such as a customer's name.
  return /^[A-Z\d_]+$/.test(name) && /\b(key|pass|pwd)\b/.test(phrase) ? unlessLookup : undefined;
}

/** For the word that follows `flag`. */
export function judgeAfter(flag: string): Judge | undefined {
  return TAKES_NO_WORD.test(flag) ? undefined : judgeOf(flag);
}
