// A worker is terminated while it traces, tracks tasks, saves what it kept, or ends a tree.
const assert = require('node:assert/strict');
const t = require('../support');
const { inNamespace } = require('../support/kill');

/** Each runs in a worker, calls `begun` once it is under way, and never ends. `pid` is a tree that ignores SIGTERM. */
const WORK = {
  'traces a command': async ({ launch }, { subject }, begun) => {
    const script = 'repeat 1e9 [ fork [ ] reap sleep 1 ]'.split(' ');
    await launch(subject, script, { trace: true, intervalMs: 1, stdio: 'ignore' }).started;
    begun();
  },
  'tracks tasks': async ({ watch }, { pid }, begun) => {
    const sampler = watch(process.pid, { intervalMs: 1 });
    for (; ; begun()) await Promise.all([sampler.track(pid), sampler.track(4194300), sampler.sampleNow()]);
  },
  'saves what it kept': async ({ watch }, { pid, folder }, begun) => {
    const sampler = watch(pid, { intervalMs: 1, keepMs: 1000 });
    // Not compressed: Node itself aborts if a worker is terminated as it sets up zlib. docs/safety.md warns of that.
    for (; ; begun()) await sampler.save(`${folder}/kept.ndjson`);
  },
  'ends a task': async ({ watch }, { pid }, begun) => {
    const sampler = watch(pid, { intervalMs: 1 });
    const task = sampler.track(pid);
    await sampler.sampleNow();
    for (; ; begun()) {
      task.kill({ graceMs: Infinity });
      await sampler.sampleNow();
    }
  },
};

async function terminateWorkers(_, { start, others, until }, { work, rounds, ...input }) {
  const { once } = require('node:events');
  const { Worker } = require('node:worker_threads');
  const { held } = require(`${input.root}/test/support/resources`);
  const status = (pid) => require('node:fs').readFileSync(`/proc/${pid}/status`, 'utf8');
  const tree = await start('ignore-term repeat 3 [ fork [ say up hold ] ] hold', 'up', 3);
  const own = others().map(({ pid }) => pid);
  const begun = "() => require('node:worker_threads').parentPort.postMessage(0)";
  const code = `(${work})(require('${input.root}'), ${JSON.stringify({ ...input, pid: tree.pid })}, ${begun})`;

  // Node starts its thread pool on first use, which the first round need not reach.
  await require('node:fs/promises').stat('/');
  let before;
  for (let round = 0; round <= rounds; round++) {
    const worker = new Worker(code, { eval: true });
    await once(worker, 'message');
    await new Promise((resolve) => setTimeout(resolve, (round * 7) % 30));
    await worker.terminate();
    // A launched command is adopted by pid 1 once its launcher has gone. Its own children are brief.
    const isAdopted = ({ pid }) => {
      try {
        return /^PPid:\t1\nTracerPid:\t0$/m.test(status(pid));
      } catch {
        return false;
      }
    };
    if (work.includes('launch')) {
      let command;
      await until(() => (command = others().find(isAdopted)));
      await until(() => /^State:\t[RS]/m.test(status(command.pid)));
      process.kill(command.pid, 'SIGKILL');
      await until(() => others().length === own.length);
    }
    // Node starts some threads and opens some descriptors on first use.
    before ??= held();
  }
  return { before, after: held(), running: others().filter(({ state }) => /[RS]/.test(state)).length };
}

describe('a worker that is terminated leaves nothing held, stopped or traced', function () {
  this.timeout(t.scaled(90_000, 1_200_000));

  for (const [what, work] of Object.entries(WORK)) {
    it(`while it ${what}`, async function () {
      t.requiresNamespaces(this);
      const input = { work: String(work), rounds: t.scaled(3, 300), root: t.ROOT, subject: t.SUBJECT };
      const { before, after, running } = await inNamespace(terminateWorkers, {
        input: { ...input, folder: t.scratchFolder() },
      });
      assert.deepEqual([after, after.timers, after.perfRings, running], [before, 0, 0, 4]);
    });
  }
});
