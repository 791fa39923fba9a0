// Naming system calls on Windows, and what that must never do to the target.
const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { setTimeout: delay } = require('node:timers/promises');
const { snapshot } = require('../..');
const { addon } = require('../../dist/sampling/addon');
const { LauncherChannel } = require('../../dist/sampling/launcher/channel');
const t = require('../support');

async function suspensionsOf(tid) {
  return (await t.start(`suspensions ${tid}`).heard('suspensions'))[0];
}

const launchers = async () => (await snapshot({ name: 'procscope-launcher' })).processes.map(({ pid }) => pid);

/** It looks at the thread without a pause, until it is killed. */
async function lookForEver(pid, tid, useStateChange) {
  const looker = spawn(addon().launcherPath, ['--look', '3', useStateChange], {
    stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
  });
  t.afterTest(() => looker.kill());
  const channel = new LauncherChannel(looker);
  const ask = () => channel.say(`look ${pid} ${tid}`);
  await once(channel.on('ready', ask).on('looked', ask), 'named');
  return { looker, channel };
}

describe('system calls on Windows', function () {
  this.timeout(t.scaled(120_000, 900_000));

  it('names the call of a thread that loops on SwitchToThread', async () => {
    // That call gives the core to any thread that wants it, so the subject has no other busy one. Under Wine, a detached
    // process has a session of its own, whose share of the cores Linux keeps from the machine's other work.
    const script = t.steps('thread [ say idle hold ] thread [ say ready yield 600000 ] hold');
    const subject = t.converse(t.spawnOwned(t.SUBJECT, script, { detached: true }));
    const [, tid] = await subject.heard('ready');
    const sampler = await t.watching(subject, { syscalls: true, thresholds: { spinMs: 2000, spinKernelPercent: 10 } });
    await t.until(() => sampler.seen.finding.some(({ syscall }) => syscall));
    const { findings, threads, gaps } = await sampler.stop();
    assert.deepEqual(
      findings.map(({ kind, severity, syscall }) => [kind, severity, syscall]),
      [['kernel-spin', 'warning', 'NtYieldExecution']],
    );
    const [, idleTid] = await subject.heard('idle');
    const yielding = threads.filter(({ syscalls }) => syscalls?.some(({ name }) => name === 'NtYieldExecution'));
    assert.deepEqual([yielding.map((thread) => thread.tid), gaps], [[tid], []]);
    assert.ok(threads.every((thread) => thread.tid !== idleTid || thread.syscalls === null));
  });

  it("refuses a thread that is not the process's", async () => {
    const [pid, tid] = await t.start('say ready yield 600000').heard('ready');
    const { channel } = await lookForEver(pid, tid, '1');
    await once(channel.removeAllListeners('looked'), 'looked');
    channel.say(`look ${process.pid} ${tid}`);
    assert.deepEqual(await once(channel, 'looked'), [87, 0]);
  });

  for (const [useStateChange, how] of [
    ['1', 'the best protection here'],
    ['0', 'a guard'],
  ]) {
    it(`leaves no thread suspended and no process behind when killed at random moments, with ${how}`, async () => {
      const [pid, tid] = await t.start('say ready yield 600000').heard('ready');
      const others = await launchers();
      for (let round = 0; round < t.scaled(12, 300); round++) {
        const { looker } = await lookForEver(pid, tid, useStateChange);
        await delay(20 * Math.random());
        looker.kill();
        await once(looker, 'exit');
      }
      await t.until(async () => (await launchers()).every((each) => others.includes(each)));
      assert.equal(await suspensionsOf(tid), 0);
    });

    it(`resumes a thread that was suspended at the moment of death, with ${how}`, async () => {
      const [pid, tid] = await t.start('say ready yield 600000').heard('ready');
      const { looker } = await lookForEver(pid, tid, useStateChange);
      await t.start(`kill-holder ${looker.pid} ${tid} say killed`).heard('killed');
      await t.until(async () => (await suspensionsOf(tid)) === 0);
    });
  }

  it('lets the look end when the host is killed, and then leaves', async () => {
    const [pid, tid] = await t.start('say ready yield 600000').heard('ready');
    const others = await launchers();
    const host = t.startCli(['attach', pid, '--syscalls']);
    await t.until(async () => (await launchers()).length > others.length);
    await delay(1200 * Math.random());
    host.kill();
    await t.until(async () => (await launchers()).every((each) => others.includes(each)));
    assert.equal(await suspensionsOf(tid), 0);
  });
});
