const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { createInterface } = require('node:readline');
const { capabilities } = require('../..');
const t = require('../support');
const { withFault } = require('../support/programs');

const LAUNCHER = path.join(t.ROOT, 'build', 'Release', 'procscope-launcher');
const YAMA = '/proc/sys/kernel/yama/ptrace_scope';
const mayAttach = process.getuid() === 0 || !fs.existsSync(YAMA) || Number(fs.readFileSync(YAMA, 'utf8')) === 0;
const tracerOf = (pid) => Number(/TracerPid:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);

/** For inNode: runs a subject until a look or a refusal is in. */
async function lookOnce({ launch }, [file, ...args]) {
  const sampler = launch(file, args, { intervalMs: 10, syscalls: true });
  const isIn = ({ threads, gaps }) =>
    threads[0]?.syscalls?.length > 0 || gaps.some(({ reason }) => reason.startsWith('syscalls'));
  for await (const { timeMs } of sampler) if (timeMs > 15_000 || isIn(sampler.summary())) sampler.stop();
  sampler.kill('SIGKILL');
  return sampler.done;
}

function withFaultForAnyUser(fault) {
  const env = withFault(fault);
  const library = env.LD_PRELOAD.slice(process.env.LD_PRELOAD?.length ?? 0).trim();
  const copy = path.join(t.scratchFolder(), 'faults.so');
  fs.copyFileSync(library, copy);
  fs.chmodSync(path.dirname(copy), 0o755);
  return { ...env, LD_PRELOAD: env.LD_PRELOAD.replace(library, copy) };
}

/** A look lasts a few milliseconds, so this does not yield. */
function waitForLook(pid) {
  for (const deadline = performance.now() + 15_000; tracerOf(pid) === 0;)
    assert.ok(performance.now() < deadline, 'no look');
}

async function assertRunsOn(pid) {
  await t.until(() => tracerOf(pid) === 0);
  const ticks = () =>
    t
      .statFields(pid)
      .slice(11, 13)
      .reduce((sum, field) => sum + Number(field), 0);
  const before = ticks();
  await t.until(() => ticks() > before + 2);
  assert.match(t.statFields(pid)[0], /[RS]/);
}

/** A launcher that looks at the thread that `choose` gives, without a pause. `looks` leaves out refused ones. */
function keepLooking(pid, maySeize, choose, queued) {
  const launcher = t.spawnOwned(LAUNCHER, ['3'], { stdio: ['ignore', 'ignore', 'inherit', 'pipe'] });
  const channel = launcher.stdio[3].on('error', () => {});
  const ask = (count) => {
    const tid = choose();
    if (tid) channel.write(`look ${pid} ${tid} ${maySeize}\n`.repeat(count));
  };
  launcher.looks = 0;
  createInterface({ input: channel })
    .on('error', () => {})
    .on('line', (line) => {
      if (line === 'looked 0') launcher.looks++;
      if (line.startsWith('looked')) ask(1);
    });
  ask(queued);
  return launcher;
}

const stareAt = (pid, maySeize) => keepLooking(pid, maySeize, () => pid, 3000);

describe('system calls', () => {
  // The other way is refused, so that each is known to be the one that worked.
  for (const [way, fault, disabled] of [
    ['PTRACE_SEIZE', 'no-attach', ''],
    ['PTRACE_ATTACH and plain stat files', 'no-seize', 'all'],
  ]) {
    it(`names a spin in epoll_wait for an ordinary user, with ${way}, and looks at no other thread`, async () => {
      const user = t.asOrdinaryUser();
      const env = { ...withFaultForAnyUser(fault), PROCSCOPE_DISABLE: disabled };
      const script = 'thread [ name poller spin 1e9 ] thread [ name other repeat 1e9 [ burn 5 sleep 5 ] ] hold';
      const { threads } = await t.inNode(lookOnce, { ...user, env, input: [user.subject, ...t.steps(script)] });
      const [{ share, ...call }] = threads.find(({ name }) => name === 'poller').syscalls;
      assert.deepEqual(call, {
        name: process.arch === 'x64' ? 'epoll_wait' : 'epoll_pwait',
        returnsAtOnce: true,
        error: null,
      });
      t.assertBetween(share, 0.9, 1, 'its share');
      assert.equal(threads.filter(({ syscalls }) => syscalls !== null).length, 1);
    });
  }

  it('names the error that a call returns, under attach', async function () {
    t.requires(this, mayAttach, 'leave to trace a process that is no descendant');
    const { stdout } = await t.cli(['attach', t.start('eagain 1e9').pid, '--syscalls', '--duration', '1.6s']);
    assert.match(stdout, /^subject eagain .* read (9\d|100)[.\d]*% EAGAIN/m);
  });

  it('tells a read of nothing from one that works', async () => {
    const { threads } = await t.inNode(lookOnce, { input: [t.SUBJECT, 'eof', '1e9'] });
    const [{ name, error }] = threads[0].syscalls;
    assert.deepEqual([name, error], ['recvfrom', 'EOF']);
  });

  it('traces nothing without the option', async () => {
    const sampler = t.launching('say ready spin 1500');
    const [pid] = await sampler.heard('ready');
    const { threads } = await sampler.done;
    assert.deepEqual([threads[0].tid, threads[0].syscalls], [pid, null]);
    // Each traced call would have put it to sleep twice.
    t.assertBetween(threads[0].wakeups, 0, 19, 'its wake-ups');
  });

  it('says why it was refused', async () => {
    const wrapper = [t.SUBJECT, 'refuse', 'ptrace', 'become'];
    const { gaps, threads } = await t.inNode(lookOnce, { wrapper, input: [t.SUBJECT, 'spin', '1e9'] });
    assert.match(gaps.at(-1).message, /CAP_SYS_PTRACE.*seccomp/);
    assert.equal(threads[0].syscalls, null);
  });

  it('shows what a blocked thread waits in', async function () {
    t.requires(this, capabilities().sources.wchan, '/proc/PID/wchan');
    const root = t.start('wait burn 20 hold');
    const kernelSays = () => fs.readFileSync(`/proc/${root.pid}/wchan`, 'utf8').split('.')[0];
    const reading = await t.until(() => t.statFields(root.pid)[0] === 'S' && kernelSays() !== '0' && kernelSays());
    const sampler = await t.watching(root);
    await sampler.find(root.pid, ({ threads }) => threads[0].waitingIn === reading);
    root.proceed();
    await sampler.find(root.pid, ({ threads }) => /nanosleep/.test(threads[0].waitingIn));
    assert.equal((await sampler.stop()).threads[0].waitingIn, kernelSays());
  });
});

describe('a look never harms its target', () => {
  for (const victim of ['procscope', 'procscope and the launcher']) {
    it(`when ${victim} ${victim === 'procscope' ? 'is' : 'are'} killed in the middle of it`, async () => {
      const host = t.converse(t.startCli(['run', '--syscalls', t.SUBJECT, 'say', 'ready', 'spin', '1e9']));
      const [pid] = await host.heard('ready');
      const launcher = Number(t.statFields(pid)[1]);
      waitForLook(pid);
      if (victim !== 'procscope') process.kill(launcher, 'SIGKILL');
      host.kill('SIGKILL');
      await t.until(() => Number(t.statFields(pid)[1]) !== launcher, 'the launcher to exit');
      await assertRunsOn(pid);
    });
  }

  describe('from outside the tree', () => {
    beforeEach(function () {
      t.requires(this, mayAttach, 'leave to trace a process that is no descendant');
    });

    it('when the launcher is killed at twenty different moments', async () => {
      const target = t.start('say ready spin 1e9');
      await target.heard('ready');
      for (let round = 0; round < 20; round++) {
        const launcher = stareAt(target.pid, 1);
        await once(launcher.stdio[3], 'data');
        waitForLook(target.pid);
        for (const untilMs = performance.now() + round / 10; performance.now() < untilMs;);
        launcher.kill('SIGKILL');
        await once(launcher, 'exit');
        await assertRunsOn(target.pid);
      }
    });

    for (const maySeize of [1, 0]) {
      it(`lets any thread exec, ${maySeize ? 'seized' : 'attached'}`, async () => {
        const target = t.start('exec-again 600');
        const newest = () => fs.existsSync(`/proc/${target.pid}`) && fs.readdirSync(`/proc/${target.pid}/task`).at(-1);
        const launcher = keepLooking(target.pid, maySeize, () => target.exitCode === null && newest(), 1);
        assert.deepEqual(await once(target, 'exit'), [0, null]);
        assert.ok(launcher.looks > 0, 'it was looked at');
      });

      it(`delivers each signal once, and leaves its exit to its parent, ${maySeize ? 'seized' : 'attached'}`, async () => {
        const target = t.start('count-interrupts say ready spin 1e9');
        await target.heard('ready');
        const launcher = stareAt(target.pid, maySeize);
        await t.until(() => launcher.looks > 0, 'a look');
        for (let sent = 1; sent <= 60; sent++) {
          target.kill('SIGINT');
          await t.until(() => target.lines.length > sent);
        }
        const { looks } = launcher;
        await t.until(() => launcher.looks > looks, 'the looks to go on');
        target.kill('SIGTERM');
        assert.deepEqual(await once(target, 'close'), [null, 'SIGTERM']);
        assert.equal(target.lines.length, 61);
      });
    }

    it('leaves a stopped process stopped', async () => {
      const target = t.start('say ready spin 1e9');
      await target.heard('ready');
      const launcher = stareAt(target.pid, 1);
      waitForLook(target.pid);
      target.kill('SIGSTOP');
      for (let answers = 0; answers < 3; answers++) await once(launcher.stdio[3], 'data');
      launcher.kill('SIGKILL');
      await t.until(() => t.statFields(target.pid)[0] === 'T' && tracerOf(target.pid) === 0);
      target.kill('SIGCONT');
      await assertRunsOn(target.pid);
    });
  });
});
