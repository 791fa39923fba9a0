const assert = require('node:assert/strict');
const path = require('node:path');
const { compare, replay } = require('../..');
const { limitOption } = require('../../dist/cli/flags/limit');
const t = require('../support');
const { Story } = require('../support/story');

/** In each 100 ms, each of its processes computes for `cpuMs` and waits `queuedMs` for a core. The machine has four. */
function job({ ms = 2000, cpuMs = 100, queuedMs = 0, count = 1, rssBytes = 100e6, exitCode = 0, ...rest } = {}) {
  const { command = ['job'], argv = ['cc', 'big.c'], kernelMs = 0 } = rest;
  const story = new Story({ command });
  const ids = Array.from({ length: count }, (_, i) => i + 2);
  for (const id of ids) story.spawn(id, 'cc', { argv });
  const counters = { userMs: cpuMs, kernelMs, rssBytes, readBytes: 0, writeBytes: 0, pageFaults: 0 };
  story.during(ms, (sample) => {
    const thread = { runQueueMs: queuedMs === null ? null : queuedMs * (sample + 1) };
    for (const id of ids) story.use(id, { ...counters, thread });
  });
  for (const id of ids) story.exit(id);
  return story.tick(0).add({ type: 'end', exitCode, exitSignal: null });
}

const saved = (options) => job(options).save(path.join(t.scratchFolder(), 'job.ndjson'));
const gate = (before, after, ...flags) =>
  t.cli(['compare', '--fail-above', '20%', ...flags, saved(before), saved(after)]);

describe('the delay of a capture', () => {
  it('is what others took from it, and not what it took from itself', () => {
    const delayOf = (options) => job(options).summary().delayMs;
    assert.equal(delayOf({}), 0);
    assert.equal(delayOf({ cpuMs: 25, queuedMs: 75 }), 1500);
    assert.equal(delayOf({ cpuMs: 10, queuedMs: 20 }), 400);
    assert.equal(delayOf({ cpuMs: 50, queuedMs: 50, count: 2 }), 1000);
    assert.equal(delayOf({ cpuMs: 50, queuedMs: 50, count: 8 }), 0);
    assert.equal(delayOf({ cpuMs: 25, queuedMs: 75, count: 8 }), 1000);
    assert.equal(delayOf({ queuedMs: null }), null);
  });
});

describe('compare --fail-above', () => {
  it('fails a finished command for its CPU time, wall time or memory', () =>
    t.each(
      [
        [{ ms: 4000 }, /20%: CPU time 2.00 s → 4.00 s \(\+100%\), wall time 2.00 s → 4.00 s \(\+100%\)$/m],
        [{ ms: 4000, cpuMs: 50 }, /20%: wall time [^,]+$/],
        [{ rssBytes: 130e6 }, /20%: peak RSS 100 MB → 130 MB/],
      ],
      async ([after, reason]) => {
        const { status, stdout, stderr } = await gate({}, after);
        assert.match(stderr, reason);
        assert.equal(status, 123);
        assert.doesNotMatch(stdout, /No real change/);
      },
    ));

  it('passes a smaller rise, a fall, a crowded machine, and the noise of a short job or of peaks that overlap', () =>
    t.each(
      [
        [{}, { ms: 2300 }],
        [{ ms: 4000 }, {}],
        [{ ms: 1000 }, { ms: 1400 }],
        [{ count: 2 }, { count: 2, rssBytes: 125e6 }],
        [{}, { ms: 8000, cpuMs: 25, queuedMs: 75 }],
        [
          { ms: 100, cpuMs: 20, rssBytes: 2e6 },
          { ms: 300, cpuMs: 20, rssBytes: 9e6 },
        ],
      ],
      async (pair) => {
        const { status, stderr } = await gate(...pair);
        assert.deepEqual([status, stderr], [0, '']);
      },
    ));

  it('goes by rates for a service, and says so for a command that did not finish', async () => {
    const service = { command: null, exitCode: null, cpuMs: 40 };
    const [longer, busier, failed] = await Promise.all([
      gate(service, { ...service, ms: 4000 }),
      gate(service, { ...service, cpuMs: 60 }),
      gate({}, { ms: 4000, exitCode: 1 }),
    ]);
    assert.deepEqual([longer.status, longer.stderr, busier.status, failed.status], [0, '', 123, 0]);
    assert.match(busier.stderr, /CPU 40% → 60% of a core/);
    assert.match(failed.stderr, /Only rates are compared.*the last failed/);
  });

  it('has no totals for a window, or a run that was stopped', async () => {
    const file = saved();
    for (const part of [
      await replay(file, { from: 500 }),
      await replay(file, { to: 500 }),
      saved({ exitCode: null }),
    ]) {
      const { totals, captures } = await compare([file, part]);
      assert.deepEqual([totals, ...captures.map(({ ending }) => ending)], [null, 'finished', 'partial']);
    }
  });
});

describe('--limit', () => {
  const parse = (text) => limitOption().parseArg(text);

  it('takes units', () => {
    const cases = {
      'rssBytes=100MB': 100e6,
      'rssBytes=1.5g': 1.5e9,
      'rssBytes=2MiB': 2 ** 21,
      'rssBytes=4096': 4096,
      'cpuMs=2m': 120_000,
      'durationMs=250': 250,
      'processes=8': 8,
    };
    for (const [text, value] of Object.entries(cases)) assert.deepEqual(parse(text), { [text.split('=')[0]]: value });
    for (const text of [
      'rss=1MB',
      'rssBytes=',
      'rssBytes=0',
      'rssBytes=2s',
      'cpuMs=1MB',
      'processes=1.5',
      'toString=1',
    ])
      assert.throws(() => parse(text), /Give/, text);
  });
});

describe('a recording that is asked again', () => {
  const report = async (file, ...flags) => {
    const result = await t.cli(['report', '--format', 'json', ...flags, file]);
    return { ...result, ...JSON.parse(result.stdout || '{}') };
  };

  it('is held against a new limit', async () => {
    const limits = [['--limit', 'rssBytes=99MB'], ['--limit', 'rssBytes=99MiB'], []];
    const results = await Promise.all(limits.map((flags) => report(saved(), '--fail-on', 'limit', ...flags)));
    assert.deepEqual(
      results.map(({ status }) => status),
      [123, 0, 2],
    );
  });

  it('says that a limit on processes cannot count those that were not seen', async () => {
    const story = new Story().add({ type: 'gap', reason: 'events-refused' }).spawn(1, 'sh').tick(100);
    const { status, stderr } = await report(story.save(path.join(t.scratchFolder(), 'a')), '--limit', 'processes=5');
    assert.match(stderr, /limit on processes was not fully checked/);
    assert.equal(status, 0);
  });

  it('takes new roles, from names where it has no command lines', async () => {
    const roles = ['--role', 'big=big\\.c', '--role', 'compiler=^cc'];
    const [full, bare] = await Promise.all([report(saved(), ...roles), report(saved({ argv: null }), ...roles)]);
    assert.deepEqual([full.roles[0].name, bare.roles[0].name], ['big', 'compiler']);
    assert.match(bare.stderr, /no command lines[^]+--role big matched no process/);
  });

  it('takes new thresholds, in a comparison too', async () => {
    const files = [saved(), saved({ cpuMs: 10, kernelMs: 90 })];
    const [usual, eager] = await Promise.all(
      [[], ['--threshold', 'spinMs=1000', '--role', 'big=big']].map((flags) => t.cli(['compare', ...flags, ...files])),
    );
    assert.doesNotMatch(usual.stdout, /kernel-spin/);
    assert.match(eager.stdout, /did not have: kernel-spin in big/);
  });
});
