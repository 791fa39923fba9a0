// A real service, which takes an administrator to install.
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const { snapshot } = require('../..');
const t = require('../support');

/** A run that was killed leaves its service installed, and Wine gives each run much the same pids. */
const NAME = `procscope-test-${Date.now()}`;
const ACCESS_DENIED = 5;
const sc = (verb, ...args) => spawnSync('sc.exe', [verb, NAME, ...args]).status;

describe('a Windows service', () => {
  it('is followed through a restart, with its children', async function () {
    const status = sc('create', 'binPath=', `"${t.SUBJECT}" service [ spawn [ as-task hold ] hold ]`);
    t.requires(this, status !== ACCESS_DENIED, 'an administrator');
    assert.equal(status, 0, 'the status of sc create');
    t.afterTest(() => [sc('stop'), sc('delete')]);
    const sampler = await t.watching({ service: NAME });
    const roots = () => sampler.tree().processes.filter(({ name }) => name === 'subject.exe');
    const tasks = () => sampler.tree().processes.filter(({ name }) => /as-task/.test(name));
    t.afterTest(() => tasks().forEach(({ pid }) => process.kill(pid)));
    assert.deepEqual(roots(), []);

    for (const starts of [1, 2]) {
      await t.until(() => sc('start') === 0, 'the service to start');
      await t.until(() => tasks().length === starts);
      assert.equal((await snapshot({ service: NAME.toUpperCase() })).processes[0].pid, roots()[0].pid);
      const { status, stdout } = await t.cli(['attach', '--service', NAME, '--duration', '100ms']);
      assert.ok(status === 0 && stdout.startsWith(`service ${NAME} `), stdout);
      sc('stop');
      await t.until(() => roots().length === 0);
    }
  });
});
