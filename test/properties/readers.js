// Recordings and logs come from anyone. Whatever they hold, the answer is a report or a coded error.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const fc = require('fast-check');
const { compare, ProcscopeError, replay } = require('../..');
const { readLog } = require('../../dist/render/log-files');
const { readTimeline } = require('../../dist/recording/timeline');
const { renderComparisonText } = require('../../dist/report/comparison');
const { renderCapturePage } = require('../../dist/report/html');
const { renderMarkdown } = require('../../dist/report/markdown');
const { renderText } = require('../../dist/report/text');
const { renderTrace } = require('../../dist/report/chrome-trace');
const t = require('../support');

const FIXTURE = path.join(t.ROOT, 'test', 'fixtures', 'version-1.ndjson');
const TEXT = fs.readFileSync(FIXTURE, 'utf8');
const LINES = TEXT.trim().split('\n');

const HOSTILE = fc.constantFrom('\x1b[2J', '</script><!--', '\u202e', '\r\n', '\0', '\ud800', '__proto__', '');
const EXTREME = fc.constantFrom(0, -1, 0.5, 1e6, 2 ** 31, 2 ** 52, 1e300, null, [0], [2 ** 52]);
const EDIT = fc.record({
  kind: fc.constantFrom('value', 'value', 'value', 'value', 'drop', 'repeat', 'swap', 'tear'),
  line: fc.oneof(fc.nat(10), fc.nat(LINES.length - 1)),
  pick: fc.nat(),
  value: fc.oneof(EXTREME, EXTREME, HOSTILE, fc.jsonValue({ maxDepth: 1 })),
});

function placesIn(value) {
  if (typeof value !== 'object' || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])]);
}

function damage(edits) {
  const lines = [...LINES];
  for (const { kind, line, pick, value } of edits) {
    const other = pick % lines.length;
    if (kind === 'drop') lines[line] = '';
    if (kind === 'repeat') lines[line] += `\n${LINES[other]}`;
    if (kind === 'swap') [lines[line], lines[other]] = [lines[other], lines[line]];
    if (kind === 'tear') lines[line] = LINES[line].slice(0, pick % LINES[line].length);
    if (kind !== 'value') continue;
    const record = JSON.parse(LINES[line]);
    const [holder, key] = placesIn(record)[pick % placesIn(record).length];
    holder[key] = value;
    lines[line] = JSON.stringify(record);
  }
  return lines.join('\n');
}

async function assertRenders(timeline, log) {
  const { summary } = timeline;
  const comparison = renderComparisonText(await compare([summary, summary]), ['a', 'b'], 100);
  const texts = [renderText(summary, { width: 100, color: false, log }), renderMarkdown(summary, 'a', log), comparison];
  for (const text of texts) assert.doesNotMatch(text, /(?!\n)[\p{Cc}\u202e]|NaN|undefined/u);
  assert.ok(Array.isArray(JSON.parse(renderTrace(timeline, log)).traceEvents));
  const page = renderCapturePage(timeline, { fromMs: 0, toMs: null, pieces: null }, 'a', log, {
    script: '',
    style: '',
  });
  assert.deepEqual(page.match(/<\/script|<!--/gi), ['</script', '</script', '</script']);
}

describe('the readers', function () {
  this.timeout(t.scaled(60_000, 1_200_000));
  let file;
  beforeEach(() => (file = path.join(t.scratchFolder(), 'input')));

  it('give a report or a coded error for a damaged recording', async () => {
    const outcomes = new Set();
    const property = fc.asyncProperty(
      fc.array(EDIT, { minLength: 1, maxLength: 3 }),
      fc.nat(300),
      async (edits, from) => {
        fs.writeFileSync(file, damage(edits));
        const result = await readTimeline(file, { from: from % 2 === 0 ? 0 : from }).catch((error) => error);
        if (!(result instanceof Error)) await assertRenders(result);
        else if (!(result instanceof ProcscopeError)) throw result;
        outcomes.add(result.code ?? 'report');
      },
    );
    await fc.assert(property, t.trials(600, 50_000));
    assert.ok(outcomes.has('report') && outcomes.has('ERR_RECORDING_DAMAGED'));
  });

  it('give the first samples of a recording that is cut anywhere', async () => {
    const samplesOf = async (name) => {
      const samples = [];
      await replay(name, { onSample: (sample) => samples.push(sample) });
      return samples;
    };
    const all = await samplesOf(FIXTURE);
    const property = fc.asyncProperty(fc.integer({ min: LINES[0].length, max: TEXT.length }), async (length) => {
      fs.writeFileSync(file, TEXT.slice(0, length));
      const whole = TEXT.slice(0, length).match(/^\["s",.*\]$/gm)?.length ?? 0;
      assert.deepEqual(await samplesOf(file), all.slice(0, whole));
    });
    await fc.assert(property, t.trials(100, 5000));
  });

  it('put each line of any log in order, within the capture, and as text', async () => {
    const timeline = await readTimeline(FIXTURE, {});
    const { startedAt, durationMs } = timeline.summary;
    const time = fc.oneof(
      fc.integer({ min: -3000, max: 9000 }).map((ms) => new Date(Date.parse(startedAt) + ms).toISOString()),
      fc.stringMatching(/^\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:?\d\d)?$/),
      fc.constant(''),
    );
    const word = fc.oneof(HOSTILE, fc.string({ unit: 'binary' }), fc.constantFrom('plugin started', 'pid=1', 'path="'));
    const line = fc.oneof(
      fc.tuple(time, fc.array(word)).map(([at, words]) => `${at} ${words.join(' ')}`),
      fc
        .record({ '@timestamp': time, '@level': fc.jsonValue(), '@message': word })
        .map((entry) => JSON.stringify(entry)),
    );
    const property = fc.asyncProperty(fc.array(line), async (lines) => {
      fs.writeFileSync(file, lines.join('\n'));
      const log = await readLog([file], timeline);
      assert.match(log.files[0].notice, new RegExp(`Placed ${log.lines.length} of |is empty`));
      log.lines.forEach(({ timeMs }, i) =>
        t.assertBetween(timeMs, log.lines[i - 1]?.timeMs ?? -1000, durationMs + 1000),
      );
      await assertRenders(timeline, log);
    });
    await fc.assert(property, t.trials(300, 30_000));
  });
});
