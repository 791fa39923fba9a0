const assert = require('node:assert/strict');
const { once } = require('node:events');
const path = require('node:path');
const { capabilities, replay, watch } = require('../..');
const { render } = require('procscope/report');
const t = require('../support');

const host = async (options) => {
  const sampler = t.observe(watch(process.pid, options));
  await sampler.ready;
  return sampler;
};

describe('ready and sampleNow', () => {
  it('give the tree, and a fresh sample after its events, however long the interval', async () => {
    const root = t.start('say ready wait burn 60 spawn [ say child hold ] hold');
    await root.heard('ready');
    const sampler = t.observe(watch(root, { intervalMs: 3_600_000 }));
    await sampler.ready;
    assert.equal(sampler.tree().processes[0].pid, root.pid);
    root.proceed();
    const [pid] = await root.heard('child');
    const [first, second] = await Promise.all([sampler.sampleNow(), sampler.sampleNow()]);
    t.assertBetween(first.cpuMs, 40, Infinity, 'the CPU time');
    assert.ok(second.timeMs >= first.timeMs);
    assert.deepEqual(sampler.seen.sample.at(-1), second);
    assert.ok(sampler.seen.spawn.some((event) => event.pid === pid));
    const { durationMs } = await sampler.stop();
    assert.equal((await sampler.sampleNow()).timeMs, durationMs);
  });

  it('keep Node running for a sampler that would not', async () => {
    const count = await t.inNode(async ({ watch }) => {
      const sampler = watch(process.pid).unref();
      await sampler.ready;
      return (await sampler.sampleNow()).processCount;
    });
    assert.equal(count, 1);
  });

  it('reject, as a task does, when the child had ended', async () => {
    const child = t.start('exit 0');
    await once(child, 'exit');
    const sampler = watch(child);
    const task = (await host()).track(child);
    for (const promise of [sampler.done, sampler.ready, sampler.sampleNow(), task.done])
      await assert.rejects(promise, { code: 'ERR_NO_SUCH_PROCESS' });
    assert.equal(task.summary().processes.complete, false);
  });
});

describe('a task', () => {
  it('has live figures, ends with its root, and keeps its orphan', async () => {
    const output = path.join(t.scratchFolder(), 'tasks.ndjson');
    const sampler = await host({ output, keepMs: 1000 });
    assert.throws(() => sampler.save(output), { code: 'ERR_INVALID_ARGUMENT', message: /output/ });
    sampler.mark('first');
    const root = t.start('alloc 30 burn 80 spawn [ say daemon hold ] wait exit 3');
    const bystander = t.start('burn 300 say other hold');
    const task = sampler.track(root, { name: 'build' });
    const [[daemon]] = [await root.heard('daemon'), await bystander.heard('other')];
    t.afterTest(() => t.killQuietly(daemon));
    await sampler.sampleNow();
    const pids = () => task.tree().processes.map(({ pid }) => pid);
    assert.deepEqual(pids(), [root.pid, daemon]);
    assert.equal(task.summary().ended, false);
    t.assertBetween(task.summary().cpuMs, 70, 290, 'its CPU time');

    root.proceed();
    const result = await task.done;
    assert.deepEqual([result.name, result.exitCode, result.processes.total], ['build', 3, 2]);
    assert.deepEqual([result.leftRunning.map(({ pid }) => pid), pids()], [[daemon], [daemon]]);
    // Under Wine a process starts as a copy of its parent.
    t.assertBetween(result.peakRssBytes, 30e6, capabilities().platform.kind === 'wine' ? 400e6 : 80e6, 'its memory');

    const summary = await sampler.stop();
    assert.deepEqual([summary.tasks, summary.marks.map(({ name }) => name)], [[result], ['first']]);
    assert.deepEqual(await replay(output), summary);
    assert.match(await render(summary), /^build .* exit 3, left 1 running\nMarks: first at /m);
  });

  it('can be any object with a pid, joins the tree from outside, and ends with the capture', async () => {
    const [first, second] = [t.start('hold'), t.start('burn 200 usage wait burn 40 say done wait usage hold')];
    await second.heard('usage');
    const sampler = await t.watching(first);
    const task = sampler.track({ pid: second.pid });
    await sampler.sampleNow();
    second.proceed();
    await second.heard('done');
    await sampler.stop();
    const { ended, cpuMs, name } = await task.done;
    assert.deepEqual([ended, name.startsWith('subject')], [false, true]);
    t.assertBetween(cpuMs, 20, await t.mostUsedMs(second), 'what it used in the capture');
  });

  it('is refused with a clear error', async () => {
    const sampler = await host();
    const calls = [[{ name: 'x' }], [{ pid: undefined }], [0], [process.pid, { name: '' }], [process.pid, { x: 1 }]];
    for (const args of calls) assert.throws(() => sampler.track(...args), { code: 'ERR_INVALID_ARGUMENT' });
    assert.throws(() => sampler.mark(), { code: 'ERR_INVALID_ARGUMENT' });
    assert.throws(() => sampler.save('x'), /keepMs/);
    await sampler.stop();
    assert.throws(() => sampler.track(process.pid), /has ended/);
  });
});

describe('a supervisor', () => {
  it('hears of a limit, and saves the recent past, also after the end', async () => {
    const script = 'spawn [ say daemon hold ] wait repeat 5 [ spawn [ hold ] ] wait';
    const sampler = t.launching(script, { keepMs: 60_000, limits: { rssBytes: 1e10, processes: 6 } });
    await sampler.heard('daemon');
    await sampler.sampleNow();
    assert.deepEqual(sampler.seen.finding, []);
    sampler.proceed();
    const [{ kind, severity, evidence }] = await once(sampler, 'finding');
    assert.deepEqual([kind, severity, evidence.name], ['limit', 'warning', 'processes']);

    const file = path.join(t.scratchFolder(), 'recent.ndjson');
    await sampler.save(file);
    const saved = await replay(file);
    assert.deepEqual([saved.findings[0].kind, saved.processes.total, saved.exitCode], ['limit', 7, null]);
    await assert.rejects(sampler.save(path.join(file, 'x')), { code: 'ERR_OUTPUT_FAILED' });

    sampler.proceed();
    const summary = await sampler.done;
    await sampler.save(file);
    assert.deepEqual(await replay(file), summary);
  });
});
