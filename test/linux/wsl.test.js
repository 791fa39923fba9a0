// A real kernel, dressed as WSL 1 is reported to look. This is no test on WSL itself.
const assert = require('node:assert/strict');
const t = require('../support');
const { withFault } = require('../support/programs');

const WSL1 = { ...withFault('wsl1'), PROCSCOPE_DISABLE: 'processEvents,exitStatus,cgroups' };

describe("with WSL 1's /proc", () => {
  it('does the main job from stat files, and gives null for the fake counters', async () => {
    const script = 'fork [ thread [ name poller spin 500 ] burn 200 join ] reap usage';
    const { summary, tree, output } = await t.inNode(
      async ({ launch }, [file, ...args]) => {
        const sampler = launch(file, args, { intervalMs: 10, pss: true });
        let tree;
        sampler.on('sample', ({ active }) => (tree = active.find(({ threads }) => threads.length > 0) ?? tree));
        const output = await require('node:stream/consumers').text(sampler.stdout);
        return { summary: await sampler.done, tree, output };
      },
      { env: WSL1, input: [t.SUBJECT, ...t.steps(script)] },
    );

    assert.deepEqual(
      [summary.platform.name, summary.sources],
      ['WSL 1 (Windows build 16299)', ['stat', 'descriptors', 'load']],
    );
    t.assertWithin(6, summary.cpuMs, Number(output.split(' ')[1]), 'the total');
    const [poller] = summary.threads;
    assert.ok(poller.name === 'poller' && poller.kernelMs > poller.userMs, JSON.stringify(poller));
    assert.ok(summary.peakPssBytes > 0, 'smaps stands in for smaps_rollup');
    const unknown = [poller.contextSwitches, poller.wakeups, poller.runQueueMs, tree.pageFaults, tree.readBytes];
    assert.deepEqual(unknown, [null, null, null, null, null]);
  });

  it('has doctor name the platform, and say how to get what is missing', async () => {
    const { status, stdout } = await t.cli(['doctor'], {
      env: { ...process.env, ...WSL1, COLUMNS: '200' },
    });
    assert.equal(status, 0, stdout);
    assert.match(
      stdout,
      /^WSL 1 \(Windows build 16299\)[^]+^works +stat, descriptors, load$[^]+^missing +io: [^]+wsl --set-version/m,
    );
  });
});
