// A crowd of quiet helpers is read seldom. What any of them does must be found all the same.
const assert = require('node:assert/strict');
const t = require('../support');

const PERIOD_MS = 250;
const pulse = (count) => `repeat ${count} [ sleep ${PERIOD_MS} burn 1 ]`;
const crowd = (odd) => `repeat 30 [ spawn [ as-helper ${pulse(1e6)} ] sleep 8 ] spawn [ ${odd} ] say ready hold`;

async function watchCrowd(odd, options) {
  const root = t.start(crowd(odd));
  await root.heard('ready');
  return [root, await t.watching(root, options)];
}

describe('in a crowd of quiet helpers', () => {
  t.sideBySide((it) => {
    it('their cost and their period are found', async () => {
      const [, sampler] = await watchCrowd('hold');
      const overhead = () => sampler.summary().findings.find(({ kind }) => kind === 'helper-overhead');
      const { processes, cpuPercentEach, periodMs } = (await t.until(overhead)).evidence;
      assert.equal(processes, 30);
      t.assertBetween(cpuPercentEach, 0.3, 0.6, 'the share of each');
      t.assertWithin(10, periodMs, PERIOD_MS, 'the period');
    });

    it('one that starts to work is read closely again, and has that time on its thread', async () => {
      const [root, sampler] = await watchCrowd(`as-odd thread [ ${pulse(12)} burn 300 say done hold ] hold`);
      const [pid, tid] = await root.heard('done');
      await sampler.find(pid, ({ threads }) => threads.some((each) => each.tid === tid && each.cpuMs >= 300));
      const readings = sampler.seen.sample.flatMap(({ active }) => active.filter((each) => each.pid === pid));
      const steps = readings.slice(1).map(({ cpuMs }, i) => cpuMs - readings[i].cpuMs);
      // A sweep alone would find most of the 300 ms at once.
      t.assertBetween(Math.max(...steps), 0, 150, 'the most that one reading found');
    });

    it('one that leaks is found', async () => {
      const [, sampler] = await watchCrowd('as-odd repeat 1e6 [ sleep 100 repeat 3 [ open-file ] ]');
      const { role, message } = await t.until(() => sampler.seen.finding.find(({ kind }) => kind === 'growth'));
      assert.equal(role, 'subject as-odd', message);
    });
  });
});
