const assert = require('node:assert/strict');
const fs = require('node:fs');
const { capabilities } = require('../..');
const { summarizeCalls } = require('../../dist/analysis/syscalls');
const { Looker, startLookingLauncher } = require('../../dist/sampling/syscalls/looker');
const t = require('../support');
const { withFault } = require('../support/programs');

/** For inNode: runs a subject until a look has seen a call return, or has been refused. */
async function lookOnce({ launch }, [file, ...args]) {
  const sampler = launch(file, args, { intervalMs: 10, syscalls: true });
  const isIn = ({ threads, gaps }) =>
    threads[0]?.syscalls?.some(({ returnsAtOnce }) => returnsAtOnce !== null) ||
    gaps.some(({ reason }) => reason.startsWith('syscalls'));
  for await (const { timeMs } of sampler) if (timeMs > 15_000 || isIn(sampler.summary())) sampler.stop();
  sampler.kill('SIGKILL');
  return sampler.done;
}

function withFaultForAnyUser(fault) {
  const env = withFault(fault);
  const library = env.LD_PRELOAD.slice(process.env.LD_PRELOAD?.length ?? 0).trim();
  return { ...env, LD_PRELOAD: env.LD_PRELOAD.replace(library, t.copyForAnyUser(library)) };
}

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

  t.sideBySide((it) => {
    it('names the error that a call returns, under attach', async function () {
      t.requiresTracing(this);
      const { stdout } = await t.cli(['attach', t.start('eagain 1e9').pid, '--syscalls', '--duration', '1.6s']);
      assert.match(stdout, /^subject eagain .* read (9\d|100)[.\d]*% EAGAIN/m);
    });

    it('traces nothing without the option', async () => {
      const sampler = t.launching('say ready spin 1500');
      const [pid] = await sampler.heard('ready');
      const { threads } = await sampler.done;
      assert.deepEqual([threads[0].tid, threads[0].syscalls], [pid, null]);
      // Each traced call would have put it to sleep twice.
      t.assertBetween(threads[0].wakeups, 0, 19, 'its wake-ups');
    });
  });

  t.sideBySide((it) => {
    it('tells a read of nothing from one that works', async () => {
      const { threads } = await t.inNode(lookOnce, { input: [t.SUBJECT, 'eof', '1e9'] });
      const [{ name, error }] = threads[0].syscalls;
      assert.deepEqual([name, error], ['recvfrom', 'EOF']);
    });

    it('does not take the time that it waits for a core for that of a call', async () => {
      const { threads } = await t.inNode(lookOnce, {
        env: withFault('slow-ptrace'),
        input: [t.SUBJECT, 'spin', '1e9'],
      });
      assert.equal(threads[0].syscalls[0].returnsAtOnce, true);
    });

    it('says why it was refused', async () => {
      const wrapper = [t.SUBJECT, 'refuse', 'ptrace', 'become'];
      const { gaps, threads } = await t.inNode(lookOnce, { wrapper, input: [t.SUBJECT, 'spin', '1e9'] });
      assert.match(gaps.at(-1).message, /CAP_SYS_PTRACE.*seccomp/);
      assert.equal(threads[0].syscalls, null);
    });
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

  it('does not say of a short wait, such as that of fsync, that it returns at once', async function () {
    t.requiresTracing(this);
    // A relative sleep, as a deadline can pass while the thread is stopped, and that call does return at once.
    const { pid, heard } = t.start('say ready repeat 1e9 [ sleep 0.2 ]');
    await heard('ready');
    const channel = startLookingLauncher();
    t.afterTest(() => channel.close());
    const { calls } = await new Promise((resolve) => new Looker(channel, false, resolve).ask({ pid, tid: pid }));
    assert.equal(summarizeCalls(calls).find(({ name }) => /nanosleep/.test(name)).returnsAtOnce, false);
  });
});
