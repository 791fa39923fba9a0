// What is particular to the macOS source. On a Mac this runs on the real thing, and elsewhere on the stand-in.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { capabilities, killTree, launch, snapshot, watch } = require('../..');
const pidusage = require('procscope/pidusage');
const t = require('../support');
const { assertBriefChildrenCount, watchToEnd } = require('../support/totals');

const reasons = ({ gaps }) => gaps.map(({ reason }) => reason);

describe('on macOS', () => {
  describe('a capture', () => {
    it('names the platform, has null for what it is not given, and says that it is not complete', async () => {
      const sampler = t.launching('burn 50 say ready hold', { trace: true });
      const [pid] = await sampler.heard('ready');
      await sampler.sampleNow();
      const { readCalls, pssBytes, privateBytes, threads } = await sampler.find(pid);
      assert.deepEqual([readCalls, pssBytes, threads[0].runQueueMs, threads[0].wakeups], [null, null, null, null]);
      assert.ok(privateBytes > 0);
      const summary = await sampler.stop();
      assert.deepEqual([capabilities().platform.kind, summary.processes.complete], ['macos', false]);
      assert.deepEqual(reasons(summary).sort(), ['events-unavailable', 'trace-unavailable']);
    });

    it('counts 200 brief children and a long one, each once', () => assertBriefChildrenCount({ intervalMs: 1 }));

    it('counts nothing twice when generations end between two samples', async () => {
      const script = 'repeat 6 [ fork [ burn 30 fork [ burn 30 fork [ burn 40 ] reap ] reap ] reap ]';
      for (const intervalMs of [1, 45]) {
        const { summary, usageMs } = await watchToEnd(script, { intervalMs });
        t.assertBetween(summary.cpuMs, usageMs - 25, usageMs + 1, 'the total');
      }
    });

    it('counts an orphan once, and gives its parent none of it', async () => {
      const root = t.start('say ready wait fork [ fork [ say born sleep 200 burn 200 hold ] wait ] reap hold');
      await root.heard('ready');
      const sampler = await t.watching(root);
      root.proceed();
      const [pid] = await root.heard('born');
      await sampler.find(pid);
      root.proceed();
      await sampler.find(pid, ({ orphaned, cpuMs }) => orphaned && cpuMs >= 190);
      process.kill(pid, 'SIGKILL');
      await t.until(() => sampler.seen.exit.length === 2);
      t.assertBetween((await sampler.stop()).cpuMs, 190, 230, 'the total');
    });

    it('counts a process, its thread and its children once over an exec, which starts their counters again', async () => {
      const later = 'sleep 50 burn 100 fork [ burn 100 ] reap say done hold';
      const root = t.start(
        `burn 400 say ready wait burn 100 fork [ burn 100 ] reap sleep 100 exec [ as-later ${later} ]`,
      );
      await root.heard('ready');
      const sampler = await t.watching(root);
      root.proceed();
      await root.heard('done');
      const { cpuMs, threads } = await sampler.stop();
      const own = await sampler.find(root.pid, ({ role }) => role === 'subject as-later');
      t.assertBetween(own.cpuMs, 195, 225, 'its own time');
      const threadsMs = threads.reduce((sum, thread) => sum + (thread.pid === root.pid ? thread.cpuMs : 0), 0);
      t.assertBetween(threadsMs, 195, 225, "its threads' time");
      t.assertBetween(cpuMs, 370, 430, 'the total');
    });

    it('sees that a sleeping process has been stopped', async () => {
      const root = t.start('say ready hold');
      await root.heard('ready');
      const sampler = await t.watching(root);
      await sampler.find(root.pid, ({ state }) => state === 'sleeping');
      process.kill(root.pid, 'SIGSTOP');
      await sampler.find(root.pid, ({ state }) => state === 'stopped');
    });

    it('gives a brief child of the host all of its time', async () => {
      for (const intervalMs of [10, 1000]) {
        const child = t.start('burn 120 usage');
        const { cpuMs } = await watch(child, { intervalMs }).done;
        t.assertWithin(5, cpuMs, (await child.heard('usage'))[0], 'the total');
      }
    });

    it('takes no time from the account of a parent that ignores its children, and says so', async () => {
      const script = 'fork [ burn 30 ] wait ignore-children reap repeat 3 [ fork [ burn 50 ] sleep 100 ]';
      // On the stand-in, only a child that is already a zombie adds to that account.
      const { summary } = await watchToEnd(script, {}, ({ seen }) => seen.exit.length > 0);
      assert.ok(reasons(summary).includes('unwaited'));
      t.assertBetween(summary.cpuMs, 0, 200, 'the total');
    });

    it("has a zombie's status and final time", async () => {
      const root = t.start('say ready wait fork [ burn 100 exit 7 ] hold');
      await root.heard('ready');
      const sampler = await t.watching(root);
      root.proceed();
      const [{ exitCode, cpuMs }] = await t.until(() => sampler.seen.exit.length > 0 && sampler.seen.exit);
      assert.equal(exitCode, 7);
      t.assertBetween(cpuMs, 99, 115, 'its time');
    });

    it('calls a spin in the kernel a note, as traffic on pipes and sockets cannot be seen', async () => {
      const sampler = t.launching('spin 1e9', { thresholds: { spinMs: 1000 } });
      const [{ kind, severity, message }] = await once(sampler, 'finding');
      assert.deepEqual([kind, severity], ['kernel-spin', 'note']);
      assert.match(message, /I\/O cannot be seen here.*`sample \d+`/);
    });

    it('keeps no variable of the environment, whatever the arguments or the title', async () => {
      const env = { HIDDEN: 'value-of-the-environment', ...process.env };
      const bare = t.converse(t.spawnOwned(t.SUBJECT, ['say', 'ready', 'hold', ''], { argv0: '', env }));
      const code = 'process.title = "x".repeat(5000); console.log("ready"); process.stdin.resume()';
      const titled = t.converse(t.spawnOwned(process.execPath, ['-e', code, 'a', 'b'], { env }));
      await Promise.all([bare.heard('ready'), titled.heard('ready')]);
      const { processes } = await snapshot([bare.pid, titled.pid]);
      assert.deepEqual(processes[0].argv.slice(1, 4), ['say', 'ready', 'hold']);
      assert.doesNotMatch(JSON.stringify(processes), /HIDDEN|value-of/);
    });
  });

  describe("another user's process", () => {
    it('is refused as a target, left out of the machine with a gap, and still has its place in pidtree', async function () {
      const { root, wrapper } = t.asOrdinaryUser();
      t.requires(this, wrapper.length === 0 || fs.existsSync('/usr/bin/setpriv'), 'a user other than root');
      const found = await t.inNode(
        async ({ snapshot, watch }, root) => ({
          watched: await watch(1).done.catch(({ code }) => code),
          measured: await require(`${root}/dist/compat/pidusage`)(1).catch(({ code }) => code),
          shown: (await snapshot()).processes.some(({ pid }) => pid === 1),
          listed: (await require(`${root}/dist/compat/pidtree`)(1)).includes(process.pid),
          gaps: (await require(`${root}/dist/sampling/watch-machine`).watchMachine({}).stop()).gaps.map(
            ({ reason }) => reason,
          ),
        }),
        { root, wrapper, input: root, env: { NODE_OPTIONS: preloadForAnyUser() } },
      );
      assert.ok(found.gaps.includes('other-users'));
      assert.deepEqual(
        { ...found, gaps: [] },
        { watched: 'ERR_ACCESS_DENIED', measured: 'EPERM', shown: false, listed: true, gaps: [] },
      );
    });
  });

  it('pidusage gives the average since birth at first, as the original does', async () => {
    const child = t.start('burn 200 say ready hold');
    await child.heard('ready');
    const { cpu, ctime, elapsed } = await pidusage(child.pid);
    t.assertBetween(ctime, 195, 230, 'its CPU time');
    t.assertWithin(2, cpu, (100 * ctime) / elapsed, 'its rate');
  });

  it('killTree ends a tree that is forking and ignores SIGTERM, and spares a stranger', async () => {
    const stranger = t.start('wait say alive');
    const root = t.start('ignore-term repeat 40 [ fork [ fork [ say up hold ] hold ] sleep 5 ] hold');
    await t.until(() => root.lines.length >= 3);
    const closed = once(root, 'close');
    const { ended, survivors } = await killTree(root, { graceMs: 50 });
    assert.deepEqual([ended[0], survivors], [{ pid: root.pid, name: 'subject', signal: 'SIGKILL' }, []]);
    // Each process of the tree holds the pipe.
    await closed;
    stranger.proceed();
    await stranger.heard('alive');
  });

  it('run passes on a signal that it alone gets, and does not double one to its group', async () => {
    const steps = t.steps('count-interrupts ignore-term say ready wait');
    const json = path.join(t.scratchFolder(), 'summary.json');
    const cli = t.converse(t.startCli(['run', '--json', json, '--', t.SUBJECT, ...steps]));
    const interrupts = () => cli.lines.filter(([word]) => word === 'interrupt').length;
    await cli.heard('ready');
    process.kill(-cli.pid, 'SIGINT');
    await t.until(() => interrupts() === 1);
    // Signals are passed in order, so the first would have been doubled before this one ends the command.
    process.kill(cli.pid, 'SIGUSR2');
    await once(cli, 'close');
    assert.deepEqual([interrupts(), JSON.parse(fs.readFileSync(json, 'utf8')).exitSignal], [1, 'SIGUSR2']);
  });

  it("run keeps its own profiler's signals from the command", async () => {
    const flags = ['--cpu-prof', '--cpu-prof-dir', t.scratchFolder(), t.CLI, 'run', '--', t.SUBJECT, 'sleep', '200'];
    assert.equal((await t.finished(t.spawnOwned(process.execPath, flags))).status, 0);
  });

  it('a command that is stopped and continued has not ended', async () => {
    const sampler = t.converse(t.observe(launch(t.SUBJECT, t.steps('say ready wait exit 200'), { syscalls: true })));
    const [pid] = await sampler.heard('ready');
    process.kill(pid, 'SIGSTOP');
    await sampler.sampled(2);
    process.kill(pid, 'SIGCONT');
    sampler.proceed();
    assert.equal((await sampler.done).exitCode, 200);
  });
});

function preloadForAnyUser() {
  const preload = /as-darwin/.test(process.env.NODE_OPTIONS) && t.copyForAnyUser(path.join(__dirname, 'as-darwin.js'));
  return preload ? `--require "${preload}"` : '';
}
