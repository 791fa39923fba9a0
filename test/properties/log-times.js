// The times in logs, in many spellings, whole and damaged.
const assert = require('node:assert/strict');
const fc = require('fast-check');
const { LogAligner } = require('../../dist/report/log/aligner');
const t = require('../support');
const { Story } = require('../support/story');

const DURATION_MS = 10_000;
const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');
const two = (number) => String(number).padStart(2, '0');

/** An instant, on the clock of a zone that is `offset` minutes ahead. */
function partsOf(ms, offset) {
  const [year, month, day, hour, minute, second, milli] = new Date(ms + offset * 60_000).toISOString().split(/\D/);
  const zone = `${offset < 0 ? '-' : '+'}${two(Math.floor(Math.abs(offset) / 60))}:${two(Math.abs(offset) % 60)}`;
  const clock = `${hour}:${minute}:${second}.${milli}`;
  return { ms, year, month, day, clock, zone, name: MONTHS[month - 1], iso: `${year}-${month}-${day}T${clock}${zone}` };
}

/** Each gets the time in the capture's own zone, and in any other. */
const SPELLINGS = [
  (_, { iso }) => `${iso} a`,
  (_, { iso }) => `{"level":"info","time":"${iso}","msg":"a"}`,
  (_, { iso }) => `time=${iso} level=INFO msg=a`,
  (_, { year, month, day, clock, zone }) => `${year}-${month}-${day} ${clock} ${zone.replace(':', '')} a`,
  (_, { year, name, day, clock, zone }) => `[${day}/${name}/${year}:${clock} ${zone.replace(':', '')}] a`,
  ({ year, month, day, clock }) => `${year}/${month}/${day} ${clock} a`,
  ({ year, month, day, clock }) => `${year}-${month}-${day} ${clock.replace('.', ',')} INFO a`,
  ({ year, month, day, clock }) => `${day}.${month}.${year} ${clock} a`,
  ({ year, month, day, clock }) => `${month}/${day}/${year} ${clock} a`,
  ({ name, day, clock }) => `${name} ${day} ${clock} a`,
  ({ month, day, clock }) => `I${month}${day} ${clock}000    7 main.go:1] a`,
  ({ clock }) => `[${clock}] a`,
  ({ ms }) => `{"level":30,"time":${ms},"msg":"a"}`,
  ({ ms }) => `${(ms / 1000).toFixed(3)} a`,
];

/** No zone is a quarter past the hour, and the reader does not take that for one. */
const OFFSET = fc.oneof(
  fc.integer({ min: -12, max: 14 }).map((hours) => 60 * hours),
  fc.constantFrom(-570, -210, 330, 345, 765),
);
/** On the capture's own clock. Many run through a midnight, which may end a month or a year. */
const START = fc.oneof(
  fc.integer({ min: Date.UTC(2020, 0), max: Date.UTC(2033, 0) }),
  fc
    .tuple(fc.integer({ min: 2020, max: 2032 }), fc.constantFrom(0, 0, 2, 6), fc.nat(DURATION_MS))
    .map(([year, month, beforeMs]) => Date.UTC(year, month) - beforeMs),
);
const LOG = fc
  .record({
    start: START,
    own: OFFSET,
    other: OFFSET,
    spelling: fc.nat(SPELLINGS.length - 1),
    times: fc.array(fc.nat(DURATION_MS), { minLength: 3 }).map((times) => times.sort((a, b) => a - b)),
  })
  .map(({ start, own, other, spelling, times }) => {
    const startMs = start - own * 60_000;
    const lines = times.map((ms) => SPELLINGS[spelling](partsOf(startMs + ms, own), partsOf(startMs + ms, other)));
    return { startedAt: partsOf(startMs, own).iso, times, lines };
  });

describe('the times of a log', function () {
  this.timeout(t.scaled(60_000, 1_200_000));
  const summary = new Story().tick(DURATION_MS).summary();

  function align(startedAt, lines) {
    const aligner = new LogAligner({ summary: { ...summary, startedAt }, processes: [] });
    for (const line of lines) aligner.add(line);
    const aligned = aligner.finish();
    return { times: aligned.lines.map(({ timeMs }) => timeMs), notice: aligned.notice };
  }

  it('are found to the millisecond, in each spelling, on any day and in any zone', () => {
    const property = fc.property(LOG, ({ startedAt, lines, times }) => {
      assert.deepEqual(align(startedAt, lines).times, times);
    });
    fc.assert(property, t.trials(1500, 300_000));
  });

  it('are within the capture or left out, however they are damaged', () => {
    const piece = fc.oneof(
      fc.stringMatching(/^[\d:.,/ TZ+-]{0,4}$/),
      fc.constantFrom('99', '00', '60', '24', '9'.repeat(400), 'e+308', ' PM', ' GMT+', 'Feb', '٣', '"', '\0'),
    );
    const edit = fc.record({ line: fc.nat(), at: fc.nat(50), drop: fc.nat(4), piece });
    const property = fc.property(LOG, fc.array(edit, { minLength: 1 }), ({ startedAt, lines }, edits) => {
      const damaged = [...lines];
      for (const { line, at, drop, piece } of edits) {
        const text = damaged[line % lines.length];
        damaged[line % lines.length] = text.slice(0, at) + piece + text.slice(at + drop);
      }
      const { times, notice } = align(startedAt, damaged);
      for (const timeMs of times) t.assertBetween(timeMs, -1000, DURATION_MS + 1000, 'the time');
      assert.match(notice, new RegExp(`^Placed ${times.length} of `));
      assert.doesNotMatch(notice, /NaN|undefined|Infinity|Invalid/);
    });
    fc.assert(property, t.trials(1500, 300_000));
  });
});
