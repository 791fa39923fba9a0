// Races for the tree's total on the real kernel. test/simulator runs thousands more, and these keep it honest.
const assert = require('node:assert/strict');
const t = require('../support');
const { assertBriefChildrenCount, watchToEnd } = require('../support/totals');

describe("the tree's total in a race, with process events", () => raceTests({}));
describe("the tree's total in a race, by polling", () => raceTests({ processEvents: false }));

function raceTests(mode) {
  it('includes 200 brief children and a long one, at 1 ms (case 16)', () =>
    assertBriefChildrenCount({ ...mode, intervalMs: 1 }));

  it('does not take a process for ended while another of its threads execs', async () => {
    for (let round = 0; round < 5; round++) {
      const summary = await t.launching('exec-again 1000', { ...mode, intervalMs: 1, cpuBudgetPercent: 100 }).done;
      assert.deepEqual([summary.processes.total, summary.exitCode, summary.gaps], [1, 0, []]);
    }
  });

  for (const depth of [300, 600]) {
    it(`loses nothing of a chain of ${depth} processes, each of which waits for the next`, async () => {
      const { summary, usageMs } = await watchToEnd(`relay ${depth} 3`, mode);
      t.assertBetween(summary.cpuMs, usageMs - 30, usageMs + 5, 'the total');
    });
  }

  it('counts nothing twice when generations end between two samples', async () => {
    const family = 'fork [ fork [ fork [ burn 150 ] reap ] burn 50 reap ] reap';
    const { summary, usageMs } = await watchToEnd(`repeat 4 [ ${family} ]`, { ...mode, intervalMs: 60 });
    t.assertBetween(summary.cpuMs, usageMs - 30, usageMs + 5, 'the total');
  });

  it('counts nothing twice when a subreaper takes a child that we still think is its parent’s', async () => {
    const script = 'subreaper fork [ fork [ burn 400 sleep 250 ] burn 400 sleep 240 ] reap-all';
    const { summary, usageMs } = await watchToEnd(script, { ...mode, intervalMs: 200 });
    t.assertBetween(summary.cpuMs, usageMs - 30, usageMs + 5, 'the total');
  });

  it('counts nothing twice when an orphan is reaped many generations up', async () => {
    const sampler = t.launching('chain 10 fork [ fork [ burn 300 sleep 30 ] sleep 450 ] reap sleep 200', mode);
    t.assertBetween((await sampler.done).cpuMs, 295, 345, 'the total');
  });

  it('is not held back by a child that nobody waited for', async () => {
    const unwaited = 'fork [ ignore-children fork [ burn 300 sleep 150 ] reap ] reap sleep 250';
    const { summary, usageMs } = await watchToEnd(`${unwaited} repeat 150 [ fork [ burn 2 ] reap ]`, {
      ...mode,
      intervalMs: 50,
    });
    t.assertBetween(summary.cpuMs, usageMs + 240, usageMs + 320, 'the total');
  });
}
