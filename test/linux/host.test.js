// What the library does to the process that it runs in, and how it copes when that is in trouble.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const { capabilities, launch } = require('../..');
const t = require('../support');
const { withFault } = require('../support/programs');

async function sampleBusyChild({ launch }, file) {
  const sampler = launch(file, ['thread', '[', 'name', 'worker', 'burn', '500', ']', 'join'], { intervalMs: 10 });
  const samples = [];
  const startedAt = Date.now();
  sampler.on('sample', (sample) => samples.push(sample));
  return { summary: await sampler.done, samples, wallMs: Date.now() - startedAt };
}

function assertBusyChild({ summary, samples }) {
  t.assertBetween(summary.cpuMs, 480, 530, 'the total');
  t.assertBetween(summary.durationMs, 480, 10_000, 'the duration');
  t.assertHighestRate(samples, 30, 130);
  assert.deepEqual([summary.threads[0].name, summary.processes.total], ['worker', 1]);
}

/** For inNode: counts the sampling thread's reads while a tree goes from new to idle, and is swept. */
async function countIdleReads({ watch }, [root, options]) {
  const fs = require('node:fs');
  const t = require(`${root}/test/support`);
  const tree = t.start('repeat 50 [ fork [ thread [ say ready hold ] hold ] ] hold');
  const threadsOf = (pid) => fs.readdirSync(`/proc/${pid}/task`);
  await t.until(() => tree.lines.length === 50);
  const tids = [tree.pid, ...tree.lines.flatMap(([, pid]) => threadsOf(pid))];
  await t.until(() => tids.every((tid) => t.statFields(tid)[0] === 'S'));

  const sampler = watch(tree, options);
  const reach = async (ms) => {
    for await (const { timeMs } of sampler) if (timeMs > ms) return;
  };
  await reach(100);
  const tid = threadsOf('self').find((id) => fs.readFileSync(`/proc/self/task/${id}/comm`, 'utf8') === 'procscope\n');
  const reads = () => Number(/syscr: (\d+)/.exec(fs.readFileSync(`/proc/self/task/${tid}/io`, 'utf8'))[1]);
  const [startMs, before] = [performance.now(), reads()];
  await reach(1900);
  const result = { reads: reads() - before, spanMs: performance.now() - startMs };
  const { processes } = await sampler.stop();
  await t.cleanUp();
  return { ...result, total: processes.total };
}

describe('the host', () => {
  t.sideBySide((it) => {
    it('is not misled by a wall clock that jumps (case 8)', async () => {
      const result = await t.inNode(sampleBusyChild, { input: t.SUBJECT, env: withFault('clock-jump') });
      assert.ok(result.wallMs >= 3_600_000, 'the clock jumped');
      assertBusyChild(result);
    });

    it('keeps to its budget where its own CPU clock misses the samples', async () => {
      const sampleBriefly = async ({ watch }) => {
        const sampler = watch(process.pid, { intervalMs: 1, cpuBudgetPercent: 0.1 });
        await require('node:events').once(sampler, 'sample');
        await require('node:timers/promises').setTimeout(500);
        return (await sampler.stop()).sampling;
      };
      const { throttled, cpuMs } = await t.inNode(sampleBriefly, { env: withFault('no-own-cpu') });
      assert.ok(throttled > 0 && cpuMs > 1, `throttled ${throttled} times, for ${cpuMs} ms`);
    });

    it('gives a live process its RSS where stat says 0', async () => {
      const child = t.start('alloc 30 say ready hold');
      await child.heard('ready');
      const read = async ({ snapshot, watch }, pid) => [
        (await snapshot(pid)).processes[0].rssBytes,
        (await watch(pid).unref().sampleNow()).rssBytes,
      ];
      for (const bytes of await t.inNode(read, { input: child.pid, env: withFault('rough-rss') }))
        t.assertBetween(bytes, 30e6, 40e6, 'its RSS');
    });

    it('gets the same results when pread fails on /proc (case 22)', async () => {
      const result = await t.inNode(sampleBusyChild, { input: t.SUBJECT, env: withFault('espipe') });
      assert.ok(!result.summary.sources.includes('pread'));
      assertBusyChild(result);
    });
  });

  t.sideBySide((it) => {
    it('reports a full disk, and lets the command and the capture finish', async () => {
      const { status, stdout, stderr } = await t.cli([
        'run',
        '--output',
        '/dev/full',
        t.SUBJECT,
        ...t.steps('burn 200 say finished'),
      ]);
      assert.match(stdout, /^finished/);
      assert.match(
        stderr,
        /· exit 0 ·[^]+^procscope: \/dev\/full: The recording stopped early.*no space left on device/m,
      );
      assert.equal(status, 125);
    });

    it('keeps its signal handlers and its children, and is left with no timer', async function () {
      t.requires(this, capabilities().sources.cpuTimers && fs.existsSync('/proc/self/timers'), 'CPU timers');
      // In a new host, as this one already has whatever loading procscope, or a first capture, installs.
      const { before, during, status, after } = await t.inNode(
        async ({ held }, [root, subject]) => {
          const child = require('node:child_process').spawn(subject, 'wait burn 50 exit 5'.split(' '));
          const before = held();
          const { until, watching } = require(`${root}/test/support`);
          const sampler = await watching(process.pid);
          await until(() => held().timers > 0);
          const during = held();
          child.stdin.write('\n');
          const status = await require('node:events').once(child, 'exit');
          await sampler.stop();
          return { before, during, status, after: held() };
        },
        { root: require.resolve('../support/resources'), input: [t.ROOT, t.SUBJECT] },
      );
      const handlers = ({ signals }) => signals.filter((line) => !line.includes('Pnd'));
      assert.deepEqual(handlers(during), handlers(before));
      assert.deepEqual([status, after.timers], [[5, null], 0]);
    });

    it('starts no program, from loading to the Summary (case 1)', async function () {
      t.requires(this, capabilities().sources.processEvents, 'process events');
      // Only from outside does a program show that ran before the host's own capture began.
      const code = `const p = require(${JSON.stringify(t.ROOT)});
      p.capabilities();
      Promise.all([p.snapshot(), p.watch(process.pid).stop()]);`;
      const { exitCode, processes } = await launch(process.execPath, ['-e', code], { stdio: 'inherit' }).done;
      assert.deepEqual([exitCode, processes], [0, { total: 1, peak: 1, complete: true }]);
    });

    it('reads no file of an idle process', async function () {
      t.requires(this, capabilities().sources.cpuClock && capabilities().sources.io, 'CPU clocks and /proc/PID/io');
      // Outside a namespace, each stranger that starts costs a read, and pids that wrap round cost a search of the tree.
      t.requiresNamespaces(this);
      const ways = [
        { intervalMs: 10, processEvents: false },
        { intervalMs: 50, processEvents: true },
      ];
      await t.each(ways, async (options) => {
        const input = [t.ROOT, options];
        const { reads, spanMs, total } = await t.inNode(countIdleReads, { wrapper: t.IN_PID_NAMESPACE, input });
        assert.equal(total, 51);
        // At most loadavg on each tick. One read of each process would be 51 more.
        t.assertBetween(reads, 0, spanMs / options.intervalMs + 2, 'the number of reads');
      });
    });
  });
});
