const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const { launch } = require('../..');
const t = require('../support');
const { launchAndCollect, launcherOf, reasons, tracerOf, usageIn, withSetIdSubject } = require('../support/linux');
const { openTerminal } = require('../support/terminal');

const TRACED = { trace: true };
const NO_EVENTS = { trace: true, processEvents: false };

describe('a traced command', () => {
  for (const [title, options, env] of [
    ['without process events', NO_EVENTS, {}],
    ['where process events work', TRACED, {}],
    ['with no optional source', TRACED, { PROCSCOPE_DISABLE: 'all' }],
  ]) {
    it(`gives an ordinary user each process with its arguments, status and peak, ${title}`, async () => {
      const user = t.asOrdinaryUser();
      const script = `i=0; while [ $i -lt 200 ]; do ${user.subject} exit $i; i=$((i + 1)); done; exec ${user.subject} usage`;
      const input = [{ ...options, intervalMs: 100 }, 'sh', '-c', script];
      const { summary, output, exits } = await t.inNode(launchAndCollect, { ...user, env, input });

      assert.deepEqual([summary.processes, summary.gaps], [{ total: 201, peak: 2, complete: true }, []]);
      assert.deepEqual(
        exits.slice(0, 200).map(({ argv, exitCode, peakRssBytes }) => [argv, exitCode, peakRssBytes > 1e5]),
        Array.from({ length: 200 }, (_, i) => [[user.subject, 'exit', String(i)], i, true]),
      );
      // The children's user and kernel times are each cut to ticks of 10 ms, and without clocks so are the shell's own.
      t.assertBetween(summary.cpuMs - usageIn(output), env.PROCSCOPE_DISABLE ? -40 : -20, 20, 'the error of the total');
      if (!env.PROCSCOPE_DISABLE) t.assertBetween(summary.unattributedMs / summary.cpuMs, 0, 0.03, 'the unowned share');
    });
  }

  t.sideBySide((it) => {
    it('has the true peak and time of a child that no sample saw', async () => {
      const script = 'spawn [ as-big alloc 42 burn 60 usage ] reap spawn [ as-small raise 11 ] reap';
      const sampler = t.launching(script, { ...NO_EVENTS, intervalMs: 60_000 });
      await sampler.done;
      const [big, small] = sampler.seen.exit;
      t.assertBetween(big.peakRssBytes, 42e6, 46e6, 'its peak');
      const [usedMs] = await sampler.heard('usage');
      t.assertBetween(big.cpuMs, usedMs - 5, usedMs + 100, 'its CPU time, with that of its exit');
      assert.deepEqual([big.estimatedMs, small.exitSignal, small.peakRssBytes < 4e6], [0, 'SIGSEGV', true]);
    });

    it('follows threads that fork and exec, siblings, orphans and children that nobody waits for', async () => {
      const script = `thread [ fork [ exit 1 ] reap ] join fork [ sibling [ exit 2 ] exit 3 ] reap-all
        fork [ fork [ sleep 20 exit 4 ] exit 5 ] reap vfork [ exec-again 4 ] reap
        ignore-children fork [ burn 30 exit 6 ] wait`;
      const sampler = t.launching(script, NO_EVENTS);
      await t.until(() => sampler.seen.exit.length === 7);
      sampler.proceed();
      const { processes, cpuMs } = await sampler.done;
      assert.deepEqual([processes.total, processes.complete], [8, true]);
      assert.deepEqual(sampler.seen.exit.map(({ exitCode }) => exitCode).sort(), [0, 0, 1, 2, 3, 4, 5, 6]);
      assert.ok(cpuMs >= 30, `the total is ${cpuMs}`);
    });

    it('has the peak of each child that never execs', async () => {
      const sampler = t.launching('repeat 100 [ fork [ ] reap ]', { ...NO_EVENTS, intervalMs: 60_000 });
      await sampler.done;
      assert.deepEqual(
        sampler.seen.exit.filter(({ peakRssBytes }) => !peakRssBytes),
        [],
      );
    });

    it('does not stop at system calls', async () => {
      const { threads } = await t.launching('write 200000', TRACED).done;
      t.assertBetween(threads[0].wakeups, 0, 19, 'its wake-ups');
    });

    it('fails as any other when it cannot be run', async () => {
      await assert.rejects(launch('no-such-program', [], TRACED).done, { code: 'ERR_COMMAND_NOT_FOUND' });
    });
  });

  it('has its spin named with `syscalls`, and is still followed afterwards', async () => {
    const script = 'thread [ name poller spin 1e9 ] wait fork [ exit 3 ] reap';
    const sampler = t.launching(`${script} hold`, { ...TRACED, syscalls: true });
    const [call] = await t.until(() => sampler.summary().threads.find(({ syscalls }) => syscalls?.length)?.syscalls);
    assert.match(call.name, /^epoll_p?wait$/);
    sampler.proceed();
    assert.equal((await t.until(() => sampler.seen.exit[0])).exitCode, 3);
    assert.deepEqual((await sampler.stop()).gaps, []);
  });

  it('gets each signal once, and stays stopped until it is continued', async () => {
    const sampler = t.launching('count-interrupts say ready burn 1e9', TRACED);
    const [pid] = await sampler.heard('ready');
    for (let sent = 1; sent <= 20; sent++) {
      sampler.kill('SIGINT');
      await t.until(() => sampler.lines.length > sent);
    }
    sampler.kill('SIGSTOP');
    await sampler.find(pid, ({ state }) => state === 'stopped');
    await sampler.sampled(5);
    const ticks = () => t.statFields(pid).slice(11, 13).join();
    const before = ticks();
    await sampler.sampled(10);
    assert.equal(ticks(), before);
    sampler.kill('SIGCONT');
    await t.until(() => ticks() !== before);
    sampler.kill('SIGTERM');
    assert.deepEqual([(await sampler.done).exitSignal, sampler.lines.length], ['SIGTERM', 21]);
  });

  it("sees its own children stop and continue, as a shell's job control needs", async () => {
    // With or without a tracer, `wait -f` can give the status of the stop again.
    const script = `set -m; sleep 60 & kill -STOP $!; wait $!; echo $?
      kill -CONT $!; kill $!; while kill -0 $!; do :; done; wait $!; echo $?`;
    const { output } = await launchAndCollect({ launch }, [TRACED, 'bash', '-c', script]);
    assert.equal(output, spawnSync('bash', ['-c', script]).stdout.toString());
    assert.equal(output, '147\n143\n');
  });

  it('is suspended by Ctrl-Z and resumed by fg', async function () {
    const args = ['run', '--trace', t.SUBJECT, ...t.steps('fork [ say prompt wait exit 3 ] reap say resumed exit 4')];
    const shell = 'set -m; "$@"; echo suspended $?; read line; fg; echo status $?; exec sleep 60';
    const terminal = openTerminal(this, args, { shell });
    const [, pid] = /^prompt (\d+)/m.exec(await terminal.shows(/^prompt \d+ /m));
    terminal.type('C-z');
    await terminal.shows(/suspended 148/);
    await t.until(() => /[Tt]/.test(t.statFields(pid)[0]));
    terminal.type('Enter', 'yes', 'Enter');
    assert.match(await terminal.shows(/status 4/), /^resumed \d[^]+2 processes/m);
  });

  t.sideBySide((it) => {
    it('is let go by stop(), and a stopped child stays stopped', async () => {
      const sampler = t.launching('fork [ say child raise 19 ] say ready wait fork [ ] reap-all exit 7', TRACED);
      const [[root], [child]] = await Promise.all([sampler.heard('ready'), sampler.heard('child')]);
      assert.notEqual(tracerOf(root), 0);
      await t.until(() => /[Tt]/.test(t.statFields(child)[0]));
      await sampler.stop();
      await t.until(() => tracerOf(root) + tracerOf(child) === 0 && t.statFields(child)[0] === 'T');
      process.kill(child, 'SIGCONT');
      sampler.proceed();
      assert.equal((await sampler.exited).exitCode, 7);
    });

    it('lets go of the daemons that it leaves running', async () => {
      const sampler = t.launching('fork [ fork [ say daemon hold ] ] reap wait', TRACED);
      const [daemon] = await sampler.heard('daemon');
      sampler.proceed();
      const { leftRunning, processes } = await sampler.done;
      assert.deepEqual([leftRunning.map(({ pid }) => pid), processes.complete], [[daemon], true]);
      await t.until(() => tracerOf(daemon) === 0 && t.statFields(daemon)[0] === 'S');
    });

    it('is polled from when its launcher is killed, and is not called complete', async () => {
      const sampler = t.launching('say ready raise 19 spawn [ as-late say late hold ] reap', TRACED);
      const [root] = await sampler.heard('ready');
      await Promise.all([sampler.started, sampler.find(root, ({ state }) => state === 'stopped')]);
      process.kill(launcherOf(root), 'SIGKILL');
      await t.until(() => tracerOf(root) === 0 && t.statFields(root)[0] === 'T');
      process.kill(root, 'SIGCONT');
      await sampler.find((await sampler.heard('late'))[0]);
      const summary = await sampler.stop();
      assert.deepEqual([reasons(summary).includes('trace-ended'), summary.processes.complete], [true, false]);
    });
  });

  it('says when a set-id program ran without its rights', async function () {
    const [user, setId] = withSetIdSubject(this);
    const run = async (program) => {
      const input = [TRACED, user.subject, ...t.steps(`fork [ become ${program} exit 3 ] reap`)];
      return (await t.inNode(launchAndCollect, { ...user, input })).summary;
    };
    const [summary, plain] = await Promise.all([run(setId), run(user.subject)]);
    assert.deepEqual([reasons(summary), summary.processes.complete, plain.gaps], [['trace-set-id'], true, []]);
    assert.match(summary.gaps[0].message, /sudo.*without --trace/);
  });

  describe('is polled where tracing is refused, and the gap says why:', () => {
    const input = [NO_EVENTS, t.SUBJECT, ...t.steps('fork [ wait ] reap exit 3')];
    const endOnceSeen = ({ launch }, [options, file, ...args]) => {
      const sampler = launch(file, args, options);
      return sampler.on('spawn', ({ id }) => id === 2 && sampler.stdin.end()).done;
    };
    const check = async (wrapper, reason) => {
      const summary = await t.inNode(endOnceSeen, { wrapper, input });
      assert.deepEqual([reasons(summary), summary.exitCode], [[reason], 3]);
      assert.deepEqual(summary.processes, { total: 2, peak: 2, complete: false });
    };

    it('by a seccomp filter', () => check([t.SUBJECT, 'refuse', 'ptrace', 'become'], 'trace-denied'));
    it('by another tracer', () => check([process.execPath, t.CLI, 'run', '--trace', '--'], 'trace-traced'));
  });

  it('runs on when `ulimit -f` ends the journal', async () => {
    const input = [NO_EVENTS, t.SUBJECT, ...t.steps('repeat 100 [ fork [ ] reap ] exit 3')];
    const wrapper = ['sh', '-c', 'ulimit -f 4; exec "$@"', 'sh'];
    const { summary } = await t.inNode(launchAndCollect, { wrapper, input });
    assert.deepEqual([reasons(summary), summary.exitCode, summary.processes.complete], [['trace-ended'], 3, false]);
  });
});
