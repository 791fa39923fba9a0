const assert = require('node:assert/strict');
const { getEventListeners, once } = require('node:events');
const path = require('node:path');
const { Worker } = require('node:worker_threads');
const { capabilities, launch, ProcscopeError, snapshot, watch } = require('../..');
const t = require('../support');

describe('Sampler', () => {
  it('ends with its tree: one end event, and the same Summary everywhere', async () => {
    const child = t.start('wait exit 7');
    const sampler = await t.watching(child);
    const ends = [];
    sampler.on('end', (summary) => ends.push(summary));
    assert.equal(sampler.summary().exitCode, null);
    child.proceed();
    const summary = await sampler.done;

    assert.equal(summary.exitCode, 7);
    assert.equal(summary.sampling.samples, sampler.seen.sample.length);
    assert.match(summary.startedAt, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}[+-]\d\d:\d\d$/);
    t.assertBetween(Date.now() - Date.parse(summary.startedAt), 0, 30_000, 'the age of the capture');
    for (const other of [...ends, await sampler.stop(), sampler.summary(), JSON.parse(JSON.stringify(summary))]) {
      assert.deepEqual(other, summary);
    }
    assert.equal(ends.length, 1);
  });

  it('refuses a child that has already ended, whose use is unknown', async () => {
    const child = t.start('exit 3');
    await once(child, 'close');
    await assert.rejects(watch(child).done, { code: 'ERR_NO_SUCH_PROCESS', message: /has ended/ });
  });

  it('stops at once whatever the interval, by stop, abort or dispose, and leaves the target running', async () => {
    const child = t.start('wait say alive');
    const controller = new AbortController();
    const options = { intervalMs: 3_600_000 };
    const signals = [controller.signal, AbortSignal.abort()];
    const samplers = [options, options, options, ...signals.map((signal) => ({ ...options, signal }))].map((each) =>
      watch(child, each),
    );
    samplers[0].stop();
    await samplers[1][Symbol.asyncDispose]();
    samplers[2][Symbol.dispose]();
    controller.abort();
    for (const { done } of samplers) assert.equal((await done).processes.total, 1);
    assert.deepEqual(getEventListeners(controller.signal, 'abort'), []);
    child.proceed();
    await child.heard('alive');
  });

  it('is an async iterable of samples', async () => {
    const sampler = t.observe(watch(t.start('hold'), { intervalMs: 5 }));
    const samples = [];
    for await (const sample of sampler) if (samples.push(sample) === 5) break;
    assert.deepEqual(samples, sampler.seen.sample.slice(0, 5));

    await sampler.sampled();
    for await (const sample of sampler) {
      samples.push(sample);
      sampler.stop();
    }
    assert.equal(samples.at(-1), sampler.seen.sample.at(-1));
    for await (const sample of sampler) assert.fail(`a sample after the end, at ${sample.timeMs}`);
  });

  t.sideBySide((it) => {
    it('keeps only the newest samples for a loop that falls behind', async () => {
      const sampler = t.observe(watch(t.start('hold'), { intervalMs: 1, cpuBudgetPercent: 100 }));
      const iterator = sampler[Symbol.asyncIterator]();
      await sampler.sampled(1050);
      await sampler.stop();
      const waiting = [];
      for await (const sample of iterator) waiting.push(sample);
      assert.deepEqual(waiting, sampler.seen.sample.slice(-1000));
    });

    it('lets Node exit when it is unref-ed, but not in the middle of stop()', async () => {
      const unref = ({ watch }) => watch(process.pid).unref() && 'left';
      assert.equal(await t.inNode(unref), 'left');
      const stop = async ({ watch }) => (await watch(process.pid).unref().stop()).processes.total;
      assert.ok((await t.inNode(stop)) >= 1);
      const ref = ({ watch }) =>
        new Promise((resolve) => {
          const sampler = watch(process.pid).unref().ref();
          sampler.on('sample', ({ timeMs }) => timeMs > 200 && resolve(sampler.stop().then(() => 'stayed')));
        });
      assert.equal(await t.inNode(ref), 'stayed');
    });

    it('slows down past its CPU budget, and says so', async () => {
      const child = t.start('hold');
      const free = await t.watching(child, { intervalMs: 1, cpuBudgetPercent: 100 });
      // On Linux, 0.7% nearly pays for every sample. gVisor can charge 30 ms for one, which must be paid off in time.
      const cpuBudgetPercent = { linux: 0.3, gvisor: 3 }[capabilities().platform.kind] ?? 0.7;
      const held = await t.watching(child, { intervalMs: 1, cpuBudgetPercent });
      const firstMs = held.summary().sampling.cpuMs;
      await t.until(() => held.summary().sampling.throttled > 3 && held.summary().durationMs > 1500);
      // The first sample is free, and a second's budget is there from the start. The rest is paid off before it goes on.
      const spentMs = held.summary().sampling.cpuMs - firstMs;
      await held.sampled(2);
      t.assertBetween(spentMs, 1, (cpuBudgetPercent / 100) * (held.summary().durationMs + 1000), 'its cost');

      // A slow machine also takes fewer samples, so the measure is a sampler beside it.
      const [slow, fast] = await Promise.all([held.stop(), free.stop()]);
      const pace = ({ sampling, durationMs }) => sampling.samples / durationMs;
      t.assertBetween(pace(slow), 0, 0.9 * Math.min(1, pace(fast)), 'samples for each millisecond');
      assert.equal(fast.sampling.throttled, 0);
    });
  });

  it('reports a failure to done, to error listeners and to loops, and to nobody else', async () => {
    const gone = t.start('exit 0');
    await once(gone, 'close');
    const sampler = watch(gone.pid);
    const loop = sampler[Symbol.asyncIterator]().next();
    const [error] = await once(sampler, 'error');
    assert.ok(error instanceof ProcscopeError);
    for (const outcome of [sampler.done, loop]) await assert.rejects(outcome, (thrown) => thrown === error);

    // An unhandled rejection, or an error event that nobody hears, would end this host with a failure.
    const unheard = await t.finished(t.startNode(({ watch }, pid) => void watch(pid), { input: gone.pid }));
    assert.deepEqual([unheard.status, unheard.stderr], [0, '']);
  });

  it('makes an uncaught exception of what a listener throws, and carries on', async () => {
    const result = await t.inNode(async ({ watch }) => {
      const caught = [];
      process.on('uncaughtException', (error) => caught.push(error.message));
      const sampler = watch(process.pid, { intervalMs: 5 });
      let count = 0;
      sampler.on('sample', () => {
        if (++count === 6) sampler.stop();
        if (count <= 2) throw new Error(`oops ${count}`);
      });
      return { caught, lost: (await sampler.done).sampling.samples - count };
    });
    assert.deepEqual(result, { caught: ['oops 1', 'oops 2'], lost: 0 });
  });

  it('runs beside others that watch the same tree', async () => {
    const child = t.start('say ready wait burn 200 say done hold');
    await child.heard('ready');
    const samplers = await Promise.all([5, 20, 50, 100].map((intervalMs) => t.watching(child, { intervalMs })));
    child.proceed();
    await child.heard('done');
    for (const sampler of samplers) t.assertBetween((await sampler.stop()).cpuMs, 180, 240, 'the total');
  });

  it('labels its own thread when it watches its host', async () => {
    const sampler = await t.watching(process.pid);
    await sampler.find(process.pid, ({ threads }) => threads.some(({ name }) => name === 'procscope'));
  });

  it('takes roles as patterns or as a function', async () => {
    const child = t.start('as-worker say ready hold');
    await child.heard('ready');
    const roleWith = async (roles) => (await snapshot(child, { roles })).processes[0].role;
    // Twice, as a global pattern remembers where it last matched.
    const patterns = { other: /nothing/, mine: /as-worker/g, late: /./ };
    assert.deepEqual([await roleWith(patterns), await roleWith(patterns)], ['mine', 'mine']);
    assert.equal(await roleWith(({ name }) => name.slice(0, 3)), 'sub');
    assert.equal(await roleWith(() => undefined), 'subject as-worker');
  });

  it('throws at once for a bad target or option', () => {
    const refused = (call, message) => assert.throws(call, { code: 'ERR_INVALID_ARGUMENT', message });
    for (const target of [
      undefined,
      0,
      -1,
      1.5,
      2 ** 32,
      '12',
      [],
      [1, NaN],
      {},
      { name: '' },
      { name: 'a', service: 'b' },
      { pid: '1' },
    ]) {
      refused(() => watch(target), /^the target must be/);
    }
    refused(() => watch(process.pid, { interval: 5 }), /unknown option "interval"/);
    refused(() => watch(process.pid, { intervalMs: 0.5 }), /intervalMs must be a number from 1 .*, not 0.5/);
    for (const options of [
      null,
      { intervalMs: '5' },
      { cpuBudgetPercent: 0 },
      { pss: 1 },
      { signal: {} },
      { roles: /a/ },
    ]) {
      refused(() => watch(process.pid, options), /must be/);
    }
    refused(() => snapshot(process.pid, { intervalMs: 5 }), /unknown option/);
    refused(() => launch('node', [], { shell: true }), /unknown option "shell"/);
    refused(() => launch('node', [1]), /array of strings/);
    refused(() => launch('node', ['a\0b']), /NUL/);
  });
});

describe('the package', () => {
  it('has the same exports for import and require', async () => {
    const imported = Object.keys(await import('procscope')).filter((name) => !/default|module/i.test(name));
    assert.deepEqual(imported.sort(), Object.keys(require('procscope')).sort());
  });

  it('loads no command, report, addon or other package on import', async () => {
    const loaded = await t.inNode(() => Object.keys(require.cache));
    assert.ok(loaded.includes(path.join(t.ROOT, 'dist', 'index.js')));
    assert.deepEqual(
      loaded.filter((file) => /node_modules|cli|report|\.node$/.test(path.relative(t.ROOT, file))),
      [],
    );
  });

  it('uses the sources that capabilities() lists', async () => {
    const { sources, clockStepMs } = capabilities();
    const summary = await watch(process.pid).stop();
    assert.ok(summary.sources.length > 0 && summary.sources.every((name) => sources[name]));
    // Whether process events are used depends on the target, and Windows' timer is no source of figures.
    const unused = Object.keys(sources).filter((name) => sources[name] && !summary.sources.includes(name));
    assert.deepEqual(
      unused.filter((name) => !['processEvents', 'highResolutionTimer'].includes(name)),
      [],
    );
    t.assertBetween(clockStepMs, 1, 16, 'the clock step');
  });

  it('gives full results with an empty PATH, and starts no program (case 1)', async () => {
    const summary = await t.inNode(
      async ({ snapshot, watch }) => {
        const sampler = watch(process.pid, { intervalMs: 1 });
        await snapshot();
        return sampler.stop();
      },
      { env: { PATH: '' } },
    );
    assert.equal(summary.processes.total, 1);
    assert.ok(summary.threads.length > 1 && summary.peakRssBytes > 1e6);
  });

  it('works in workers, and survives their termination in mid-sample (case 26)', async () => {
    const code = `require(${JSON.stringify(t.ROOT)})
      .watch(process.pid, { intervalMs: 1 })
      .on('sample', (sample) => require('node:worker_threads').parentPort.postMessage(sample.processCount))`;
    const threadsBefore = await samplingThreads();
    for (let round = 0; round < 4; round++) {
      const worker = new Worker(code, { eval: true });
      assert.ok((await once(worker, 'message'))[0] >= 1);
      await worker.terminate();
    }
    assert.equal(await samplingThreads(), threadsBefore);
  });

  it('lets its host call process.exit() in mid-sample (case 26)', async () => {
    const exit = ({ watch }) => void watch(process.pid, { intervalMs: 1 }).on('sample', () => process.exit(9));
    assert.equal((await t.finished(t.startNode(exit))).status, 9);
  });
});

async function samplingThreads() {
  const [host] = (await snapshot(process.pid)).processes;
  return host.threads.filter(({ name }) => name === 'procscope').length;
}
