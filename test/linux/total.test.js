const assert = require('node:assert/strict');
const t = require('../support');
const { assertBriefChildrenCount, watchToEnd } = require('../support/totals');

describe("the tree's total, with process events", () => totalTests({}));
describe("the tree's total, by polling", () => totalTests({ processEvents: false }));

function totalTests(mode) {
  it('includes 200 brief children and a long one (case 16)', () =>
    assertBriefChildrenCount({ ...mode, intervalMs: 100 }));

  it('counts children that were made with CLONE_PARENT once, and as no orphans', async () => {
    const script = 'fork [ repeat 100 [ sibling [ burn 5 ] ] ] reap-all';
    const { summary, usageMs, sampler } = await watchToEnd(script, mode);
    t.assertBetween(summary.cpuMs, usageMs - 30, usageMs + 5, 'the total');
    assert.deepEqual(
      sampler.seen.sample.flatMap(({ active }) => active).filter(({ orphaned }) => orphaned),
      [],
    );
  });

  it('leaves out what children used before the capture, whenever they are reaped', async () => {
    const root = t.start(
      'fork [ burn 150 ] reap fork [ burn 150 ] fork [ burn 300 say ready wait ] wait reap say done hold',
    );
    await root.heard('ready');
    await t.until(() => t.childrenOf(root.pid).some(({ state }) => state === 'Z'));
    const sampler = await t.watching(root, mode);
    root.proceed();
    root.proceed();
    await root.heard('done');
    t.assertBetween((await sampler.stop()).cpuMs, 0, 45, 'the total');
  });

  it('reports the exit of a child that is never waited for, with its final times (case 11)', async () => {
    const root = t.start('wait fork [ burn 200 usage exit 9 ] hold');
    const sampler = await t.watching(root, { ...mode, intervalMs: 50 });
    root.proceed();
    const exit = await t.until(() => sampler.seen.exit[0]);
    const [usageMs] = await root.heard('usage');
    t.assertBetween(exit.cpuMs, usageMs - 20, usageMs + 10, 'its CPU time');
    assert.equal(exit.exitCode, 9);
    assert.deepEqual(t.childrenOf(root.pid), [{ pid: exit.pid, state: 'Z' }]);
  });

  it('keeps a daemon that forks twice under launch, and its time (case 10)', async () => {
    const sampler = t.launching('fork [ fork [ burn 300 say daemon wait ] ] reap hold', { ...mode, intervalMs: 100 });
    const [pid] = await sampler.heard('daemon');
    const daemon = await sampler.find(pid, ({ orphaned }) => orphaned);
    assert.equal(daemon.ppid, process.pid);
    sampler.proceed();
    await t.until(() => sampler.seen.exit.some((event) => event.pid === pid));
    t.assertBetween((await sampler.stop()).cpuMs, 280, 330, 'the total');
  });
}
