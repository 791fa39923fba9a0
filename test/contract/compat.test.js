const assert = require('node:assert/strict');
const pidtree = require('procscope/pidtree');
const pidusage = require('procscope/pidusage');
const t = require('../support');

describe('the drop-ins', () => {
  it('find a tree, and measure it between two calls', async () => {
    const root = t.start('spawn [ alloc 30 usage say child wait burn 300 say done wait usage hold ] hold');
    const [pid] = await root.heard('child');
    assert.deepEqual(await pidtree(root.pid, { root: true }), [root.pid, pid]);

    const before = await pidusage(pid);
    root.proceed();
    await root.heard('done');
    const after = await pidusage(pid);
    assert.deepEqual([after.pid, after.ppid], [pid, root.pid]);
    const usedMs = after.ctime - before.ctime;
    t.assertBetween(usedMs, 270, await t.mostUsedMs(root), 'its CPU time');
    t.assertWithin(25, after.cpu, (100 * usedMs) / (after.timestamp - before.timestamp), 'its rate');
    t.assertBetween(after.memory, 28e6, 100e6, 'its memory');
    t.assertBetween(after.elapsed, 270, 30_000, 'its age');
  });

  it('answer for processes that are gone as the originals do on this system', async () => {
    const gone = [4194300, 4194304];
    const message = 'No matching pid found';
    await assert.rejects(pidtree(gone[0]), (error) => error.message === message && !('code' in error));
    await assert.rejects(pidusage(gone[0]), { code: 'ENOENT', message });
    if (t.WINDOWS || t.MACOS) await assert.rejects(pidusage(gone), { code: 'ENOENT', message });
    else assert.deepEqual(await pidusage(gone), { 4194300: null, 4194304: null });
  });
});
