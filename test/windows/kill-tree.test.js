const assert = require('node:assert/strict');
const { capabilities, killTree } = require('../..');
const { listProcesses } = require('../../dist/sampling/listing');
const t = require('../support');

const NOTHING = { ended: [], survivors: [] };

describe('killTree', () => {
  it('leaves nothing of a tree, and spares a stranger', async () => {
    // The tree is still spawning, except under Wine 8, whose server can crash if it is ended at that moment.
    const branches = capabilities().platform.kind === 'wine' ? 3 : 30;
    const stranger = t.start('say up hold');
    const root = t.start(`repeat ${branches} [ spawn [ spawn [ say up hold ] hold ] sleep 50 ] hold`);
    await t.until(() => root.lines.length >= 3);
    let closed = false;
    root.on('close', () => (closed = true));
    const { ended, survivors } = await killTree(root);
    assert.deepEqual(survivors, []);
    assert.deepEqual(ended[0], { pid: root.pid, name: 'subject.exe', signal: 'SIGKILL' });
    assert.ok(ended.length >= 7);
    const left = await listProcesses([stranger.pid, ...ended.map(({ pid }) => pid)]);
    assert.deepEqual(
      left.map(({ pid }) => pid),
      [stranger.pid],
    );
    // Each process of the tree holds the pipe.
    await t.until(() => closed);
  });

  it('ends a child that has only just been spawned, and then nothing', async () => {
    const { pid } = t.start('hold');
    assert.equal((await killTree(pid)).ended[0].pid, pid);
    assert.deepEqual(await killTree(pid), NOTHING);
  });

  it("ends the host's descendants as of the call", async () => {
    const found = await t.inNode(
      async ({ killTree }, subject) => {
        const start = () => require('node:child_process').spawn(subject, ['hold']);
        const earlier = start();
        const ending = killTree(process.pid);
        const later = start();
        const { ended, survivors } = await ending;
        return [
          [ended.map(({ pid }) => pid), survivors, later.kill()],
          [[earlier.pid], [], true],
        ];
      },
      { input: t.SUBJECT },
    );
    assert.deepEqual(...found);
  });
});
