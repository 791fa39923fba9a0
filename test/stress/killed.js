// procscope is killed at random moments, from its own start on. Its target must not notice.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const { setTimeout: delay } = require('node:timers/promises');
const t = require('../support');

/** It is hot in the kernel and forks, until it gets a line. */
const BUSY = t.steps('thread [ spin 1e9 ] thread [ repeat 1e9 [ fork [ ] reap sleep 2 ] ] say busy wait exit 7');
const ROUNDS = t.scaled(4, 200);

function statusesOf(pid) {
  const tids = fs.readdirSync(`/proc/${pid}/task`);
  return tids.map((tid) => fs.readFileSync(`/proc/${pid}/task/${tid}/status`, 'utf8')).join('');
}

const isTraced = (pid) => /^TracerPid:\s*[1-9]/m.test(statusesOf(pid));
const assertFree = (pid) =>
  t.until(() => !isTraced(pid) && !/^State:\s*t/im.test(statusesOf(pid)), 'the target to be let go');

/** What is waited for lasts a few milliseconds, so this does not yield. */
function spinUntil(condition) {
  for (const deadline = performance.now() + 20_000; !condition();) assert.ok(performance.now() < deadline, condition);
}

async function killWithin(mostMs, host) {
  const untilMs = performance.now() + Math.random() * mostMs;
  if (mostMs > 50) await delay(untilMs - performance.now());
  spinUntil(() => performance.now() >= untilMs);
  host.kill('SIGKILL');
  assert.deepEqual(await once(host, 'exit'), [null, 'SIGKILL']);
}

describe('after SIGKILL to procscope', function () {
  this.timeout(t.scaled(90_000, 3_600_000));

  for (const flags of [['--trace'], ['--syscalls'], ['--trace', '--syscalls']]) {
    it(`run ${flags.join(' ')} leaves a command that runs to its end, or has not started it`, async () => {
      for (let round = 0; round < ROUNDS; round++) {
        const command = ['sh', '-c', '"$@"; echo status $?', 'sh', t.SUBJECT, ...BUSY];
        const host = t.converse(t.startCli(['run', ...flags, '--', ...command]));
        // Node closes its end of a child's standard input when the child exits.
        const { stdin } = host;
        host.stdin = null;
        const isStarting = round % 4 < 3;
        if (isStarting) {
          spinUntil(() => fs.readFileSync(`/proc/${host.pid}/task/${host.pid}/children`, 'utf8') !== '');
        } else {
          const [pid] = await host.heard('busy');
          spinUntil(() => isTraced(pid));
        }
        await killWithin(isStarting ? 5 * 3 ** (round % 4) : 5, host);

        // The output ends only when the launcher, and a command that it holds back, have gone.
        await t.until(() => host.lines.length > 0 || host.stdout.readableEnded);
        if (host.lines.length > 0) {
          await assertFree((await host.heard('busy'))[0]);
          stdin.end('\n');
          assert.deepEqual(await host.heard('status'), [7]);
        }
        await t.cleanUp();
      }
    });
  }

  it('attach --syscalls --on-finding leaves a target that runs to its end', async function () {
    t.requiresTracing(this);
    for (let round = 0; round < ROUNDS; round++) {
      const target = t.start(BUSY);
      await target.heard('busy');
      const cwd = t.scratchFolder();
      const flags = ['--syscalls', '--keep', '1s', '--output', 'a.gz', '--limit', 'rssBytes=1'];
      const host = t.startCli(['attach', target.pid, ...flags, '--on-finding', ': >handled; sleep 0.05'], { cwd });
      // In turn: as it starts, as it saves, as its command runs, and as it looks.
      if (round % 4 === 1) spinUntil(() => fs.readdirSync(cwd).some((name) => name.startsWith('a-')));
      if (round % 4 === 2) spinUntil(() => fs.existsSync(`${cwd}/handled`));
      if (round % 4 === 3) spinUntil(() => isTraced(target.pid));
      await killWithin(round % 4 === 0 ? 300 : 5, host);

      await assertFree(target.pid);
      target.proceed();
      assert.deepEqual(await once(target, 'exit'), [7, null]);
      await t.cleanUp();
    }
  });
});
