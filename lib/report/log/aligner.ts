// Puts the lines of one log at their times in a capture.
import { MASK, maskArguments } from '../../analysis/secrets/mask';
import type { LogLine, Timeline } from '../../model/timeline';
import { Account, type Reason } from './account';
import { Calendar, type Span } from './calendar';
import { Layout } from './layout';
import { type Candidate, findCandidates, findRelayed } from './line';
import { RecordFolder } from './records';
import { Selection } from './selection';
import { Ties } from './ties';

/** The longest private keys have about 200. */
const MOST_KEY_LINES = 250;
const LONGEST_TEXT = 400;
/** A program logs a little before its first sample, and after its last. */
const MARGIN_MS = 1000;
/** How many lines with a time settle the layout, and how much of the log may be held back to find them. */
const SURVEYED = { times: 300, lines: 20_000, characters: 4_000_000 };
/** How long a line may take to reach syslog. */
const RELAY_MS = 5000;
const ZONE_STEP_MS = 15 * 60_000;
/** A terminal's colours and links. Node's stripVTControlCharacters takes minutes over a line of `ESC#;#;#;`. */
const ESCAPE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\(B)/g; // eslint-disable-line no-control-regex

export type Capture = Pick<Timeline, 'summary' | 'processes'>;

export interface AlignOptions {
  /** The window that the timeline was cut to. Lines beyond a cut get no margin. */
  from?: number;
  to?: number;
  /** This log's part of the lines that are kept. */
  share?: number;
}

/** Takes a log line by line, in bounded memory. */
export class LogAligner {
  readonly #timeline: Capture;
  readonly #span: Span;
  readonly #share: number;
  readonly #calendar: Calendar;
  readonly #account: Account;
  readonly #folder = new RecordFolder((line) => this.#survey(line.trim()));
  readonly #surveyed: { line: string; candidates: Candidate[] }[] = [];
  readonly #held = { times: 0, characters: 0 };
  #selection: Selection;
  #layout: Layout | undefined;
  /** Where the last line with a time went, or why it went nowhere. A line with none goes with it. */
  #place: number | Reason = 'untimed';
  #keyLinesLeft = 0;

  constructor(timeline: Capture, { from = 0, to = Infinity, share = 1 }: AlignOptions = {}) {
    const { startedAt, durationMs, findings } = timeline.summary;
    const toMs = durationMs + (to - from > durationMs + MARGIN_MS ? MARGIN_MS : 0);
    this.#timeline = timeline;
    this.#span = { startedAt, fromMs: from > 0 ? 0 : -MARGIN_MS, toMs };
    this.#share = share;
    this.#calendar = new Calendar(this.#span, () => this.#retract());
    this.#account = new Account(timeline.summary);
    this.#selection = new Selection(findings, share);
  }

  add(raw: string): void {
    const line = raw.replace(ESCAPE, '').trimEnd();
    if (line === '') return;
    this.#account.sawNul ||= line.includes('\0');
    this.#folder.add(line);
  }

  finish(): { lines: LogLine[]; notice: string } {
    this.#folder.flush();
    if (!this.#layout) this.#settle();
    const ties = new Ties(this.#timeline.processes);
    const lines = this.#selection.lines().map(({ timeMs, text }) => ({
      timeMs,
      text: maskArguments([text]).join('\0').slice(0, LONGEST_TEXT),
      tie: ties.find(text, timeMs),
    }));
    const doubts = [...(this.#layout?.doubts ?? []), ...this.#calendar.doubts()];
    return { lines, notice: this.#account.describe(this.#selection.count, lines.length, doubts) };
  }

  #survey(line: string): void {
    const candidates = findCandidates(line);
    if (this.#layout) return this.#take(line, this.#layout.choose(candidates));
    if (candidates.length === 0 && this.#surveyed.length === 0) return this.#take(line, undefined);
    const held = this.#held;
    const lines = this.#surveyed.push({ line, candidates });
    held.times += Math.sign(candidates.length);
    held.characters += line.length;
    if (held.times === SURVEYED.times || lines === SURVEYED.lines || held.characters > SURVEYED.characters)
      this.#settle();
  }

  #settle(): void {
    const lines = this.#surveyed.splice(0);
    this.#layout = new Layout(
      lines.map(({ candidates }) => candidates),
      this.#span,
    );
    for (const { line, candidates } of lines) this.#take(line, this.#layout.choose(candidates));
  }

  #take(line: string, candidate: Candidate | undefined): void {
    const own = candidate && this.#takeTime(line, candidate);
    // An entry of its own is no part of the line before.
    if (!own && this.#layout?.isJson && line.startsWith('{"')) this.#place = 'entry';
    const place = this.#place;
    if (typeof place !== 'number') {
      // A key may begin outside the window, and end within it.
      this.#maskKey(line);
      return this.#account.leaveOut(place);
    }
    if (!own) this.#account.followers++;
    this.#selection.add(place, this.#maskKey((own?.rest() ?? line).slice(0, 4 * LONGEST_TEXT)));
  }

  /** Sets the place of the line, and returns the time that decided it. */
  #takeTime(line: string, outer: Candidate): Candidate {
    const outerMs = this.#calendar.resolve(outer.stamp);
    if (outer.stamp.precision === 'minute' || Number.isNaN(outerMs)) {
      this.#place = Number.isNaN(outerMs) ? 'impossible' : 'minute';
      return outer;
    }
    const [candidate, exactMs] = this.#relayed(line, outer, outerMs) ?? [outer, outerMs];
    this.#account.noteTime(candidate, exactMs);
    this.#account.fitsUtc ||= this.#calendar.fitsUtc(candidate.stamp, exactMs);
    // A time in whole seconds is no earlier than a finer one before it, or than the start, in the same second.
    const start = this.#span.fromMs < 0 ? 0 : -Infinity;
    const before = typeof this.#place === 'number' ? Math.max(this.#place, start) : start;
    const sameSecond = candidate.stamp.precision === 'second' && before > exactMs && before < exactMs + 1000;
    const timeMs = sameSecond ? before : Math.round(exactMs);
    this.#place = timeMs < this.#span.fromMs ? 'early' : timeMs > this.#span.toMs ? 'late' : timeMs;
    return candidate;
  }

  /** The program's own time, where it agrees with syslog's, or does so but for the offset that syslog leaves out. */
  #relayed(line: string, outer: Candidate, outerMs: number): [Candidate, number] | undefined {
    for (const inner of findRelayed(line, outer.stamp)) {
      const innerMs = this.#calendar.resolve(inner.stamp);
      const apartMs = outerMs - innerMs;
      const zoned =
        outer.stamp.offsetMinutes === null && inner.stamp.offsetMinutes !== null && Math.abs(apartMs) < 86_400_000;
      const zoneMs = zoned ? Math.round(apartMs / ZONE_STEP_MS) * ZONE_STEP_MS : 0;
      // A line is written before it is relayed, though syslog cuts its own time to the second.
      if (!(apartMs - zoneMs > -1000 && apartMs - zoneMs <= RELAY_MS)) continue;
      const coarser = inner.stamp.precision !== 'fraction' && zoneMs === 0;
      return coarser ? [{ ...outer, rest: inner.rest }, outerMs] : [inner, innerMs];
    }
    return undefined;
  }

  #retract(): void {
    this.#account.leaveOut('otherDay', this.#selection.count);
    this.#account.followers = 0;
    this.#selection = new Selection(this.#timeline.summary.findings, this.#share);
  }

  /** Other secrets fit on a line, and are masked only in the lines that are kept. */
  #maskKey(text: string): string {
    if (/-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(\\n)?"?,?$/.test(text)) this.#keyLinesLeft = MOST_KEY_LINES;
    else if (text.includes('-----END ')) this.#keyLinesLeft = 0;
    else if (this.#keyLinesLeft-- > 0) return text.replace(/(?<![\w+/=])[A-Za-z\d+/=]{4,}(?=(\\n)?"?,?$)/, MASK);
    return text;
  }
}
