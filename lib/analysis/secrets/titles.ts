// Linux keeps the first 15 bytes of a title as the name of the process, and new threads and children inherit it.
import { MASK, maskArguments } from './mask';

const NAME_BYTES = 15;
const MOST_NAMES = 1024;
/** The worst that the cut can have taken away: the rest of a token, or of an address with a password. */
const WORST_ENDING = `${'A'.repeat(16)}@tcp(host)/`;

/** Keeps what a role would: the program and a subcommand. */
function withoutArguments(title: string): string {
  const [kept = ''] = /^\S*(?: [a-z][a-z_-]*(?!\S))?/.exec(title) ?? [];
  return kept === title.trimEnd() ? title : `${kept} ${MASK}`;
}

/** The start of a title, up to the first mask in `shown`. */
function upToMask(start: string, shown: string): string {
  let same = 0;
  while (shown[same] === start[same] && !shown.startsWith(MASK, same)) same++;
  return start.slice(0, same) + MASK;
}

/** Masks the names of the processes and threads of one capture. */
export class NameMasker {
  /** The cut can take away what tells a secret, so what a whole title has shown is kept for those who inherit. */
  readonly #known = new Map<string, string>();
  readonly #keepsArguments: boolean;

  constructor(keepsArguments: boolean) {
    this.#keepsArguments = keepsArguments;
  }

  /** `title` is the first argument, before and after masking. */
  ofProcess(name: string, title: string, masked: string): string {
    // The cut may have split a character.
    const start = name.replace(/\uFFFD$/, '');
    if (!title.startsWith(start)) return this.alone(name);
    const shown = this.#keepsArguments ? masked : withoutArguments(masked);
    const result = shown.startsWith(start) ? name : upToMask(start, shown);
    if (result !== name || name.includes(' ')) {
      if (this.#known.size === MOST_NAMES) this.#known.delete(this.#known.keys().next().value as string);
      this.#known.set(name, result);
    }
    return result;
  }

  /** For a thread, and for a process that has no command line, as after its exit. */
  alone(name: string): string {
    const known = this.#known.get(name);
    if (known !== undefined || !/[ =:]/.test(name)) return known ?? name;
    // A name of one word, such as `rocksdb:bottom0`, is no command line.
    const mayBeCut = name.includes(' ') && Buffer.byteLength(name) >= NAME_BYTES;
    let shown = maskArguments([mayBeCut ? name + WORST_ENDING : name]).join('');
    // Threads have names such as `GC Thread#0`, so only what looks like an argument goes.
    if (!this.#keepsArguments) shown = shown.replace(/ (?:--?\w|[\w.-]+[=:]\S)[^]*/, ` ${MASK}`);
    return shown.startsWith(name) ? name : upToMask(name, shown);
  }
}
