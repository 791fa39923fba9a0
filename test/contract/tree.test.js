const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { capabilities, snapshot, watch } = require('../..');
const t = require('../support');

describe('following a tree', () => {
  it('finds a child of a thread that is not the main one, and reports its life (case 9)', async () => {
    const root = t.start('wait thread [ spawn [ as-child burn 100 say child wait ] reap ] hold');
    const sampler = await t.watching(root);
    root.proceed();
    const [pid] = await root.heard('child');
    const child = await sampler.find(
      pid,
      ({ role, rssBytes, cpuMs }) => role.endsWith('child') && rssBytes && cpuMs > 70,
    );
    assert.equal(child.ppid, root.pid);
    assert.equal(child.parentId, sampler.seen.spawn[0].id);

    root.proceed();
    const exit = await t.until(() => sampler.seen.exit.find((event) => event.pid === pid));
    assert.deepEqual([exit.id, exit.role], [child.id, 'subject as-child']);
    assert.ok(exit.cpuMs >= child.cpuMs && exit.peakRssBytes >= child.rssBytes);
    assert.equal(sampler.seen.spawn.filter((event) => event.pid === pid).length, 1);
  });

  t.sideBySide((it) => {
    it('finds the child of a process that has been idle', async () => {
      const root = t.start('spawn [ say parent wait spawn [ say child hold ] hold ] hold');
      await root.heard('parent');
      const sampler = await t.watching(root);
      await t.until(() => sampler.seen.sample.at(-1).timeMs > 1200);
      root.proceed();
      const [pid] = await root.heard('child');
      assert.equal((await sampler.find(pid)).ppid, (await root.heard('parent'))[0]);
    });

    it('follows a name through restarts', async () => {
      const name = `a-long-service-name-${process.pid}x`;
      const program = path.join(t.scratchFolder(), name + path.extname(t.SUBJECT));
      fs.copyFileSync(t.SUBJECT, program);
      const sampler = await t.watching({ name });
      assert.equal(sampler.summary().processes.total, 0);

      for (let run = 0; run < 2; run++) {
        const service = t.spawnOwned(program, t.steps('burn 300 wait'));
        await sampler.find(service.pid, ({ cpuMs }) => cpuMs > 270);
        service.stdin.end();
        await t.until(() => sampler.seen.exit.length > run);
      }
      assert.deepEqual((await sampler.stop()).processes, { total: 2, peak: 1, complete: false });
      t.assertHighestRate(sampler.seen.sample, 30, 140);
    });
  });

  it('keeps an orphan, marks it, and ends only when it does (case 10)', async () => {
    const root = t.start('spawn [ say child hold ] wait');
    const [pid] = await root.heard('child');
    const sampler = await t.watching(root);
    assert.equal((await sampler.find(pid)).orphaned, false);
    root.proceed();
    await sampler.find(pid, ({ orphaned }) => orphaned);
    await sampler.sampled(3);

    process.kill(pid, 'SIGKILL');
    const summary = await sampler.done;
    assert.deepEqual([summary.processes.total, summary.exitCode], [2, 0]);
    assert.deepEqual(sampler.tree().processes, []);
  });

  it('follows threads as they start and end', async () => {
    const root = t.start('wait thread [ name worker burn 200 say worker wait ] join hold');
    const sampler = await t.watching(root);
    root.proceed();
    const [, tid] = await root.heard('worker');
    const isWorker = (thread) => thread.tid === tid && thread.name === 'worker';
    const { threadCount } = await sampler.find(root.pid, ({ threads }) =>
      threads.some((thread) => isWorker(thread) && thread.cpuMs > 170),
    );
    root.proceed();
    await sampler.find(
      root.pid,
      (process) => process.threadCount === threadCount - 1 && !process.threads.some(isWorker),
    );
    assert.ok(isWorker((await sampler.stop()).threads[0]), 'an ended thread stays among the busiest');
  });

  it('samples the live targets and names the dead one (case 24)', async () => {
    const [alive, dead] = [t.start('hold'), t.start('exit 0')];
    await once(dead, 'close');
    const summary = await (await t.watching([dead.pid, alive.pid])).stop();
    assert.equal(summary.processes.total, 1);
    assert.deepEqual(
      summary.missing.map(({ pid, code }) => [pid, code]),
      [[dead.pid, 'ERR_NO_SUCH_PROCESS']],
    );
    await assert.rejects(watch(dead.pid).done, { name: 'ProcscopeError', code: 'ERR_NO_SUCH_PROCESS' });
    await assert.rejects(snapshot(dead.pid), { code: 'ERR_NO_SUCH_PROCESS' });
  });

  it('counts a process once when both it and its parent are targets', async () => {
    const root = t.start('spawn [ say child hold ] hold');
    const [pid] = await root.heard('child');
    const { processes } = await snapshot([pid, root.pid, pid]);
    assert.deepEqual(
      processes.map((process) => [process.pid, process.parentId]),
      [
        [root.pid, null],
        [pid, processes[0].id],
      ],
    );
  });

  it('reads memory, faults and I/O', async () => {
    const { sources } = capabilities();
    const root = t.start('say ready wait alloc 80 write 500 burn 30 hold');
    await root.heard('ready');
    const sampler = await t.watching(root);
    root.proceed();
    const seen = await sampler.find(root.pid, (p) => p.rssBytes > 78e6 && (!sources.io || p.writeCalls >= 500));

    assert.ok(seen.rssBytes < 100e6);
    assert.deepEqual(
      [seen.writeCalls, seen.writeBytes],
      sources.io ? [500, 500_000] : [null, sources.diskIo ? 0 : null],
    );
    assert.ok(sources.faults ? seen.pageFaults > 30 : seen.pageFaults === null);
    assert.equal(seen.pssBytes, null);
    const { peakRssBytes } = await sampler.stop();
    const highest = Math.max(...sampler.seen.sample.map((s) => s.rssBytes));
    // The peak can be the kernel's own mark, and with pages of 16 KiB its quick count can be 2 MB below that.
    t.assertBetween(peakRssBytes, highest, highest + (process.arch === 'arm64' ? 2.1e6 : 0), 'the peak');
  });
});

describe('snapshot', () => {
  it('gives counters from birth, with threads', async () => {
    const root = t.start('thread [ name worker burn 200 say worker wait usage hold ] hold');
    const [, tid] = await root.heard('worker');
    const [found, ...others] = (await snapshot(root)).processes;

    assert.deepEqual([found.pid, found.ppid, others], [root.pid, process.pid, []]);
    assert.equal(found.threadCount, found.threads.length);
    const worker = found.threads.find((thread) => thread.tid === tid);
    assert.equal(worker.name, 'worker');
    root.proceed();
    const [usageMs] = await root.heard('usage');
    for (const { cpuMs } of [found, worker]) t.assertBetween(cpuMs, 170, usageMs + t.TICKS_MS, 'CPU time');
  });

  it('lists every visible process when it has no target', async () => {
    const root = t.start('say ready hold');
    await root.heard('ready');
    const pids = (await snapshot()).processes.map(({ pid }) => pid);
    assert.ok(pids.includes(root.pid) && pids.includes(process.pid));
    assert.equal(new Set(pids).size, pids.length);
  });
});
