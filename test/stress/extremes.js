// Trees that are very deep or wide, and hosts that are held back.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const { setTimeout: delay } = require('node:timers/promises');
const { snapshot } = require('../..');
const t = require('../support');

describe('a huge tree', () => {
  it('finds all of a real chain 2,000 deep (case 5)', async function () {
    this.timeout(90_000);
    const root = t.start('chain 2000 say leaf hold');
    await root.heard('leaf');
    for (const processes of await t.bothWays(root)) {
      assert.equal(processes.length, 2001);
      processes.slice(1).forEach((process, i) => assert.equal(process.parentId, processes[i].id));
    }
  });

  it('finds every one of 5,000 processes that start while it looks (case 13)', async () => {
    const root = t.start('repeat 2500 [ fork [ hold ] ] say half repeat 2500 [ fork [ hold ] ] say all hold');
    await root.heard('half');
    const sampler = await t.watching(root, { intervalMs: 100, cpuBudgetPercent: 100, processEvents: false });
    await root.heard('all');
    assert.deepEqual((await sampler.stop()).processes, { total: 5001, peak: 5001, complete: false });
    assert.equal((await snapshot(root)).processes.length, 5001);
  });
});

describe('a host that is held back', () => {
  it('takes one late sample after it was stopped for 5 s, and no burst (case 20)', async () => {
    const host = t.startNode(
      async ({ watch }, pid) => {
        const sampler = watch(pid, { intervalMs: 10 });
        const samples = [];
        sampler.once('sample', () => console.error('sampling'));
        sampler.on('sample', (sample) => samples.push(sample) && sample.timeMs > 5500 && sampler.stop());
        return { sampling: (await sampler.done).sampling, samples };
      },
      { input: t.start('burn 1e9').pid },
    );
    const result = t.finished(host);
    await once(host.stderr, 'data');
    host.kill('SIGSTOP');
    await delay(5000);
    host.kill('SIGCONT');
    const { sampling, samples } = JSON.parse((await result).stdout);

    const after = samples.findIndex((sample, i) => sample.timeMs - samples[i - 1]?.timeMs > 4900);
    assert.ok(after > 0 && sampling.late >= 1);
    assert.ok(samples.slice(after).filter(({ timeMs }) => timeMs < samples[after].timeMs + 50).length <= 7);
    t.assertHighestRate(samples, 30, 130);
  });

  it('can still open files under ulimit -n 64, and gets its descriptors back (case 23)', async () => {
    const crowd = 'repeat 250 [ thread [ repeat 20 [ burn 0.1 sleep 10 ] ] fork [ sleep 300 ] ] join reap';
    const root = t.start(`wait repeat 2 [ ${crowd} ]`);
    const host = t.startNode(
      async ({ watch }, pid) => {
        const { readdirSync } = require('node:fs');
        const count = () => readdirSync('/proc/self/fd').length;
        console.error();
        const before = count();
        let most = 0;
        const sampler = watch(pid, { intervalMs: 5, cpuBudgetPercent: 100 });
        sampler.once('sample', () => console.error('sampling')).on('sample', () => (most = Math.max(most, count())));
        const { processes } = await sampler.done;
        return { extra: most - before, left: count() - before, total: processes.total };
      },
      { input: root.pid, wrapper: ['sh', '-c', 'ulimit -n 64; exec "$@"', 'sh'] },
    );
    const result = t.finished(host);
    host.stderr.on('data', (text) => text.includes('sampling') && root.proceed());
    const { extra, left, total } = JSON.parse((await result).stdout);
    t.assertBetween(extra, 0, 6, 'extra descriptors');
    assert.equal(left, 0);
    t.assertBetween(total, 300, 501, 'processes');
  });
});
