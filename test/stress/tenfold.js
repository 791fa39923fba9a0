// The limits of a live capture and of its Summary. The long form goes to ten times each, and the quick one just past it.
const assert = require('node:assert/strict');
const { randomBytes } = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { replay, watch } = require('../..');
const { Keeper } = require('../../dist/recording/keeper');
const { readTimeline } = require('../../dist/recording/timeline');
const { render } = require('../../dist/render/render');
const { LogAligner } = require('../../dist/report/log/aligner');
const t = require('../support');
const { fakeCgroups } = require('../support/cgroups');
const { Story } = require('../support/story');

const past = (limit) => t.scaled(Math.ceil(1.2 * limit), 10 * limit);
const scratch = () => path.join(t.scratchFolder(), 'capture.ndjson');

function times(count, step) {
  return Array.from({ length: count }, (_, i) => step(i + 1));
}

describe('past its limit', function () {
  this.timeout(t.scaled(60_000, 1_200_000));

  it('tasks at once are refused, the others end well, and the Summary keeps 1,000', async () => {
    const roots = times(100, () => t.start('wait exit 7'));
    const output = scratch();
    const sampler = await t.watching(t.start('hold'), { output, intervalMs: 100 });
    const tasks = [];
    const refusals = times(past(10_000), (i) => {
      try {
        return void tasks.push(sampler.track(roots[i % roots.length].pid));
      } catch ({ code }) {
        return code;
      }
    }).filter(Boolean);
    assert.deepEqual([tasks.length, new Set(refusals)], [10_000, new Set(['ERR_TREE_TOO_LARGE'])]);
    await sampler.sampleNow();
    assert.equal(sampler.summary().tasks.length, 10_000);

    for (const root of roots) root.proceed();
    const ended = await Promise.all(tasks.map(({ done }) => done));
    assert.ok(ended.every(({ ended, processes }) => ended && processes.total === 1));
    await sampler.sampleNow();
    const last = sampler.track(t.start('hold').pid);
    await sampler.sampleNow();
    const summary = await sampler.stop();
    assert.deepEqual([summary.tasks.length, summary.omitted.tasks, (await last.done).ended], [1001, 9000, false]);
    assert.deepEqual(await replay(output), summary);
  });

  it('marks give way to later ones', async () => {
    const sampler = await t.watching(t.start('hold'));
    times(10_000, (i) => sampler.mark(String(i).padEnd(1000)));
    assert.throws(() => sampler.mark('x'.repeat(10_000)), { code: 'ERR_INVALID_ARGUMENT' });
    const { marks, omitted } = await sampler.stop();
    assert.deepEqual([marks.length, marks[0].name.trim(), omitted.marks], [1000, '9001', 9000]);
  });

  it('a loop that falls behind skips the oldest samples', async () => {
    const sampler = watch(t.start('hold').pid);
    const queue = sampler[Symbol.asyncIterator]();
    for (let count = 0; count < past(1000); count++) await sampler.sampleNow();
    const { durationMs } = await sampler.stop();
    const read = [];
    for await (const { timeMs } of queue) read.push(timeMs);
    assert.deepEqual([read.length, read.at(-1)], [1000, durationMs]);
  });

  it('what `keepMs` holds is shortened, and can be saved', async () => {
    const story = new Story().spawn(1, 'a');
    const keeper = new Keeper(1e9, story.analysis.tree);
    story.records.forEach((record) => keeper.add(record));
    story.records = { push() {} };
    const { add } = story;
    story.add = (record) => (add.call(story, record), keeper.add(record), story);
    const argv = ['x'.repeat(32_000)];
    times(past(2000), (i) =>
      story.add({ type: 'exec', id: 1, timeMs: story.timeMs, name: 'a', argv, role: 'a' }).tick(i % 2),
    );
    const file = scratch();
    await keeper.save(file);
    t.assertBetween(fs.statSync(file).size / 1e6, 32, 64, 'the size in MB');
    assert.equal((await replay(file)).gaps[0].reason, 'recording-shortened');
  });

  /** Children with 32 KB of arguments come and go while the host is held up, by a signal or in its event loop. */
  async function holdUp(children, isStopped) {
    const script = `say ready wait repeat ${children} [ spawn [ as-${'x'.repeat(32_000)} ] reap ] usage wait exit 7`;
    const blocked = path.join(t.scratchFolder(), 'blocked');
    if (!isStopped) fs.writeFileSync(blocked, '');
    const host = t.converse(
      t.startNode(
        async ({ launch }, [blocked, file, ...args]) => {
          const options = { trace: true, processEvents: false, stdio: 'inherit', intervalMs: 5, cpuBudgetPercent: 100 };
          const sampler = launch(file, args, options);
          await sampler.ready;
          while (require('node:fs').existsSync(blocked))
            Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
          const { exitCode, cpuMs, gaps } = await sampler.done;
          console.log('summary', exitCode, cpuMs, ...gaps.map(({ reason }) => reason));
        },
        { input: [blocked, t.SUBJECT, ...t.steps(script)] },
      ),
    );
    await host.heard('ready');
    if (isStopped) host.kill('SIGSTOP');
    const usage = once(host.stdout, 'data');
    host.proceed();
    await usage;
    host.kill('SIGCONT');
    fs.rmSync(blocked, { force: true });
    host.proceed();
    const [exitCode, cpuMs] = await host.heard('summary');
    assert.equal(exitCode, 7);
    t.assertWithin(3, cpuMs, (await host.heard('usage'))[0], 'the total');
    return host.lines.at(-1).slice(3);
  }

  it("the launcher's journal ends the tracing, and the total stays right", async () => {
    assert.ok((await holdUp(past(2100), true)).includes('trace-ended'));
  });

  it('the records that JavaScript has not collected lose processes, and the total stays right', async () => {
    assert.ok((await holdUp(past(1000), false)).includes('backlog'));
  });

  it('cgroups are not read, and their processes still are', async function () {
    t.requiresNamespaces(this);
    const count = past(64);
    const root = t.start(`repeat ${count} [ fork [ say ready repeat 1e9 [ burn 0.1 sleep 300 ] ] ] hold`);
    await t.until(() => root.lines.length >= count);
    const pids = t.childrenOf(root.pid).map(({ pid }) => pid);
    const { wrapper, write } = fakeCgroups({ membership: '0::/\n' });
    write('cgroup.controllers', 'memory\n');
    for (const pid of pids) {
      write(`${pid}/memory.max`, '100000000\n');
      write(`${pid}/membership`, `0::/${pid}\n`);
    }
    const output = scratch();
    const placed = await t.inNode(
      async ({ watch }, [output, root, ...pids]) => {
        const mounts = pids.map((pid) => `mount --bind /sys/fs/cgroup/${pid}/membership /proc/${pid}/cgroup`);
        require('node:child_process').execFileSync('sh', { input: mounts.join('\n') });
        const sampler = watch(root, { output });
        const ids = (pattern) =>
          new Set(Array.from(require('node:fs').readFileSync(output, 'utf8').matchAll(pattern), ([, id]) => id));
        // A process is placed when its descriptors are first counted.
        await new Promise((resolve) =>
          sampler.on('sample', () => ids(/"resources","id":(\d+),"descriptors":\d/g).size >= pids.length && resolve()),
        );
        await sampler.stop();
        return ids(/"cgroup","id":(\d+)/g).size;
      },
      { wrapper, input: [output, root.pid, ...pids] },
    );
    assert.deepEqual([placed, (await replay(output)).processes.total], [64, count + 1]);
  });

  it('commands of --on-finding are not run, and procscope says so', async () => {
    const log = path.join(t.scratchFolder(), 'log');
    const host = t.startNode(
      async ({ watch }, [file, pid, log]) => {
        const sampler = watch(pid);
        const responder = new (require(file).Responder)(sampler, { interval: 100, onFinding: `echo run >>${log}` });
        await sampler.ready;
        for (let role = 0; role < 200; role++) {
          sampler.emit('warning', { kind: 'kernel-spin', role: `role ${role}`, message: '', evidence: { pid } });
          // Enough for its save, and no turn of the event loop in which a command could end.
          await new Promise(process.nextTick);
        }
        await responder.finish();
        await sampler.stop();
      },
      { input: [require.resolve('../../dist/cli/on-finding/responder'), t.start('hold').pid, log] },
    );
    const { stderr } = await t.finished(host);
    assert.deepEqual(
      [stderr.match(/not running the command/g)?.length, fs.readFileSync(log, 'utf8')],
      [180, 'run\n'.repeat(20)],
    );
  });

  it('the text of a log is thinned', async () => {
    const timeline = await readTimeline(new Story().tick(1000).save(scratch()), {});
    const aligner = new LogAligner(timeline);
    times(past(16_000), () => aligner.add(`2026-01-05T10:00:00.500+01:00 ${'y'.repeat(1000)}`));
    t.assertBetween(aligner.finish().lines.length, 8000, 16_000, 'the lines that are kept');
  });

  it('findings, gaps, and what a task left running are cut', () => {
    const story = new Story({ command: ['a'] }).spawn(1, 'a');
    const spent = {
      cpuMs: 0,
      userMs: 0,
      kernelMs: 0,
      estimatedMs: 0,
      processes: 0,
      peakProcesses: 0,
      peakRssBytes: null,
    };
    story.add({ type: 'task', id: 1, timeMs: 0, name: 'a', pid: 1, processIds: [1], ...spent });
    times(500, (i) => story.add({ type: 'gap', reason: `reason ${i}` }));
    times(1000, (i) => story.spawn(1 + i, `spinner ${i}`, { parentId: 1 }));
    story.during(4000, () => times(1000, (i) => story.use(1 + i, { kernelMs: 100, readBytes: 0, writeBytes: 0 })));
    story.exit(1).add({ type: 'taskEnd', id: 1, timeMs: story.timeMs, exitCode: 0, exitSignal: null });
    const { findings, gaps, tasks } = story.tick().summary();
    t.assertBetween(findings.length, 50, 100, 'the findings');
    assert.deepEqual([gaps.length, tasks[0].leftRunning.length], [50, 100]);
  });

  if (!t.scaled(false, true)) return;

  it('a page lists the first 50,000 processes, and carries no recording that is too large', async () => {
    const story = new Story();
    story.analysis = { apply() {} };
    times(500_000, (i) => {
      story
        .spawn(i, 'job', { argv: ['job', randomBytes(150).toString('base64')] })
        .use(i, { userMs: 1 })
        .exit(i);
      if (i % 10 === 0) story.tick();
    });
    const file = story.save(scratch());
    const { processes, summary } = await readTimeline(file, {});
    assert.deepEqual([processes.length, summary.processes.total], [50_000, 500_000]);
    t.assertBetween((await render(file, { format: 'html' })).length / 1e6, 1, 30, 'the size of the page in MB');
  });
});
