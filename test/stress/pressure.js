// Trees that are too fast, and hosts that are short of something.
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const path = require('node:path');
const { capabilities, launch, snapshot } = require('../..');
const t = require('../support');
const { assertReplays, assertSound } = require('../support/invariants');

const limited = (...limits) => ['prlimit', ...limits, '--'];
const needsRoot = (test) =>
  t.requires(test, spawnSync('unshare', ['--pid', '--fork', '--mount', 'true']).status === 0, 'root');

/** The script ends by printing its usage. */
async function assertTotalHolds(sampler, percent = 2) {
  const summary = await sampler.done;
  t.assertWithin(percent, summary.cpuMs, (await sampler.heard('usage'))[0], 'the total');
  assertSound(sampler.seen, summary, 0);
  return summary;
}

describe('pressure', function () {
  this.timeout(t.scaled(90_000, 900_000));

  for (const processEvents of [true, false]) {
    describe(processEvents ? 'with process events' : 'by polling', () => {
      it('a storm of threads', async () => {
        const script = `repeat ${t.scaled(100, 5000)} [ repeat 100 [ thread [ burn 0.05 ] ] join ] usage`;
        const { processes } = await assertTotalHolds(t.launching(script, { intervalMs: 1, processEvents }));
        assert.equal(processes.total, 1);
      });

      it('a storm of forks, far faster than it is sampled', async () => {
        const forks = t.scaled(3000, 50_000);
        const script = `repeat 4 [ fork [ repeat ${forks} [ fork [ ] reap ] ] ] reap usage`;
        const sampler = t.launching(script, { intervalMs: 3_600_000, processEvents });
        const { processes, gaps } = await assertTotalHolds(sampler);
        // Events that pile up bring a sample forward, which may or may not be in time.
        const hasEvents = processEvents && capabilities().sources.processEvents;
        const lost = gaps.some(({ reason }) => reason === 'events-lost');
        assert.deepEqual([processes.complete, lost], [hasEvents && !lost, hasEvents && lost]);
        if (processes.complete) assert.equal(processes.total, 5 + 4 * forks);
      });

      for (const [pids, burnMs, rounds, leastPolledShare] of [
        [20, 1, t.scaled(60, 2000), 0.05],
        [1, 0.1, t.scaled(3000, 100_000), 0.005],
      ]) {
        it(`pids that are reused again and again, ${pids} at a time (case 7)`, async function () {
          needsRoot(this);
          const script = `repeat ${rounds} [ next-pid 500 repeat ${pids} [ fork [ burn ${burnMs} ] ] reap ] usage`;
          const { summary, seen, usageMs } = await t.inNode(
            async ({ launch }, [processEvents, file, ...args]) => {
              const sampler = launch(file, args, { intervalMs: 5, cpuBudgetPercent: 100, processEvents });
              const seen = { sample: [], spawn: [], exit: [] };
              for (const name in seen) sampler.on(name, (event) => seen[name].push({ ...event, active: 0, argv: 0 }));
              const output = require('node:stream/consumers').text(sampler.stdout);
              return { summary: await sampler.done, seen, usageMs: Number((await output).split(' ')[1]) };
            },
            { wrapper: t.IN_PID_NAMESPACE, input: [processEvents, t.SUBJECT, ...t.steps(script)] },
          );
          assertSound(seen, summary, 0);
          t.assertWithin(3, summary.cpuMs, usageMs, 'the total');
          assert.ok(new Set(seen.spawn.map(({ pid }) => pid)).size < 30);
          const total = pids * rounds + 1;
          if (processEvents) assert.deepEqual([summary.processes.total, summary.gaps], [total, []]);
          else t.assertBetween(summary.processes.total, leastPolledShare * (total - 1), total, 'processes');
        });
      }
    });
  }

  it('attaching to a tree in the middle of its forks', async () => {
    const root = t.start('repeat 3 [ thread [ repeat 1e9 [ fork [ fork [ burn 0.2 ] reap ] reap ] ] ] hold');
    for (let round = 0; round < t.scaled(30, 1000); round++) {
      const sampler = await t.watching(root, { intervalMs: 2, cpuBudgetPercent: 100 });
      await sampler.sampled(5);
      const summary = await sampler.stop();
      assertSound(sampler.seen, summary, sampler.tree().processes.length);
      t.assertBetween(summary.cpuMs, 0, summary.platform.cpus * summary.durationMs + 40, 'the total');
    }
  });

  it('attaching to a process as it starts a thread sees all that the thread starts', async function () {
    t.requires(this, capabilities().sources.processEvents, 'process events');
    for (let round = 0; round < t.scaled(300, 3000); round++) {
      const root = t.start(`sleep ${(round % 20) / 10} thread [ wait repeat 10 [ fork [ ] reap ] say done hold ] hold`);
      const sampler = await t.watching(root, { intervalMs: 1000 });
      root.proceed();
      await root.heard('done');
      assert.deepEqual((await sampler.stop()).processes, { total: 11, peak: 2, complete: true });
      await t.cleanUp();
    }
  });

  it('a JavaScript thread that is blocked while processes come and go (case 15)', async () => {
    const blockMs = t.scaled(4000, 60_000);
    const output = path.join(t.scratchFolder(), 'capture.ndjson');
    const script = `as-${'x'.repeat(4000)} repeat ${blockMs / 2} [ repeat 3 [ fork [ ] ] reap sleep 2 ] usage`;
    const sampler = t.launching(script, { intervalMs: 1, cpuBudgetPercent: 100, output });
    await sampler.sampled();
    const before = process.memoryUsage.rss();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, blockMs);
    t.assertBetween((process.memoryUsage.rss() - before) / 1e6, -Infinity, 80, 'the growth in MB');
    const summary = await assertTotalHolds(sampler);
    assert.ok(summary.sampling.dropped > 0 || !summary.sources.includes('processEvents'));
    await assertReplays(output, sampler.seen, summary);
  });

  it('a command line of 2 MB', async () => {
    const output = path.join(t.scratchFolder(), 'capture.ndjson');
    const filler = Array.from({ length: 16 }, () => `as-${'\x01"=é '.repeat(125_000 / 6)}`);
    const sampler = t.launching(['as-long', ...filler, 'say', 'ready', 'wait'], { output });
    const [pid] = await sampler.heard('ready');
    for (const { argv, role } of [await sampler.find(pid), ...(await snapshot(pid)).processes]) {
      assert.equal(role, 'subject as-long');
      t.assertBetween(argv.join(' ').length, 25_000, 32 * 1024, 'the length that is kept');
    }
    sampler.proceed();
    await assertReplays(output, sampler.seen, await sampler.done);
    await assert.rejects(launch(t.SUBJECT, ['x'.repeat(3e6)]).done, { message: /argument list too long/ });
  });

  it('a disk that fills in mid-capture leaves a recording that opens', async function () {
    needsRoot(this);
    const folder = t.scratchFolder();
    const { live, replayed } = await t.inNode(
      async ({ replay, watch }, [pid, output]) => {
        const sampler = watch(pid, { intervalMs: 1, output });
        sampler.on('sample', ({ timeMs }) => timeMs > 1000 && sampler.stop());
        return { live: await sampler.done, replayed: await replay(output) };
      },
      {
        input: [t.start('burn 1e9').pid, `${folder}/capture.ndjson`],
        wrapper: ['unshare', '--mount', 'sh', '-c', 'mount -t tmpfs -o size=8k none "$0" && exec "$@"', folder],
      },
    );
    assert.match(live.gaps.at(-1).message, /no space left/);
    assert.equal(replayed.gaps.at(-1).reason, 'recording-cut');
    t.assertBetween(replayed.sampling.samples, 10, live.sampling.samples - 10, 'the samples that were kept');
  });

  it('a host that runs out of descriptors loses no process and no CPU time (case 23)', async () => {
    const tree = t.converse(t.start('fork [ hold ] say ready wait fork [ burn 300 hold ] burn 300 hold'));
    await tree.heard('ready');
    const host = t.startNode(
      async ({ snapshot, watch }, [root, pid]) => {
        const fs = require('node:fs');
        const sampler = watch(pid, { intervalMs: 5, processEvents: false });
        const pidtree = require(`${root}/dist/compat/pidtree`);
        const until = async (condition) => {
          for await (const sample of sampler) if (condition(sample)) return;
        };
        await snapshot(pid);
        await until(() => true);
        let [exits, open] = [0, []];
        sampler.on('exit', () => exits++);
        // The sampler may give one back at any moment.
        const takeAll = () => {
          try {
            for (;;) open.push(fs.openSync('/dev/null'));
          } catch {
            return;
          }
        };
        takeAll();
        fs.writeSync(2, 'exhausted\n');
        const codeOf = (call) => (takeAll(), call().catch((error) => error.code));
        const codes = [await codeOf(snapshot), await codeOf(() => pidtree(-1)), await codeOf(() => watch(pid).done)];
        await until(({ cpuMs }) => cpuMs > 290);
        for (const fd of open) fs.closeSync(fd);
        await until(({ cpuMs, processCount }) => cpuMs > 590 && processCount === 3);
        return { codes, exits, cpuMs: (await sampler.stop()).cpuMs };
      },
      { input: [t.ROOT, tree.pid], wrapper: limited('--nofile=64') },
    );
    const result = t.finished(host);
    host.stderr.once('data', () => tree.proceed());
    const { stdout, stderr } = await result;
    const { codes, exits, cpuMs } = JSON.parse(stdout || assert.fail(stderr));
    assert.deepEqual([codes, exits], [Array(3).fill('ERR_SAMPLING_FAILED'), 0]);
    t.assertWithin(3, cpuMs, 600, 'the total');
  });

  it('no pending signals and no locked memory leave the totals right', async () => {
    const { root, subject, wrapper } = t.asOrdinaryUser();
    const summaries = await t.inNode(
      ({ launch }, file) => {
        const args = 'fork [ sleep 1500 burn 50 ] reap'.split(' ');
        return Promise.all(Array.from({ length: 8 }, () => launch(file, args, { intervalMs: 10 }).done));
      },
      { root, input: subject, wrapper: [...limited('--sigpending=0', '--memlock=0'), ...wrapper] },
    );
    for (const { cpuMs, processes, gaps } of summaries) {
      // Without events, the end of a reaped child's time comes in two parts, each cut to a tick of 10 ms.
      t.assertBetween(cpuMs, processes.complete ? 49 : 30, 70, 'the total');
      assert.deepEqual([processes.total, processes.complete], [2, gaps.length === 0]);
    }
    assert.ok(summaries.some(({ gaps }) => /^events-/.test(gaps[0]?.reason)));
  });

  it('a limit on threads gives a coded error, wherever it bites', async function () {
    needsRoot(this);
    const outcomes = new Set();
    // Probing the machine takes threads too, so the limit comes both before it and after.
    for (const input of [0, 1, 2, 3].flatMap((spare) => [false, true].map((probed) => ({ spare, probed })))) {
      const results = await t.inNode(
        async ({ capabilities, launch, snapshot, watch }, { spare, probed }) => {
          if (probed) capabilities();
          await require('node:fs/promises').access('/');
          const threads = require('node:fs').readdirSync('/proc/self/task').length;
          require('node:child_process').execFileSync('prlimit', [`--pid=${process.pid}`, `--nproc=${threads + spare}`]);
          const results = [];
          for (const call of [capabilities, snapshot, () => watch(process.pid).stop(), () => launch('true').done]) {
            results.push(await (async () => (await call(), 'worked'))().catch((error) => error.code));
          }
          return results;
        },
        // A user of its own, as the limit counts all of a user's threads.
        {
          root: t.asOrdinaryUser().root,
          input,
          wrapper: ['setpriv', '--reuid=61234', '--regid=61234', '--clear-groups'],
        },
      );
      for (const result of results) outcomes.add(result);
    }
    assert.deepEqual([...outcomes].sort(), ['ERR_LAUNCH_FAILED', 'ERR_SAMPLING_FAILED', 'worked']);
  });

  it('cost follows the tree beside 2,000 strangers, and 50 samplers share one scan (case 25)', async function () {
    // In a namespace, as each process that started elsewhere on the machine would cost a read.
    t.requiresNamespaces(this);
    const measure = async (_, root) => {
      const t = require(`${root}/test/support`);
      const tree = t.start('repeat 9 [ fork [ hold ] ] say ready hold');
      await tree.heard('ready');
      const countReads = (target, samplers) =>
        t.inNode(
          async ({ watch }, [root, target, count]) => {
            const { readCalls } = require(`${root}/test/support/resources`);
            const samplers = Array.from({ length: count }, () => watch(target, { intervalMs: 100 }));
            const reach = async (ms) => {
              for (const sampler of samplers) for await (const { timeMs } of sampler) if (timeMs > ms) break;
              return readCalls();
            };
            const [before, after] = [await reach(0), await reach(2500)];
            await Promise.all(samplers.map((sampler) => sampler.stop()));
            return after - before;
          },
          { input: [t.ROOT, target, samplers] },
        );
      await t.start('repeat 2000 [ fork [ hold ] ] say ready hold').heard('ready');
      const reads = [await countReads(tree.pid, 1)];
      for (const samplers of [1, 50]) reads.push(await countReads({ name: 'nothing' }, samplers));
      await t.cleanUp();
      return reads;
    };
    const [forTree, one, fifty] = await t.inNode(measure, { wrapper: t.IN_PID_NAMESPACE, input: t.ROOT });
    t.assertBetween(forTree, 1, 500, 'the reads for the tree');
    assert.ok(one > 2000 && fifty < 5 * one, `${one} reads for one sampler, and ${fifty} for fifty`);
  });
});
