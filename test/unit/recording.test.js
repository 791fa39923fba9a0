const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { gzipSync } = require('node:zlib');
const { replay } = require('../..');
const t = require('../support');

// Release 0.1.0 wrote the version-1 files. Never change them: every later release must find at least as much in them.
const FIXTURE = path.join(__dirname, '..', 'fixtures', 'version-1.ndjson');
const EXPECTED = require('../fixtures/version-1.json');
const TEXT = fs.readFileSync(FIXTURE, 'utf8').replaceAll('\r\n', '\n');
const LINES = TEXT.trimEnd().split('\n');

function replayOf(contents) {
  const file = path.join(t.scratchFolder(), 'capture.ndjson');
  fs.writeFileSync(file, contents);
  return replay(file);
}

/** `actual`, without the fields that `expected` lacks. */
function like(expected, actual) {
  if (typeof expected !== 'object' || expected === null || actual === null) return actual;
  if (Array.isArray(expected)) return actual.map((item, i) => like(expected[i], item));
  return Object.fromEntries(Object.keys(expected).map((key) => [key, like(expected[key], actual[key])]));
}

describe('a recording', () => {
  it('of version 1 gives the Summary of its live run, without the addon', async () => {
    const root = t.copyPackage();
    fs.rmSync(path.join(root, 'build'), { recursive: true });
    assert.deepEqual(
      like(EXPECTED, await t.inNode(({ replay }, file) => replay(file), { root, input: FIXTURE })),
      EXPECTED,
    );
  });

  for (const name of ['polled', 'cut']) {
    it(`of version 1 that was ${name} gives the Summary that it gave then`, async () => {
      const expected = require(`../fixtures/version-1-${name}.json`);
      assert.deepEqual(like(expected, await replay(FIXTURE.replace('.ndjson', `-${name}.ndjson`))), expected);
    });
  }

  it('of version 1 gives the rates of its live run', async () => {
    const rates = [];
    await replay(FIXTURE.replace('.ndjson', '-polled.ndjson'), { onSample: (sample) => rates.push(sample.cpuPercent) });
    assert.deepEqual(rates, require('../fixtures/version-1-polled-rates.json'));
  });

  it('reads the same with other line ends, a BOM and blank lines', async () => {
    const clean = await replay(FIXTURE);
    for (const text of [
      TEXT.replaceAll('\n', '\r\n'),
      `\ufeff${TEXT}`,
      `\n${LINES.join('\n \n')}\n\n`,
      TEXT.trimEnd(),
    ]) {
      assert.deepEqual(await replayOf(text), clean);
    }
  });

  it('opens wherever it was cut, with whole samples only, and says that it was', async () => {
    let lastMs = 0;
    for (let length = LINES[0].length; length < TEXT.length - 2; length += 311) {
      const { durationMs, cpuMs, unattributedMs, roles, gaps } = await replayOf(TEXT.slice(0, length));
      assert.ok(durationMs >= lastMs && gaps.at(-1).reason === 'recording-cut');
      assert.ok(Math.abs(roles.reduce((sum, role) => sum + role.cpuMs, unattributedMs) - cpuMs) < 0.1);
      lastMs = durationMs;
    }
    assert.ok(lastMs > 0.9 * EXPECTED.durationMs);
  });

  it('names the line and the cause of damage', async () => {
    const cases = [
      ['["p",1,0,1', /it is not JSON/],
      ['["p",999,0,1]', /process 999, which is not alive/],
      ['["p",1,0,"x"]', /a counter is not a count/],
      ['["s",null,-5]', /time runs backwards/],
      ['{"type":"exec","id":1,"timeMs":0,"name":7}', /its name is missing or wrong/],
      ['["s",null,null]', /time runs backwards/],
      ['["s",null,[0]]', /time runs backwards/],
      [`["p",1,0${',0'.repeat(16)}]`, /too many fields/],
      ['null', /no known kind/],
      ['{"id":1}', /no known kind/],
      ['[7,1]', /no known kind/],
      [LINES[0], /one header/],
      ['x'.repeat(3e6), /longer than 1 MiB/],
    ];
    for (const [line, cause] of cases) {
      const message = new RegExp(`is damaged: line 21: .*${cause.source}`);
      await assert.rejects(replayOf(LINES.toSpliced(20, 0, line).join('\n')), {
        code: 'ERR_RECORDING_DAMAGED',
        message,
      });
    }
  });

  it('says what else a file is', async () => {
    const cases = [
      ['', /it is empty/],
      ['pid,cpu\n1,2\n', /no recording header/],
      [JSON.stringify(EXPECTED, null, 2), /JSON summary/],
      [gzipSync(gzipSync(TEXT)), /gunzip it/],
      [Buffer.from(`\ufeff${TEXT}`, 'utf16le'), /UTF-16/],
    ];
    for (const [contents, message] of cases)
      await assert.rejects(replayOf(contents), { code: 'ERR_NOT_A_RECORDING', message });
    await assert.rejects(replayOf(TEXT.replace('"version":1', '"version":3')), {
      code: 'ERR_RECORDING_VERSION',
      message: /line 1: .*version 3.*upgrade/,
    });
    await assert.rejects(replay('no-such-file'), { code: 'ERR_INPUT_FAILED', message: /no such file/ });
  });

  it('gives windows that add up to the whole', async () => {
    const samples = [];
    const whole = await replay(FIXTURE, { onSample: (sample) => samples.push(sample) });
    const middle = samples[samples.length >> 1];
    const [before, after] = [
      await replay(FIXTURE, { to: middle.timeMs }),
      await replay(FIXTURE, { from: middle.timeMs }),
    ];

    assert.deepEqual(
      [before.cpuMs, before.exitCode, before.gaps, after.exitCode],
      [middle.cpuMs, null, [], whole.exitCode],
    );
    for (const figure of [
      (s) => s.cpuMs,
      (s) => s.durationMs,
      (s) => s.roles.reduce((sum, role) => sum + role.cpuMs, 0),
    ]) {
      t.assertWithin(0.001, figure(before) + figure(after), figure(whole), String(figure));
    }
    t.assertBetween(
      Date.parse(after.startedAt) - Date.parse(whole.startedAt),
      middle.timeMs - 1,
      middle.timeMs + 1,
      'its start',
    );
    await assert.rejects(replay(FIXTURE, { from: 1e6 }), /nothing from/);
    await assert.rejects(replay(FIXTURE, { from: 200, to: 201 }), /fewer than two samples/);
    assert.throws(() => replay(FIXTURE, { from: 5, to: 5 }), { code: 'ERR_INVALID_ARGUMENT' });
  });
});
