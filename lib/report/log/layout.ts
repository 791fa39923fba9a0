// Settles where a log keeps its times, so that a date in a message is not taken for one.
import { Calendar, type Span } from './calendar';
import type { Candidate } from './line';

/** One line of a logger outweighs a table of dates that follows it. */
const WEIGHTS = { sure: 20, likely: 10, inside: 1 };

const keyOf = ({ layout, standing }: Candidate): string => (standing === 'inside' ? `${layout} inside` : layout);

export class Layout {
  readonly #key: string | undefined;
  readonly #hasLooseOffsets: boolean;

  /** From the candidates of the log's first lines. */
  constructor(lines: Candidate[][], span: Span) {
    const calendar = new Calendar(span);
    const votes = new Map<string, number>();
    let looseOffsets = 0;
    for (const candidates of lines) {
      for (const [i, candidate] of candidates.entries()) {
        const { stamp, standing } = candidate;
        const key = keyOf(candidate);
        if (candidates.findIndex((each) => keyOf(each) === key) < i) continue;
        // Between two fields that every line has, the one that fits the capture wins.
        const fits = calendar.distance(calendar.resolve(stamp)) === 0;
        votes.set(key, (votes.get(key) ?? 0) + WEIGHTS[standing] + (fits ? 0.001 : 0));
        if (standing !== 'inside' || key === [...votes.keys()][0])
          looseOffsets += stamp.looseOffset > 0 ? 1 : stamp.offsetMinutes === null ? -1 : 0;
      }
    }
    this.#key = [...votes].sort(([, a], [, b]) => b - a)[0]?.[0];
    this.#hasLooseOffsets = looseOffsets > 0;
  }

  /** Programs pass on the lines of others, so a time in another spelling counts too, if it is beyond doubt. */
  choose(candidates: Candidate[]): Candidate | undefined {
    const chosen =
      candidates.find((each) => keyOf(each) === this.#key) ?? candidates.find(({ standing }) => standing === 'sure');
    // Four digits after a sign are seldom anything else.
    if (chosen?.stamp.looseOffset === ' +01'.length && !this.#hasLooseOffsets) {
      chosen.stamp.end -= chosen.stamp.looseOffset;
      chosen.stamp.offsetMinutes = null;
    }
    return chosen;
  }
}
