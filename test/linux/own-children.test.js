// The host's own children, which Node reaps before their zombies can be read.
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const { once } = require('node:events');
const { watch } = require('../..');
const t = require('../support');

/** A subject's own account leaves out its exit, which takes a few ms if it has memory to free. */
const assertNear = (cpuMs, usedMs) => t.assertBetween(cpuMs, usedMs - 5, usedMs + 25, 'the CPU time');
const sh = (script, options) => t.converse(t.spawnOwned('sh', ['-c', script], options));

for (const processEvents of [true, false]) {
  describe(`a child of the host, ${processEvents ? 'with process events if allowed' : 'by polling'}`, () => {
    it('counts from its birth to its end, in less than one interval', async () => {
      const child = t.start('alloc 43 burn 60 usage');
      const { cpuMs, peakRssBytes, exitCode } = await watch(child, { processEvents }).done;
      assertNear(cpuMs, ...(await child.heard('usage')));
      t.assertBetween(peakRssBytes, 43e6, 47e6, 'the memory');
      assert.equal(exitCode, 0);
    });

    it('has all its time, and is not called complete, if it ended before it was watched', async () => {
      const child = t.start('repeat 3 [ fork [ burn 15 ] reap ] usage');
      while (t.statFields(child.pid)[0] !== 'Z');
      const { cpuMs, processes } = await watch(child, { processEvents }).done;
      assertNear(cpuMs, ...(await child.heard('usage')));
      assert.deepEqual([processes.total, processes.complete], [1, false]);
    });

    it('gets its own time and memory as one of 12 tasks, four at a time', async () => {
      const sampler = t.observe(watch(process.pid, { processEvents }));
      let peaksSeen = 0;
      const work = async (lane) => {
        for (let i = 0; i < 3; i++) {
          const child = t.start(`alloc ${10 + 10 * lane} burn ${20 + 20 * lane} usage`);
          const { cpuMs, estimatedMs, peakRssBytes, processes, leftRunning } = await sampler.track(child).done;
          const [usedMs] = await child.heard('usage');
          // Of two that are reaped together, only the sum is known.
          t.assertBetween(cpuMs, usedMs - 5 - estimatedMs, usedMs + 25 + estimatedMs, 'the CPU time');
          // On a crowded machine, one may end before the sampling thread gets a core.
          if (peakRssBytes !== null) t.assertBetween(peakRssBytes / 1e6, 0, 14 + 10 * lane, 'the memory');
          if (peakRssBytes / 1e6 >= 10 + 10 * lane) peaksSeen++;
          assert.deepEqual([processes.total, leftRunning], [1, []]);
        }
      };
      await t.each([0, 1, 2, 3], work);
      assert.equal((await sampler.stop()).tasks.length, 12);
      t.assertBetween(peaksSeen, 6, 12, 'the number of peaks that were seen');
    });

    const daemons = {
      'its streams': ['(setsid sleep 600 & echo daemon $!)', { detached: false }],
      'its session': ['(sleep 600 </dev/null >/dev/null 2>&1 & echo daemon $!)', {}],
    };
    for (const [mark, [script, options]] of Object.entries(daemons)) {
      it(`keeps a daemon that it started at once, which has ${mark}, and takes no other`, async () => {
        const sampler = t.observe(watch(process.pid, { processEvents }));
        const [child, other] = [sh(script, options), sh(script, options)];
        const task = sampler.track(child);
        const pids = [...(await child.heard('daemon')), ...(await other.heard('daemon'))];
        t.afterTest(() => pids.forEach(t.killQuietly));
        assert.deepEqual(
          (await task.done).leftRunning.map(({ pid }) => pid),
          [pids[0]],
        );
      });
    }
  });
}

describe('a child of the host', () => {
  it('does not get the time of one that is not watched', async () => {
    const child = t.start('wait');
    const sampler = watch(child, { intervalMs: 3_600_000, processEvents: false });
    const other = t.start('burn 150 say burnt wait');
    await other.heard('burnt');
    await sampler.sampleNow();
    // Node reaps both before the next sample.
    for (const each of [child, other]) each.kill('SIGKILL');
    while ([child, other].some(({ pid }) => t.statFields(pid)[0] !== 'Z'));
    const { cpuMs } = await sampler.done;
    t.assertBetween(cpuMs, 0, 20, 'the CPU time');
  });

  it('is sampled while the rest of procscope loads', async () => {
    const peakRssBytes = await t.inNode(
      async ({ watch }, subject) => {
        const [fs, Module] = [require('node:fs'), require('node:module')];
        const child = require('node:child_process').spawn(subject, ['alloc', '43', 'burn', '150']);
        const load = Module._load;
        Module._load = (request, ...rest) => {
          if (request.endsWith('/analysis')) while (!/\) Z/.test(fs.readFileSync(`/proc/${child.pid}/stat`, 'utf8')));
          return load(request, ...rest);
        };
        return (await watch(child, { intervalMs: 10 }).done).peakRssBytes;
      },
      { input: t.SUBJECT },
    );
    t.assertBetween(peakRssBytes, 43e6, 47e6, 'the memory');
  });

  it('counts from the start of the capture once the host has heard from it', async () => {
    const child = t.start('burn 10 say ready wait');
    await once(child.stdout, 'data');
    assert.ok((await (await t.watching(child)).stop()).cpuMs < 5);
  });

  it('is seen from its birth if it starts as soon as watch() has returned', async () => {
    const sampler = t.observe(watch(process.pid));
    spawnSync(t.SUBJECT, t.steps('burn 50'));
    const { cpuMs, roles } = await sampler.stop();
    t.assertBetween(
      cpuMs - (roles.find(({ name }) => name.startsWith('node'))?.cpuMs ?? 0),
      29,
      80,
      "the child's time",
    );
  });

  it('is taken from inside a subprocess of execa', async () => {
    const child = t.start('exit 7');
    const subprocess = Object.assign(Promise.resolve(), { pid: child.pid, nodeChildProcess: child });
    assert.equal((await watch(subprocess).done).exitCode, 7);
  });
});
