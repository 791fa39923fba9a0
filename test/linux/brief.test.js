// What happens between two samples.
const assert = require('node:assert/strict');
const path = require('node:path');
const { replay } = require('../..');
const t = require('../support');
const { assertReplays, assertSound } = require('../support/invariants');
const { launchAndCollect, reasons } = require('../support/linux');

const LOOP = 'as-parent repeat 100 [ fork [ burn 3 ] reap ]';

describe('brief processes', () => {
  it('have their time under their parent when polled, live and in a replay', async () => {
    const output = path.join(t.scratchFolder(), 'capture');
    const sampler = t.launching(LOOP, { processEvents: false, intervalMs: 100, output });
    const summary = await sampler.done;
    const [{ parentRole, cpuMs }] = summary.briefChildren;
    assert.equal(parentRole, 'subject as-parent');
    t.assertBetween(cpuMs, Math.max(150, 0.9 * summary.unattributedMs), summary.cpuMs, 'their time');
    assertSound(sampler.seen, summary, 0);
    await assertReplays(output, sampler.seen, summary);
  });

  it('that nobody waits for are a gap, unless their time is measured', async () => {
    const gapsOf = async (options, PROCSCOPE_DISABLE, first) => {
      const input = [options, t.SUBJECT, ...t.steps(`${first} repeat 10 [ fork [ burn 30 ] reap ] sleep 30`)];
      const { summary } = await t.inNode(launchAndCollect, { env: { PROCSCOPE_DISABLE }, input });
      return reasons(summary).includes('unwaited');
    };
    const runs = [
      gapsOf({}, 'exitTimes', 'ignore-children'),
      gapsOf({ processEvents: false }, '', 'ignore-children'),
      gapsOf({ trace: true }, '', 'ignore-children'),
      gapsOf({}, 'exitTimes', 'as-waiting'),
    ];
    assert.deepEqual(await Promise.all(runs), [true, true, false, false]);
  });

  it('are all seen with the --trace that the report suggests', async () => {
    const run = (...flags) => t.cli(['run', '--no-process-events', ...flags, t.SUBJECT, ...t.steps(LOOP)]);
    assert.match((await run()).stderr, /at least \d+ process[^]+^brief children of subject[^]+run --trace/m);
    const { stderr } = await run('--trace');
    assert.match(stderr, /[·\n] ?101 processes, 2 at once[^]+Saw every process/);
    assert.doesNotMatch(stderr, /--trace/);
  });
});

describe('peak memory', () => {
  for (const mode of [{}, { processEvents: false }, { trace: true }]) {
    it(`of a task that ends between two samples is known, with ${JSON.stringify(mode)}`, async () => {
      const sampler = t.launching('alloc 42', { ...mode, intervalMs: 60_000 });
      const summary = await sampler.done;
      for (const { peakRssBytes } of [summary, summary.roles[0], sampler.seen.exit[0]])
        t.assertBetween(peakRssBytes, 42e6, 52e6, 'the peak');
    });
  }

  it('holds a spike that no sample saw (case 39)', async () => {
    const output = path.join(t.scratchFolder(), 'capture');
    const root = t.start('say ready wait spike 40 say done hold');
    await root.heard('ready');
    const sampler = await t.watching(root, { intervalMs: 60_000, output });
    root.proceed();
    await root.heard('done');
    const summary = await sampler.stop();
    t.assertBetween(Math.max(...sampler.seen.sample.map(({ rssBytes }) => rssBytes)), 1, 20e6, 'the readings');
    for (const { peakRssBytes } of [summary, summary.roles[0]]) t.assertBetween(peakRssBytes, 40e6, 50e6, 'the peak');
    assert.deepEqual(await replay(output), summary);
  });

  it('leaves out a spike from before the capture', async () => {
    const root = t.start('spike 40 say ready wait alloc 1 say done hold');
    await root.heard('ready');
    const sampler = await t.watching(root);
    root.proceed();
    await root.heard('done');
    t.assertBetween((await sampler.stop()).peakRssBytes, 1e6, 20e6, 'the peak');
  });
});
