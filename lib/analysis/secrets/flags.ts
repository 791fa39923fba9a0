// Finds secrets after flags that mean something else to other programs, such as `-p`.
import { judgeOf } from './names';

interface Rule {
  programs: RegExp;
  /** The subcommand from which on the rule holds. */
  verb?: RegExp;
  /** Matches up to the value. If that is the whole word, the value is the next one. */
  flag: RegExp;
  /** The start of the value, which stays. If it does not match, the value is no secret. */
  kept?: RegExp;
}

/** A container is often named after its program, so `-p` may still be a port mapping. */
const ANY_VALUE = /^(?!--|-[a-zA-Z]$|([\d.]+:)?\d+:\d+(\/\w+)?$)/;
/** A long user with no password is a token. */
const USER = /^(?=[^:]{16,}:$)|^[^:]*:(?!\/\/)/;

// Where flags can be clustered, only those that take no value may come first.
const RULES: readonly Rule[] = [
  // A lone `-p` asks for the password, and the next word is the database.
  { programs: /(mysql|mariadb)[\w-]{0,20}(\.\d+|\.sh|\.p[ly])?/, flag: /^-[ABCfNnstv]*p(?=.)/ },
  { programs: /mongo(sh|dump|restore|export|import|stat|top|files)?|cqlsh/, flag: /^-v*p=?/ },
  { programs: /sshpass/, flag: /^-v*p/ },
  { programs: /([a-z]{1,20}-)?login/, flag: /^-p(?!ath\b)=?/ },
  { programs: /(redis|valkey|keydb)-(cli|benchmark)/, flag: /^(-a|auth|AUTH)$/ },
  { programs: /ldap(search|add|modify|delete|modrdn|compare|whoami|passwd)/, flag: /^-[xvcnLZ]*w/ },
  { programs: /ldappasswd|slappasswd/, flag: /^-x?[as]$/ },
  { programs: /sqlcmd|bcp|ipmitool|mosquitto_[ps]ub|zip|unzip/, flag: /^-[qrjo]*P/ },
  { programs: /7z[az]?|rar|unrar/, flag: /^-h?p(?=.)/ },
  { programs: /openssl/, flag: /^-[kK]$/ },
  { programs: /ssh-keygen/, flag: /^-q?[NP]/ },
  { programs: /gh/, verb: /^secret$/, flag: /^(-b|--body)(=|$)/ },
  { programs: /az/, verb: /^secret$/, flag: /^--value(=|$)/ },
  { programs: /curl/, flag: /^(-[#0-6afgGiIjJklLnNOpqRsSvZ]*[uUE]|--(proxy-)?(user|cert)(=|$))/, kept: USER },
  { programs: /curl/, flag: /^-[#0-6afgGiIjJklLnNOpqRsSvZ]*b/, kept: /^[^=]*=/ },
  { programs: /http|https|xh/, flag: /^-a/, kept: USER },
  { programs: /smbclient|rpcclient/, flag: /^(-U|--user(=|$))/, kept: /^[^%]*%/ },
  { programs: /sqlplus|expdp|impdp|rman/, flag: /^(?=[\w=]+\/)/, kept: /^[\w=]+\// },
];
/** For any other program. Numbers are ids of a user and a group. */
const ANY_PROGRAM: Rule = {
  programs: /./,
  flag: /^(-u|--(proxy-)?user(=|$)|--((src|dest)-)?creds(=|$))/,
  kept: /^[^:]+:(?!\d+$|\/|\$\(id\b)/,
};

const exactly = (source: string): RegExp => new RegExp(`^(?:${source})(?:\\.exe)?$`, 'i');
const NAMED = RULES.map((rule) => ({ rule, name: exactly(rule.programs.source) }));
const PROGRAMS = RULES.map(({ programs }) => programs.source).join('|');
/** A program may be anywhere in a line, as after `sudo`. Its folders of data and headers have its name too. */
const PROGRAM = new RegExp(
  String.raw`^(?:(?!-).*[/\\](?<!/(?:lib|include|etc|log|share|data|run)/))?(${PROGRAMS})(?:\.exe)?$`,
  'i',
);
/** These have a harmless `-p`, and end the rules of what came before, as in `docker exec mongo mkdir -p x`. */
const PLAIN_PROGRAM = /^(mkdir|cp|ps|ssh|scp)$/;

/** A compiler's output may be named like any program. */
const COMPILER_FLAG = /^-(pthread|pipe|pedantic)$/;
/** A command can start within a word, as in `--rsh=sshpass`, `<(mysql` or `system("curl`. */
const BEFORE_PROGRAM = /[=("'`&]/;

/** Text without a match needs no reading. */
export const FLAG_HINT = new RegExp(String.raw`\b(?:${PROGRAMS}|set)\b|-u|-creds`, 'i');

/** Reads the words of one command, in order. */
export class FlagReader {
  #rules: Rule[] = [];
  #awaitingVerb: Rule[] = [];
  #awaitingValue: RegExp | undefined;
  #before = '';
  #inSshpass = false;

  get knowsProgram(): boolean {
    return this.#rules.length + this.#awaitingVerb.length > 0;
  }

  /** Returns where in the word a secret starts, or -1. */
  read(word: string): number {
    const [kept, before] = [this.#awaitingValue, this.#before];
    this.#awaitingValue = undefined;
    this.#before = word;
    const start = kept?.exec(word)?.[0].length ?? (COMPILER_FLAG.test(word) ? -1 : this.#readFlag(word));
    if (start >= 0) return start < word.length ? start : -1;
    if (word.startsWith('-') && !word.includes('=')) return -1;
    // As in `npm config set _authToken …`.
    if (/^set$/i.test(before) && !word.includes('=') && judgeOf(word)) this.#awaitingValue = ANY_VALUE;
    this.#readOperand(word, before);
    return -1;
  }

  #readFlag(word: string): number {
    for (let i = 0; i <= this.#rules.length; i++) {
      const { flag, kept = ANY_VALUE } = this.#rules[i] ?? ANY_PROGRAM;
      const length = flag.exec(word)?.[0].length;
      if (length === undefined) continue;
      if (length === word.length) {
        this.#awaitingValue ??= kept;
        continue;
      }
      const rest = kept.exec(word.slice(length));
      if (rest) return length + rest[0].length;
    }
    return -1;
  }

  #readOperand(word: string, before: string): void {
    // What follows the flags of sshpass is another command.
    if ((this.#inSshpass && !/^-[fdP]$/.test(before)) || (PLAIN_PROGRAM.test(word) && !before.startsWith('-'))) {
      this.#rules = [];
      this.#inSshpass = false;
    }
    for (const rule of this.#awaitingVerb) {
      if (rule.verb?.test(word) && !this.#rules.includes(rule)) this.#rules.push(rule);
    }
    const program = PROGRAM.exec(word.split(BEFORE_PROGRAM).at(-1) ?? '')?.[1];
    // A host is often named after what it runs.
    if (program === undefined || before === 'ssh') return;
    this.#inSshpass ||= program === 'sshpass';
    for (const { rule, name } of NAMED) {
      const list = rule.verb ? this.#awaitingVerb : this.#rules;
      if (!list.includes(rule) && name.test(program)) list.push(rule);
    }
  }
}
