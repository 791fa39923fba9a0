// Looks at system calls that race with signals, execs and the death of the tracer.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { createInterface } = require('node:readline');
const t = require('../support');
const { tracerOf } = require('../support/linux');

const LAUNCHER = path.join(t.ROOT, 'build', 'Release', 'procscope-launcher');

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
      t.requiresTracing(this);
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
