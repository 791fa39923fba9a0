const assert = require('node:assert/strict');
const path = require('node:path');
const fs = require('node:fs');
const { capabilities, snapshot, watch } = require('../..');
const { PROCESS_COLUMNS } = require('../../dist/model/counters');
const t = require('../support');
const { unpackPage } = require('../support/page');

describe('Linux processes', () => {
  it('keeps names that look like the rest of a stat line (case 2)', async () => {
    for (const name of ['a) R 1 (b', '(sd-pam)', 'two\nlines', '']) {
      const root = t.start(['name', name, 'thread', '[', 'burn', '60', 'say', 'ready', 'hold', ']', 'hold']);
      await root.heard('ready');
      const [[found], [followed]] = await t.bothWays(root);
      for (const each of [found, followed]) {
        assert.deepEqual(
          [each.name, each.ppid, ...each.threads.map((thread) => thread.name)],
          [name, process.pid, name, name],
        );
      }
      t.assertBetween(found.cpuMs, 40, 100, 'its CPU time');
    }
  });

  it('ends a name that was cut inside a character with U+FFFD, in every output (case 3)', async () => {
    const [script, cut] = [['name', 'ééééééééé', 'burn', '100'], 'ééééééé\uFFFD'];
    const output = path.join(t.scratchFolder(), 'capture.ndjson');
    const { stdout, stderr } = await t.cli(['run', '--top=5', '--json=-', '--output', output, t.SUBJECT, ...script]);
    assert.equal(JSON.parse(stdout).threads[0].name, cut);
    assert.ok(stderr.includes(`${cut} in subject`));
    await t.each(['markdown', 'html'], async (format) => {
      const report = await t.cli(['report', output, '--top=5', '--format', format]);
      assert.ok(unpackPage(report.stdout).includes(cut), format);
    });
  });

  it('reads the command line again after exec, and counts all its time under the last role', async () => {
    const root = t.start([...t.steps('as-before wait burn 100 exec [ as-after say ready hold'), '', 'a b', ']']);
    const sampler = await t.watching(root);
    root.proceed();
    const exec = await t.until(() => sampler.seen.exec.find(({ role }) => role === 'subject as-after'));
    assert.deepEqual(
      [exec.id, ...exec.argv.slice(1)],
      [sampler.seen.spawn[0].id, 'as-after', 'say', 'ready', 'hold', '', 'a b'],
    );
    const { roles } = await sampler.stop();
    assert.deepEqual(
      roles.map(({ name, total, peak }) => [name, total, peak]),
      [['subject as-after', 1, 1]],
    );
    assert.ok(roles[0].cpuMs >= 80);
  });

  it('keeps a process alive whose main thread has ended (case 12)', async () => {
    const root = t.start('alloc 40 thread [ wait alloc 40 say spinning burn 1e9 ] exit-thread');
    const sampler = await t.watching(root);
    root.proceed();
    await root.heard('spinning');
    const found = await sampler.find(root.pid, ({ cpuMs, rssBytes }) => cpuMs > 300 && rssBytes > 78e6);
    assert.deepEqual([found.state, found.threadCount, sampler.seen.exit], ['running', 1, []]);
    assert.equal((await snapshot(root)).processes[0].role, 'subject alloc');
    t.assertHighestRate(sampler.seen.sample, 40, 130);
  });

  it('names the process of a thread id (case 18)', async () => {
    const root = t.start('thread [ say thread hold ] hold');
    const [, tid] = await root.heard('thread');
    await assert.rejects(watch(tid).done, {
      code: 'ERR_NOT_A_PROCESS',
      message: `${tid} is a thread of process ${root.pid}; use ${root.pid} instead`,
    });
  });

  t.sideBySide((it) => {
    it("does not count a parent's memory again in a child between vfork and exec", async () => {
      const sampler = t.launching('alloc 100 repeat 10 [ vfork [ sleep 15 ] ] vfork [ sleep 200 ]', { intervalMs: 2 });
      const summary = await sampler.done;
      assert.ok(summary.processes.total > 1);
      t.assertBetween(summary.peakRssBytes, 95e6, 120e6, 'the peak');
    });

    it("does not take a parent's memory for the peak of a fork that is kept from its exec", async () => {
      // Its own vfork holds it as a slow disk, or a want of cores, would.
      const sampler = t.launching(
        'alloc 100 fork [ vfork [ sleep 200 ] exec [ as-small say ready wait ] ] alloc 5 reap',
      );
      const [pid] = await sampler.heard('ready');
      await sampler.find(pid, ({ role, rssBytes }) => role === 'subject as-small' && rssBytes > 0);
      sampler.proceed();
      await sampler.done;
      t.assertBetween(sampler.seen.exit.find((exit) => exit.pid === pid).peakRssBytes, 1, 20e6, 'its peak');
    });

    it('reads the RSS of an idle process again, after its pages were taken away', async () => {
      const file = path.join(t.scratchFolder(), 'mapped');
      fs.writeFileSync(file, Buffer.alloc(60e6));
      const root = t.start(['fork', '[', 'alloc', '12', 'map', file, 'say', 'ready', 'hold', ']', 'hold']);
      const [pid] = await root.heard('ready');
      const sampler = await t.watching(root);
      await sampler.find(pid, ({ rssBytes }) => rssBytes > 70e6);
      fs.truncateSync(file);
      const { rssBytes, cpuMs } = await sampler.find(pid, ({ rssBytes }) => rssBytes < 70e6);
      t.assertBetween(rssBytes, 12e6, 16e6, 'its RSS');
      t.assertBetween(cpuMs, 0, 1, 'its CPU time');
    });

    it("counts a thread's wake-ups and its time waiting for a core", async function () {
      t.requires(this, capabilities().sources.schedstat, 'schedstat');
      const script =
        'thread [ name napper repeat 100 [ sleep 1 ] hold ] thread [ burn 200 ] burn 200 sleep 400 say done hold';
      const root = t.converse(t.spawnOwned(t.SUBJECT, t.steps(`one-core say ready wait ${script}`)));
      await root.heard('ready');
      const sampler = await t.watching(root);
      root.proceed();
      await root.heard('done');
      await sampler.find(root.pid, ({ threads }) => threads.some((thread) => thread.contextSwitches >= 100));
      const { threads } = await sampler.stop();

      const napper = threads.find(({ name }) => name === 'napper');
      t.assertBetween(napper.wakeups, 90, 110, 'its wake-ups');
      assert.ok(napper.contextSwitches >= napper.wakeups);
      assert.ok(threads.find(({ tid }) => tid === root.pid).runQueueMs > 100);
    });
  });

  it('counts shared pages once in PSS', async () => {
    const root = t.start('alloc 60 repeat 3 [ fork [ hold ] ] say ready hold');
    await root.heard('ready');
    const summary = await (await t.watching(root, { pss: true })).stop();
    t.assertBetween(summary.peakRssBytes, 230e6, 280e6, 'RSS');
    t.assertBetween(summary.peakPssBytes, 58e6, 75e6, 'PSS');
    assert.equal(summary.roles[0].peakPssBytes, summary.peakPssBytes);
  });

  it("leaves a reaped child's I/O out of its parent's", async function () {
    t.requires(this, capabilities().sources.io, '/proc/PID/io');
    const root = t.start('wait write 10 fork [ write 300 ] reap write 10 say ready hold');
    const sampler = await t.watching(root);
    root.proceed();
    await root.heard('ready');
    await sampler.stop();
    for (const { processes } of [await snapshot(root), sampler.tree()]) {
      t.assertBetween(processes[0].writeBytes, 20_000, 20_100, 'bytes written');
    }
  });
});

describe('the counters of a process', () => {
  it('are each given both by a snapshot and by a sampler, or by neither', async () => {
    const root = t.start('say ready hold');
    await root.heard('ready');
    const unknown = ([process]) => PROCESS_COLUMNS.flatMap(({ name }) => (process[name] === null ? name : []));
    const [once, sampled] = (await t.bothWays(root)).map(unknown);
    assert.deepEqual(once, sampled);
    assert.ok(!once.includes('rssBytes') && once.includes('otherBytes'));
  });
});
