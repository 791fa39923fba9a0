// However a sampler ends, its host gets back all that it held.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const path = require('node:path');
const t = require('../support');

const FIXTURE = path.join(t.ROOT, 'test', 'fixtures', 'version-1.ndjson');

/** Runs `cycle(procscope, { pid, subject, round })` again and again in a host of its own. */
async function assertLeavesNothing(rounds, cycle, { mostGrowthMb = 15 } = {}) {
  const tree = t.start(
    'repeat 3 [ fork [ thread [ hold ] hold ] ] fork [ say ready repeat 1e9 [ fork [ ] reap sleep 5 ] ] hold',
  );
  await tree.heard('ready');
  const { before, after, growthMb } = await t.inNode(
    async (procscope, { source, rounds, ...input }) => {
      const { held, settledRssMb } = require(`${input.root}/test/support/resources`);
      const cycle = eval(source);
      const repeat = async (count) => {
        for (let round = 0; round < count; round++) await cycle(procscope, { ...input, round });
        return { rssMb: await settledRssMb(), held: held() };
      };
      // Node starts some threads and opens some descriptors on first use, and its heap grows to a working size.
      const first = await repeat(rounds / 4);
      const last = await repeat(rounds);
      return { before: first.held, after: last.held, growthMb: last.rssMb - first.rssMb };
    },
    {
      input: { source: String(cycle), rounds, root: t.ROOT, pid: tree.pid, subject: t.SUBJECT },
      flags: ['--expose-gc', '--max-semi-space-size=1'],
    },
  );
  assert.deepEqual(after, before);
  assert.deepEqual([after.timers, after.perfRings], [0, 0]);
  assert.ok(growthMb < mostGrowthMb, `the host grew by ${growthMb} MB`);
}

describe('lifecycle', function () {
  this.timeout(t.scaled(120_000, 1_200_000));

  it('1,000 starts and stops, at once or after a sample', () =>
    assertLeavesNothing(t.scaled(1000, 20_000), async ({ watch }, { pid, round }) => {
      const sampler = watch(pid, { intervalMs: 1, processEvents: round % 3 === 0 });
      if (round % 2 === 0) await require('node:events').once(sampler, 'sample');
      await sampler.stop();
    }));

  it('launches that end, are killed, are stopped or fail', () =>
    assertLeavesNothing(t.scaled(200, 4000), async ({ launch }, { subject, round }) => {
      const [file, step] = [[subject, 'as-brief'], [subject, 'hold'], [subject, 'hold'], ['/no/such']][round % 4];
      const sampler = launch(file, [step ?? ''], { intervalMs: 1, stdio: 'ignore' });
      if (round % 4 === 2) await sampler.stop();
      if (step === 'hold') sampler.kill('SIGKILL');
      await Promise.allSettled([sampler.done, sampler.exited]);
      // The launcher of a stopped capture goes after its command, and nothing tells of that.
      const children = () => require('node:fs').readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8');
      while (children() !== '') await new Promise((resolve) => setTimeout(resolve, 1));
    }));

  it('snapshots and the drop-ins', () =>
    assertLeavesNothing(t.scaled(400, 8000), async ({ snapshot }, { root, pid }) => {
      const [pidusage, pidtree] = ['pidusage', 'pidtree'].map((name) => require(`${root}/dist/compat/${name}`));
      await Promise.all([snapshot(pid), snapshot(4194300).catch(() => {}), pidtree(pid), pidusage(pid)]);
    }));

  it('stop() and a throw inside each kind of listener', () =>
    assertLeavesNothing(t.scaled(60, 1200), async ({ watch }, { pid, round }) => {
      const sampler = watch(pid, { intervalMs: 1 });
      const thrown = require('node:events').once(process, 'uncaughtException');
      sampler.once(['sample', 'spawn', 'exit'][round % 3], () => {
        sampler.stop();
        throw new Error('from a listener');
      });
      await Promise.all([thrown, sampler.done]);
    }));

  it('workers that are terminated, or exit, in the middle of anything (case 26)', () =>
    assertLeavesNothing(
      t.scaled(40, 1000),
      async (_, { root, pid, round }) => {
        const { Worker } = require('node:worker_threads');
        const { once } = require('node:events');
        const work = [
          `p.watch(${pid}, { intervalMs: 1 }).on('sample', () => {})`,
          `p.watch(${pid}, { intervalMs: 1 }).on('sample', () => process.exit())`,
          `p.watch(${pid}, { intervalMs: 1, roles: () => { for (;;); } })`,
          '(async () => { for (;;) await Promise.all([p.snapshot(), p.snapshot()]); })()',
          `(async () => { for (;;) await require('${root}/dist/compat/pidtree')(-1); })()`,
        ][round % 5];
        const say = "require('node:worker_threads').parentPort.postMessage(0)";
        const worker = new Worker(`const p = require('${root}'); ${work}; ${say}`, { eval: true });
        const exited = once(worker, 'exit');
        await once(worker, 'message');
        await new Promise((resolve) => setTimeout(resolve, (round * 7) % 30));
        await Promise.all([worker.terminate(), exited]);
      },
      { mostGrowthMb: 40 },
    ));

  it('a Sampler that is dropped and collected, with timers armed, ends with its tree', async () => {
    const { before, during, signals, after } = await t.inNode(
      async ({ watch }, { root, subject }) => {
        const { held, settledRssMb } = require(`${root}/test/support/resources`);
        const until = async (condition) => {
          while (!condition()) await settledRssMb();
        };
        const start = () => require('node:child_process').spawn(subject, ['fork', '[', 'wait', ']', 'reap']);
        const first = start();
        first.stdin.end();
        await Promise.all([watch(first).done, require('node:events').once(first, 'close')]);

        const [before, child] = [held(), start()];
        const { signals } = held();
        watch(child.pid, { intervalMs: 5 });
        await until(() => held().timers > 0);
        const during = held();
        child.stdin.end();
        await require('node:events').once(child, 'close');
        await until(() => held().threads === before.threads);
        return { before, during, signals, after: held() };
      },
      { input: { root: t.ROOT, subject: t.SUBJECT }, flags: ['--expose-gc'] },
    );
    assert.deepEqual([after, during.signals], [before, signals]);
  });

  it('sends its host no signal while timers fire, are deleted, and outlive their targets', async () => {
    const sleepers = Array.from({ length: 30 }, (_, i) => `fork [ sleep ${1300 + 20 * i} burn ${i % 10} ]`);
    const tree = t.start(`wait ${sleepers.join(' ')} reap`);
    // A real-time signal that reached any other thread would end the host.
    const host = t.startNode(
      async ({ watch }, [root, pid]) => {
        const { held } = require(`${root}/test/support/resources`);
        let armed = false;
        const samplers = [1, 10, 400].map((intervalMs) => watch(pid, { intervalMs }));
        samplers[2].once('sample', () => console.error('sampling'));
        samplers[0].on('sample', ({ timeMs }) => timeMs > 1500 && samplers[2].stop());
        samplers[1].on('sample', () => (armed ||= held().timers > 0));
        return [(await Promise.all(samplers.map(({ done }) => done)))[1].processes.total, armed];
      },
      { input: [t.ROOT, tree.pid] },
    );
    const result = t.finished(host);
    await once(host.stderr, 'data');
    tree.proceed();
    const { stdout, signal } = await result;
    assert.deepEqual([signal, stdout], [null, '[31,true]\n']);
  });

  it('process.exit() at any moment leaves its own status, and the command running (case 26)', async () => {
    for (let round = 0; round < t.scaled(12, 300); round++) {
      const host = t.startNode(
        async ({ launch, snapshot, watch }, [subject, round]) => {
          const sampler = launch(subject, ['wait', 'say', 'alive'], { intervalMs: 1, stdio: 'inherit' });
          await sampler.started;
          const exit = () => process.exit(9);
          watch(process.pid, { intervalMs: 1, ...(round % 3 === 0 && { roles: exit }) });
          if (round % 3 === 1) sampler.on('sample', exit);
          else setTimeout(exit, round % 20);
          for (;;) await snapshot();
        },
        { input: [t.SUBJECT, round] },
      );
      // Node closes its end of a child's standard input when the child exits.
      const stdin = host.stdin;
      host.stdin = null;
      const result = t.finished(host);
      await once(host, 'exit');
      stdin.end('\n');
      const { status, stdout, stderr } = await result;
      assert.deepEqual([status, stdout.split(' ')[0], stderr], [9, 'alive', '']);
    }
  });

  it('standard output that is closed early ends each command quietly', async () => {
    const { pid } = t.start('burn 1e9');
    for (const args of [
      ['report', FIXTURE, '--format', 'html'],
      ['compare', FIXTURE, FIXTURE],
      ['attach', pid, '--duration', '100ms'],
      ['top', pid, '--refresh', '200ms'],
      ['--help'],
    ]) {
      const command = t.startCli(args);
      const result = t.finished(command);
      command.stdout.destroy();
      const { status, stderr } = await result;
      assert.deepEqual([args[0], status, stderr], [args[0], 0, '']);
    }
  });
});
