// Settles where a log keeps its times, so that a date in a message is not taken for one.
import { Calendar, type Span } from './calendar';
import type { Candidate } from './line';

/** One line of a logger outweighs a table of dates that follows it. */
const WEIGHTS = { sure: 20, likely: 10, inside: 1 };

const keyOf = ({ layout, standing }: Candidate): string => (standing === 'inside' ? `${layout} inside` : layout);

interface Tally {
  first: Candidate;
  lines: number;
  votes: number;
  /** The lines that it puts within the capture. */
  fits: number;
  /** The lines with an offset after a space, less those with no offset. */
  looseOffsets: number;
}

function count(lines: Candidate[][], span: Span): Tally[] {
  const calendar = new Calendar(span);
  const tallies = new Map<string, Tally>();
  for (const candidates of lines) {
    for (const [i, candidate] of candidates.entries()) {
      const { stamp, standing } = candidate;
      const key = keyOf(candidate);
      if (candidates.findIndex((each) => keyOf(each) === key) < i) continue;
      const tally = tallies.get(key) ?? { first: candidate, lines: 0, votes: 0, fits: 0, looseOffsets: 0 };
      tallies.set(key, tally);
      tally.lines++;
      tally.votes += WEIGHTS[standing];
      if (calendar.distance(calendar.resolve(stamp)) === 0) tally.fits++;
      tally.looseOffsets += stamp.looseOffset > 0 ? 1 : stamp.offsetMinutes === null ? -1 : 0;
    }
  }
  return [...tallies.values()];
}

export class Layout {
  readonly #key: string | undefined;
  readonly #hasLooseOffsets: boolean;
  readonly isJson: boolean;
  /** The choices that could have been made otherwise. */
  readonly doubts: string[] = [];

  /** From the candidates of the log's first lines. */
  constructor(lines: Candidate[][], span: Span) {
    // A bare clock in the middle of a line is a logger's only if most lines have one.
    const isCredible = ({ first, lines: own }: Tally): boolean =>
      first.standing !== 'inside' || first.stamp.date.length > 0 || (own > 1 && own > lines.length / 2);
    const isVague = ({ first }: Tally): number => Number(first.layout === '"date"');
    const [best, second] = count(lines, span)
      .filter(isCredible)
      .sort((a, b) => b.votes - a.votes || b.fits - a.fits || isVague(a) - isVague(b));
    this.#key = best && keyOf(best.first);
    this.#hasLooseOffsets = (best?.looseOffsets ?? 0) > 0;
    this.isJson = best?.first.syntax === 'json';
    if (
      best?.first.syntax &&
      second?.first.syntax &&
      second.votes === best.votes &&
      (second.fits > 0 || best.fits === 0)
    )
      this.doubts.push(
        `Lines have times in two fields; ${best.first.layout} was taken, and not ${second.first.layout}.`,
      );
  }

  /** Programs pass on the lines of others, so a time in another spelling counts too, if it is beyond doubt. */
  choose(candidates: Candidate[]): Candidate | undefined {
    const own = candidates.find((each) => keyOf(each) === this.#key);
    // Four digits after a sign are seldom anything else.
    if (own?.stamp.looseOffset === ' +01'.length && !this.#hasLooseOffsets) {
      own.stamp.end -= own.stamp.looseOffset;
      own.stamp.offsetMinutes = null;
    }
    return own ?? candidates.find(({ standing }) => standing === 'sure');
  }
}
