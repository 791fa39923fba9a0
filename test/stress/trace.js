// A traced tree must end as an untraced one does, whenever its tracer dies.
const assert = require('node:assert/strict');
const { setTimeout: delay } = require('node:timers/promises');
const t = require('../support');
const { launcherOf } = require('../support/linux');

// Each child must get its signal exactly once, and the shell must get each child's status.
const BUSY_TREE = `echo ready $$; read go; sum=0; i=0
  while [ $i -lt 60 ]; do
    "$0" thread [ fork [ ] reap ] vfork [ exec-again 2 ] join reap raise 15; sum=$((sum + $?)); i=$((i + 1))
  done 2>/dev/null
  echo sum $sum`;

describe('a traced tree runs on to its end', () => {
  for (const victims of [['procscope'], ['the launcher'], ['procscope', 'the launcher']]) {
    it(`after SIGKILL to ${victims.join(' and ')}, at random moments`, async function () {
      this.timeout(t.scaled(90_000, 3_600_000));
      for (let round = 0; round < t.scaled(10, 300); round++) {
        // Node closes the pipes of a child that has ended, so a shell holds them.
        const run = [process.execPath, t.CLI, 'run', '--trace', '--syscalls', 'sh', '-c', BUSY_TREE, t.SUBJECT];
        const outer = t.converse(t.spawnOwned('sh', ['-c', '"$@"; read end', 'sh', ...run]));
        const launcher = launcherOf((await outer.heard('ready'))[0]);
        const pids = { procscope: Number(t.statFields(launcher)[1]), 'the launcher': launcher };
        outer.proceed();
        await delay(Math.random() * 60);
        for (const victim of victims) t.killQuietly(pids[victim]);
        assert.deepEqual(await outer.heard('sum'), [60 * 143]);
        t.killQuietly(-outer.pid);
      }
    });
  }
});
