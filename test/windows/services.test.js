// A real service, which takes an administrator to install.
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const { snapshot } = require('../..');
const t = require('../support');

const NAME = `procscope-test-${process.pid}`;
const sc = (verb, ...args) => spawnSync('sc.exe', [verb, NAME, ...args]).status;

describe('a Windows service', () => {
  it('is followed through a restart, with its children', async function () {
    const installed = sc('create', 'binPath=', `"${t.SUBJECT}" service [ spawn [ as-task hold ] hold ]`) === 0;
    t.requires(this, installed, 'an administrator');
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
