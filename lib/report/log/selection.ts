// Keeps as many of a log's lines as a page can hold.
import { PLUGIN_EVENT } from './ties';

const MOST_LINES = 100_000;
const MOST_CHARACTERS = 16_000_000;
const NEAR_FINDING = 5;
const TROUBLE = /\b(?:warn|warning|error|severe|critical|fatal|panic)\b/i;

export interface Placed {
  timeMs: number;
  text: string;
  number: number;
}

export class Selection {
  readonly #share: number;
  /** Thinning must not take the lines around the start of a finding. Each list is in order of time. */
  readonly #near: { startMs: number; before: Placed[]; after: Placed[] }[];
  /** Lines that are not thinned out while there is room for them. The last kind gives way first. */
  readonly #favoured = [PLUGIN_EVENT, TROUBLE];
  #kept: Placed[] = [];
  #characters = 0;
  #stride = 1;
  count = 0;

  /** `share` is this log's part of the room. */
  constructor(findings: readonly { startMs: number }[], share: number) {
    this.#share = share;
    this.#near = [...new Set(findings.map(({ startMs }) => startMs))].map((startMs) => ({
      startMs,
      before: [],
      after: [],
    }));
  }

  add(timeMs: number, text: string): void {
    const line = { timeMs, text, number: this.count++ };
    for (const { startMs, before, after } of this.#near) {
      const list = timeMs <= startMs ? before : after;
      if (list === after && timeMs >= (after[NEAR_FINDING - 1]?.timeMs ?? Infinity)) continue;
      let place = list.length;
      while ((list[place - 1]?.timeMs ?? -Infinity) > timeMs) place--;
      if (place === list.length) list.push(line);
      else list.splice(place, 0, line);
      if (list.length > NEAR_FINDING) void (list === before ? list.shift() : list.pop());
    }
    if (!this.#wants(line)) return;
    // A slice would hold on to the whole chunk of the file that it came from.
    line.text = Buffer.from(text).toString();
    this.#kept.push(line);
    this.#characters += text.length;
    if (this.#isOver(1)) this.#thin();
  }

  lines(): Placed[] {
    const all = new Set([...this.#kept, ...this.#near.flatMap(({ before, after }) => [...before, ...after])]);
    return [...all].sort((a, b) => a.number - b.number);
  }

  #wants({ number, text }: Placed): boolean {
    return number % this.#stride === 0 || this.#favoured.some((kind) => kind.test(text));
  }

  #isOver(part: number): boolean {
    const room = part * this.#share;
    return this.#kept.length > room * MOST_LINES || this.#characters > room * MOST_CHARACTERS;
  }

  #thin(): void {
    this.#stride *= 2;
    this.#drop();
    while (this.#isOver(0.75) && this.#favoured.pop()) this.#drop();
  }

  #drop(): void {
    this.#kept = this.#kept.filter((line) => this.#wants(line));
    this.#characters = this.#kept.reduce((sum, { text }) => sum + text.length, 0);
  }
}
