// Linux keeps the first 15 bytes of a title as the name of the process, and new threads and children inherit it.
import { MASK, maskArguments } from '../secrets';

const MOST_NAMES = 1024;

/** Masks the names of the processes and threads of one capture. */
export class NameMasker {
  /** The cut can take away what tells a secret, so what a whole title has shown is kept for those who inherit. */
  readonly #known = new Map<string, string>();

  ofProcess(name: string, raw: readonly string[], masked: readonly string[]): string {
    // The cut may have split a character.
    const whole = name.endsWith('\uFFFD') ? name.slice(0, -1) : name;
    const [title = '', shown = ''] = [raw[0], masked[0]];
    if (title === shown || !title.startsWith(whole) || shown.startsWith(whole)) return this.alone(name);
    let same = 0;
    while (shown[same] === whole[same] && !shown.startsWith(MASK, same)) same++;
    const result = whole.slice(0, same) + MASK;
    if (this.#known.size === MOST_NAMES) this.#known.delete(this.#known.keys().next().value as string);
    this.#known.set(name, result);
    return result;
  }

  /** For a name that comes with no command line. */
  alone(name: string): string {
    return this.#known.get(name) ?? (/[ =:]/.test(name) ? maskArguments([name]).join('') : name);
  }
}
