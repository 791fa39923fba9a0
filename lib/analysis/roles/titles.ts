// A program that sets its title leaves one argument, in which what it is for is mixed with what it is doing and for whom.
import { baseName } from './names';
import { isAssignment, isWord, leadingWords } from './subcommands';

const MOST_WORDS = 12;
const LONGEST_WORD = 300;
const LONGEST_JOB = 4;

/** The word that ends a description such as `logical replication launcher`. */
const JOB = /(?:collector|launcher|listener|loader|manager|master|receiver|scheduler|sender|server|worker|writer)$/;
/** The other end of a connection, or a stage of a login. The words before it name a user. */
const PEER = /.\(\d+\)$|^\[(?:local|net|pam|priv)\]$/;
const ADDRESS = /\d\.\d+\.\d+\.\d|^\w[\w.-]*@\w/;

const wordsOf = (text: string): string[] => text.split(' ').filter(Boolean);

/** What follows `program:`, as in `nginx: worker process` and `postgres: alice shop 192.0.2.1(5000) idle`. */
function jobOf(status: readonly string[]): string[] {
  const all = status.slice(0, MOST_WORDS).map((word) => word.slice(0, LONGEST_WORD));
  // A second label names the instance.
  const words = all[0]?.endsWith(':') ? all.slice(1) : all;
  const leading = leadingWords(words, LONGEST_JOB);
  const [first = ''] = leading;
  // One that streams to its peer says so where the others have a user's name.
  if (words.some((word) => PEER.test(word))) return [/.sender$/.test(first) ? first : 'connection'];
  const end = leading.findIndex((word) => JOB.test(word));
  if (end >= 0) return leading.slice(0, end + 1);
  return words.some((word) => ADDRESS.test(word)) ? ['connection'] : leading.slice(0, 1);
}

/** The role of a title that is a description, and no command line. */
export function describedRole(title: string): string[] | undefined {
  const [, label, status = ''] = /^([^\s/\\]+:) (.*)/s.exec(title) ?? [];
  if (label) return [label, ...jobOf(wordsOf(status))];
  // `node (vitest)` starts `node (vitest 1)`.
  const [, program, tool = '', number] = /^([\w.-]+) \(([\w-]+)( \d+)?\)$/.exec(title) ?? [];
  if (program && isWord(tool)) return number ? [program, tool, 'worker'] : [program, tool];
  return undefined;
}

/** The arguments of a command line that was joined by spaces. `name` tells a path that has spaces of its own. */
export function splitTitle(name: string, title: string): string[] {
  const flagsAt = title.search(/ --?\w/);
  const head = flagsAt < 0 ? title : title.slice(0, flagsAt);
  const isOnePath = /[/\\]/.test(head) && !head.includes(' /') && baseName(head).startsWith(name);
  const words = wordsOf(title.slice(head.length));
  // A word after `--flag=value` may be more of the value.
  const afterValue = (i: number): boolean => isAssignment(words[i - 1] ?? '') && words[i]?.startsWith('-') === false;
  const end = words.findIndex((_, i) => afterValue(i));
  const args = end < 0 ? words : words.filter((word, i) => i < end || word.startsWith('--'));
  return [...(isOnePath ? [head] : wordsOf(head)), ...args];
}
