const assert = require('node:assert/strict');
const { capabilities } = require('../..');
const t = require('../support');

// Where times come in 10 ms ticks, so does the error of each figure.
const { clockStepMs, platform, sources } = capabilities();
const slackMs = sources.cpuClock ? 5 : 3 * clockStepMs;
const assertNear = (actual, expected, what) =>
  t.assertBetween(actual, expected * 0.98 - slackMs, expected * 1.02 + slackMs, what);
const kernelShare = ({ userMs, kernelMs }) => kernelMs / (userMs + kernelMs);

describe('CPU time', () => {
  it('tells a thread that spins in the kernel from one that computes, and totals within 2%', async () => {
    const sampler = t.launching(
      'thread [ name poller spin 1000 say poller wait ] thread [ name cruncher burn 1000 say cruncher wait ] join usage sleep 250',
    );
    // A thread takes with it what it used after its last reading, and the budget may put that reading off.
    for (const name of ['poller', 'cruncher']) {
      const [pid, tid] = await sampler.heard(name);
      await sampler.find(pid, ({ threads }) =>
        threads.some((each) => each.tid === tid && each.cpuMs >= 1000 - slackMs),
      );
    }
    sampler.proceed();
    sampler.proceed();
    const summary = await sampler.done;
    const [usageMs] = await sampler.heard('usage');

    t.assertWithin(2, summary.cpuMs, usageMs, 'the total');
    const [poller, cruncher] = ['poller', 'cruncher'].map((name) => summary.threads.find((each) => each.name === name));
    // gVisor charges its own work on a call as user time.
    if (platform.kind !== 'gvisor') t.assertBetween(kernelShare(poller), 0.5, 1, "the poller's kernel share");
    t.assertBetween(kernelShare(cruncher), 0, 0.2, "the cruncher's kernel share");
    for (const thread of [poller, cruncher]) t.assertBetween(thread.cpuMs, 1000 - slackMs, 1050, thread.name);
    t.assertBetween(summary.userMs + summary.kernelMs, 0.9 * summary.cpuMs, summary.cpuMs + 0.01, 'the split');
  });

  t.sideBySide((it) => {
    it('counts an older process from the first sample, and a newborn from its birth (case 14)', async () => {
      const child = t.start('as-old burn 300 say old wait spawn [ as-new burn 250 say new hold ] hold');
      await child.heard('old');
      const sampler = await t.watching(child, { intervalMs: 400 });
      child.proceed();
      const [pid] = await child.heard('new');
      await sampler.find(pid);
      const summary = await sampler.stop();

      t.assertBetween(t.roleNamed(summary, 'subject as-old').cpuMs, 0, 60, 'the older one');
      t.assertBetween(t.roleNamed(summary, 'subject as-new').cpuMs, 250 - slackMs, 330, 'the newborn');
      t.assertHighestRate(sampler.seen.sample, 15, 115);
    });

    it('notices a process that wakes after a long sleep, without a spike in the rate', async () => {
      const child = t.start('spawn [ as-sleeper say asleep wait burn 400 say done hold ] hold');
      const [pid] = await child.heard('asleep');
      // Without timers, a sweep finds it up to 250 ms late. Of three samplers that are out of step, one is over half that.
      const samplers = [];
      for (const runMs of [70, 70, 1200]) {
        const sampler = await t.watching(child);
        samplers.push(sampler);
        await t.until(() => sampler.seen.sample.at(-1).timeMs > runMs);
      }
      child.proceed();
      await child.heard('done');

      await t.each(samplers, async (sampler) => {
        await sampler.find(pid, ({ cpuMs }) => cpuMs >= 400 - slackMs);
        assertNear((await sampler.stop()).cpuMs, 400, 'the total');
        t.assertHighestRate(sampler.seen.sample, 30, 130);
      });
    });

    it("spreads each role's time over a timeline that adds up", async () => {
      const summary = await t.launching('sleep 400 burn 200').done;
      const { stepMs, cpuMs } = summary.timeline;
      const sum = (values) => values.reduce((a, b) => a + b, 0);

      assert.equal(cpuMs.length, Math.ceil(summary.durationMs / stepMs));
      t.assertWithin(0.1, sum(cpuMs), summary.cpuMs, "the tree's timeline");
      t.assertWithin(0.1, sum(summary.roles[0].timeline), summary.roles[0].cpuMs, "the role's timeline");
      assert.ok(sum(cpuMs.slice(0, Math.floor(390 / stepMs))) < 0.3 * summary.cpuMs, 'little while it slept');
    });
  });

  it('keeps rates right while the event loop blocks (case 15)', async () => {
    const sampler = await t.watching(t.start('burn 1e9'));
    for (let block = 0; block < 2; block++) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
      await sampler.sampled();
    }
    const summary = await sampler.stop();

    assert.ok(summary.sampling.samples > 40, 'sampling went on');
    t.assertHighestRate(sampler.seen.sample, 30, sources.cpuClock ? 110 : 130);
  });

  it('adds up a thread at 30% duty when sampled every millisecond (case 17)', async () => {
    const sampler = t.launching('repeat 100 [ burn 3 sleep 7 ] clock hold', { intervalMs: 1, cpuBudgetPercent: 100 });
    const [clockMs] = await sampler.heard('clock');
    const summary = await sampler.stop();
    const { sample: samples } = sampler.seen;

    const readings = samples.flatMap(({ active }) => active.flatMap(({ threads }) => threads[0]?.cpuMs ?? []));
    assertNear(readings.at(-1), clockMs, "the thread's readings");
    assertNear(summary.cpuMs, clockMs, 'the total');
    t.assertNeverFalls(samples);
    t.assertHighestRate(samples, 15, 110);
  });
});
