// task.kill() and sampler.killTree(), which know of orphans that a search from the root would not find.
const assert = require('node:assert/strict');
const t = require('../support');
const { FORKING, inNamespace } = require('../support/kill');

describe('ending what a sampler knows', () => {
  beforeEach(function () {
    t.requiresNamespaces(this);
  });

  for (const processEvents of [true, false]) {
    it(`task.kill() ends a forking tree and its orphans, and no other task, ${processEvents ? 'with events' : 'by polling'}`, async () => {
      const { left, spared, survivors, status } = await inNamespace(
        async ({ watch }, { start, others }, { processEvents, script }) => {
          const sampler = watch(process.pid, { processEvents }).unref();
          await sampler.ready;
          const bystander = await start('say ready hold', 'ready');
          sampler.track(bystander);
          const root = await start(script, 'child', 10);
          const task = sampler.track(root);
          const { survivors } = await task.kill({ graceMs: 50 });
          const status = (await task.done).exitSignal;
          return { left: others().map(({ pid }) => pid), spared: [bystander.pid], survivors, status };
        },
        { input: { processEvents, script: `fork [ fork [ new-session ignore-term hold ] ] reap ${FORKING}` } },
      );
      assert.deepEqual([left, survivors, status], [spared, [], 'SIGTERM']);
    });
  }

  it('task.kill() catches a process that keeps handing over to a child in a new session', async () => {
    const left = await inNamespace(async ({ watch }, { others }) => {
      const sampler = watch(process.pid).unref();
      await sampler.ready;
      const hop = 'sleep 0.004; setsid sh -c "$0" "$0" &';
      const task = sampler.track(require('node:child_process').spawn('sh', ['-c', hop, hop]));
      await task.done;
      return [(await task.kill()).survivors, others()];
    });
    assert.deepEqual(left, [[], []]);
  });

  it("sampler.killTree() ends what a command left running, and of a host's tree all but the host", async () => {
    const counts = await inNamespace(
      async ({ launch, watch }, { start, others }, subject) => {
        const command = launch(subject, 'fork [ new-session hold ] exit 0'.split(' '));
        const { leftRunning } = await command.done;
        const first = await command.killTree();
        const sampler = watch(process.pid).unref();
        await start('fork [ say child hold ] hold', 'child');
        const second = await sampler.killTree();
        return [leftRunning, first.ended, second.ended, second.survivors, others()].map(({ length }) => length);
      },
      { input: t.SUBJECT },
    );
    assert.deepEqual(counts, [1, 1, 2, 0, 0]);
  });
});
