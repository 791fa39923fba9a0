// Folds an entry of several lines into one line of JSON, as its time may come after its message.
import { findCandidates } from './line';

const LONGEST_RECORD = 64 * 1024;

interface Form {
  /** Its first group is what the other records of the log begin with. */
  opening: RegExp;
  fold: (lines: string[]) => string;
}

function fromPairs(pairs: string[][]): string {
  return `{${pairs.map(([key, value = '']) => `${JSON.stringify(key)}:${JSON.stringify(value)}`).join()}}`;
}

function foldList(lines: string[]): string {
  const entries = lines.map((line) => (/^\w+ +:/.test(line) ? `\n${line}` : ` ${line.trim()}`)).join('');
  return fromPairs([...entries.matchAll(/\n(\w+) +: ?([^\n]*)/g)].map((match) => match.slice(1)));
}

function foldXml(lines: string[]): string {
  const elements = [...lines.join(' ').matchAll(/<(\w+)>([^<]*)<\//g)];
  const plain = (text: string): string => text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
  return fromPairs(elements.map(([, key = '', value = '']) => [key, plain(value)]));
}

const FORMS: Form[] = [
  // Indented JSON, alone or in an array.
  { opening: /^( {0,4}\{)$/, fold: (lines) => lines.map((line) => line.trim()).join('') },
  // PowerShell's Format-List.
  { opening: /^([A-Z][a-z]\w* +:)(?: |$)/, fold: foldList },
  // java.util.logging's XMLFormatter.
  { opening: /^(<record>)$/, fold: foldXml },
];

/** A log is made of such records if one begins before any line has had a time. */
export class RecordFolder {
  readonly #pass: (line: string) => void;
  #plain = false;
  #form: (Form & { start: string | undefined }) | undefined;
  #lines: string[] = [];
  #length = 0;

  constructor(pass: (line: string) => void) {
    this.#pass = pass;
  }

  add(line: string): void {
    if (this.#plain) return this.#pass(line);
    const first = this.#form ? undefined : FORMS.find(({ opening }) => opening.test(line));
    if (first) this.#form = { ...first, start: first.opening.exec(line)?.[1] };
    if (this.#form && this.#form.opening.exec(line)?.[1] === this.#form.start) this.flush();
    else if (this.#lines.length === 0) {
      this.#plain = !this.#form && findCandidates(line.trim()).length > 0;
      return this.#pass(line);
    }
    this.#lines.push(line);
    this.#length += line.length;
    if (this.#length > LONGEST_RECORD || (/^ {0,4}\},?$/.test(line) && line.indexOf('}') === this.#lines[0]?.indexOf('{')))
      this.flush();
  }

  flush(): void {
    const lines = this.#lines.splice(0);
    this.#length = 0;
    if (!this.#form || lines.length === 0) return;
    const folded = this.#form.fold(lines);
    // A banner such as `Version : 1.2` looks like a record, and would swallow the log that follows it.
    const swallows = lines.some((line) => /^[\d[]/.test(line) && findCandidates(line).length > 0);
    if (!swallows && findCandidates(folded).length > 0) return this.#pass(folded);
    this.#form = undefined;
    for (const line of lines) this.#pass(line);
  }
}
