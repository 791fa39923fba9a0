const assert = require('node:assert/strict');
const t = require('../support');
const { FORKING, inNamespace } = require('../support/kill');
const { withSetIdSubject } = require('../support/linux');

const NOTHING = { ended: [], survivors: [] };

/** Ends a tree once it has said a word `count` times, beside a stranger. */
async function endBesideStranger({ killTree }, { start, others }, [script, word, count, options]) {
  const stranger = await start('say up hold', 'up');
  const root = await start(script, word, count);
  const result = await killTree(root, options);
  return { ...result, root: root.pid, stranger: stranger.pid, left: others() };
}

async function assertEnds(input, options) {
  const { stranger, left, survivors, ...rest } = await inNamespace(endBesideStranger, { input, ...options });
  assert.deepEqual([left, survivors], [[{ pid: stranger, state: 'S' }], []]);
  return rest;
}

describe('killTree', () => {
  beforeEach(function () {
    t.requiresNamespaces(this);
  });

  for (const PROCSCOPE_DISABLE of ['', 'all']) {
    it(`leaves nothing of a tree that is forking${PROCSCOPE_DISABLE && ', with all sources disabled'}`, async () => {
      const { ended, root } = await assertEnds([FORKING, 'child', 25, { graceMs: 50 }], { env: { PROCSCOPE_DISABLE } });
      assert.deepEqual(
        ended.find(({ pid }) => pid === root),
        { pid: root, name: 'subject', signal: 'SIGTERM' },
      );
      assert.ok(ended.filter(({ signal }) => signal === 'SIGKILL').length >= 25);
    });
  }

  it('finds daemons that are born during the grace, and one that keeps changing its pid', async () => {
    const script =
      'await-term fork [ hop 100000 hold ] repeat 2000 [ fork [ new-session fork [ hold ] ] reap sleep 4 ]';
    await assertEnds([script, 'armed', 1, { graceMs: 100 }]);
  });

  it('sends SIGKILL at once if asked to, also to a parent that waits in vfork', async () => {
    const { ended } = await assertEnds(['thread [ hold ] vfork [ say up hold ]', 'up', 1, { signal: 'SIGKILL' }]);
    assert.deepEqual(
      ended.map(({ signal }) => signal),
      ['SIGKILL', 'SIGKILL'],
    );
  });

  it('gives a handler and its helper the grace, though the process was stopped, and waits no longer', async () => {
    const { result, pid, left } = await inNamespace(async ({ killTree }, { start, others, until }) => {
      const root = await start('await-term fork [ sleep 100 say cleaned ]', 'armed');
      root.kill('SIGSTOP');
      await until(() => others()[0].state === 'T');
      const result = await killTree(root.pid, { graceMs: Infinity });
      const left = others();
      await until(() => root.said('cleaned').length > 0);
      return { result, pid: root.pid, left };
    });
    assert.deepEqual([result, left], [{ ended: [{ pid, name: 'subject', signal: 'SIGTERM' }], survivors: [] }, []]);
  });

  it('ends overlapping trees at once, and the call for the inner one spares the rest', async () => {
    const { root, afterInner, afterOuter } = await inNamespace(async ({ killTree }, { start, others }) => {
      const daemons = 'await-term repeat 2000 [ fork [ fork [ hold ] ] reap sleep 4 ]';
      const root = await start(`fork [ ${daemons} ] await-term hold`, 'armed', 2);
      const inner = root.said('armed').find((pid) => pid !== root.pid);
      const outer = killTree(root, { graceMs: Infinity });
      await killTree(inner, { graceMs: 50 });
      const afterInner = others().map(({ pid }) => pid);
      root.kill('SIGKILL');
      await outer;
      return { root: root.pid, afterInner, afterOuter: others() };
    });
    assert.deepEqual([afterInner, afterOuter], [[root], []]);
  });

  it("ends the host's descendants as of the call, and spares its ancestors", async () => {
    const found = await inNamespace(
      async ({ killTree }, { start, others }) => {
        const earlier = await start('fork [ say up hold ] hold', 'up');
        const ending = killTree([process.pid, process.ppid, 1]);
        const later = await start('say up hold', 'up');
        const { ended, survivors } = await ending;
        const pids = (list) => list.map(({ pid }) => pid);
        return [
          [pids(ended), pids(others()), survivors],
          [
            [earlier.pid, ...earlier.said('up')],
            [later.pid],
            [process.ppid, 1].map((pid) => ({ pid, name: 'sh', reason: 'protected' })),
          ],
        ];
      },
      { wrapper: ['sh', '-c', '"$@"; exit $?', 'sh'] },
    );
    assert.deepEqual(...found);
  });

  it('ends nothing for a target that has gone, a later owner of its pid, a thread or bad arguments', async () => {
    const { results, codes, left } = await inNamespace(
      async ({ killTree }, { start, others, until }, internal) => {
        const gone = await start('say up', 'up');
        await until(() => gone.exitCode !== null);
        const { pid } = await start('thread [ say up hold ] hold', 'up');
        const tid = Number(
          require('node:fs')
            .readdirSync(`/proc/${pid}/task`)
            .find((id) => Number(id) !== pid),
        );
        const results = [
          await killTree(gone),
          await killTree(gone.pid),
          await require(internal).endProcesses([{ pid, start: 1 }]),
        ];
        const calls = [[[pid, tid]], [{ name: 'none' }], [pid, { signal: 'SIGSTOP' }], [pid, { graceMs: -1 }]];
        const codes = await Promise.all(calls.map((args) => (async () => killTree(...args))().catch((e) => e.code)));
        return { results, codes, left: others().length };
      },
      { input: require.resolve('../../dist/sampling/kill-tree') },
    );
    assert.deepEqual(results, [NOTHING, NOTHING, NOTHING]);
    assert.deepEqual([codes, left], [['ERR_NOT_A_PROCESS', ...Array(3).fill('ERR_INVALID_ARGUMENT')], 1]);
  });

  it("refuses to work through another namespace's /proc", async () => {
    const code = await inNamespace(({ killTree }) => killTree(process.pid).catch((error) => error.code), {
      wrapper: ['unshare', '--pid', '--fork', '--kill-child'],
    });
    assert.equal(code, 'ERR_SAMPLING_FAILED');
  });

  for (const hidepid of [0, 2]) {
    it(`lists a process of root's as denied to a plain user, with hidepid=${hidepid}`, async () => {
      const user = t.asOrdinaryUser();
      const { result, pid } = await inNamespace(
        async ({ killTree }) => {
          const pid = Number(process.env.ROOTS);
          return { pid, result: await killTree(pid, { graceMs: Infinity }) };
        },
        { ...user, script: `mount -o remount,hidepid=${hidepid} /proc || exit; tail -f /dev/null & ROOTS=$! "$@"` },
      );
      assert.deepEqual(result, { ended: [], survivors: [{ pid, name: hidepid ? null : 'tail', reason: 'denied' }] });
    });
  }

  it("goes on below another user's process", async function () {
    const [user, setId] = withSetIdSubject(this);
    const found = await inNamespace(
      async ({ killTree }, { start, others }, file) => {
        const root = await start('sudo [ say up hold ] say up hold', 'up', 2, file);
        const { ended, survivors } = await killTree(root, { graceMs: 20 });
        return [
          [ended.map(({ pid }) => pid), survivors.map(({ pid, reason }) => [pid, reason]), others().length],
          [root.said('up').filter((pid) => pid !== root.pid), [[root.pid, 'denied']], 1],
        ];
      },
      { ...user, input: setId },
    );
    assert.deepEqual(...found);
  });

  for (const how of ['worker.terminate()', 'process.exit()']) {
    it(`leaves nothing stopped when ${how} comes in the middle of a step`, async () => {
      const states = await inNamespace(
        async (_, { start, others }, [root, inWorker]) => {
          const { once } = require('node:events');
          // A parent in vfork cannot stop, so the step lasts while that is awaited.
          const tree = await start(
            'ignore-term repeat 100 [ fork [ hold ] ] fork [ vfork [ say up hold ] ] hold',
            'up',
          );
          // It lasts 20 ms, so a thread that is kept from its core needs another.
          const code = `(function catchStep() {
            require(${JSON.stringify(root)}).killTree(${tree.pid}, { graceMs: Infinity });
            setImmediate(() => {
              for (const endMs = Date.now() + 2000; !require('fs').readFileSync('/proc/${tree.pid}/stat', 'utf8').includes(') T '); )
                if (Date.now() > endMs) return catchStep();
              ${inWorker ? "require('worker_threads').parentPort.postMessage(0); for (;;);" : 'process.exit(7);'}
            });
          })()`;
          if (inWorker) {
            const worker = new (require('node:worker_threads').Worker)(code, { eval: true });
            await once(worker, 'message');
            await worker.terminate();
          } else {
            const [status] = await once(require('node:child_process').spawn(process.execPath, ['-e', code]), 'exit');
            if (status !== 7) throw new Error(`the host ended with ${status}`);
          }
          return others().map(({ state }) => state);
        },
        { input: [t.ROOT, how.startsWith('worker')] },
      );
      assert.deepEqual([states.length, states.filter((state) => state === 'T')], [103, []]);
    });
  }
});
