const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { Registry } = require('prom-client');
const { launch, snapshot } = require('../..');
const { registerMetrics } = require('procscope/prometheus');
const t = require('../support');
const { unpackPage } = require('../support/page');

// The secret comes by the environment, so that only the title holds it. The worker's thread inherits the name.
const PROGRAM = `process.title = process.env.TITLE;
  new (require('worker_threads').Worker)('require("fs").writeSync(1, "ready\\\\n"); for (;;);', { eval: true });`;

describe('a secret in the title of a process', () => {
  const cases = [
    ['app --key Zq7Zq7Zq7Zq7', { args: true }, 'app --key ***'],
    ['w app:Zq7Zq7Zq7Zq7@tcp(db)/x', { args: true }, 'w app:***'],
    ['w app:Zq7Zq7Zq7Zq7@tcp(db)/x', { args: true, processEvents: false }, 'w app:***'],
    ['w app:Zq7Zq7Zq7Zq7@tcp(db)/x', { args: true, trace: true }, 'w app:***'],
    ['token=Zq7Zq7Zq7Zq7', { args: false }, 'token=***'],
    ['app -x Zq7Zq7Zq7Zq7', { args: false }, 'app ***'],
  ];
  for (const [title, options, name] of cases) {
    it(`reaches nothing from ${title} with ${JSON.stringify(options)}`, async () => {
      const output = path.join(t.scratchFolder(), 'capture.ndjson');
      const env = { ...process.env, TITLE: title };
      const sampler = t.observe(launch(process.execPath, ['-e', PROGRAM], { ...options, intervalMs: 10, output, env }));
      t.afterTest(() => sampler.kill('SIGKILL'));
      const registry = new Registry();
      registerMetrics(sampler, registry);
      await t.converse(sampler).heard('ready');
      const { pid } = await t.until(() => sampler.tree().processes.find((process) => process.name === name));
      const threads = fs.readdirSync(`/proc/${pid}/task`);
      const heirs = threads.filter((tid) => fs.readFileSync(`/proc/${pid}/task/${tid}/comm`, 'utf8').includes('Zq'));
      assert.ok(heirs.length > 0);
      await sampler.find(pid, (process) =>
        heirs.every((tid) => process.threads.some((each) => each.tid === Number(tid))),
      );

      const live = [sampler.tree(), await registry.metrics(), options.args && (await snapshot(pid))];
      sampler.kill('SIGKILL');
      const summary = await sampler.done;
      const reports = await Promise.all(
        ['html', 'trace'].map((format) => t.cli(['report', output, '--format', format])),
      );
      assert.ok(reports.every(({ status }) => status === 0));
      const files = [fs.readFileSync(output, 'utf8'), ...reports.map(({ stdout }) => unpackPage(stdout))];
      assert.ok(files[0].includes(JSON.stringify(name)));
      for (const each of [...live, sampler.seen, summary, ...files]) assert.doesNotMatch(JSON.stringify(each), /Zq7/);
    });
  }

  it('is masked in a child that ends before its title is read', async () => {
    // Nobody waits for the child, so it stays, with a name and no command line.
    const script = '<STDIN>; fork or do { $0 = $ENV{TITLE}; exit }; sleep 60';
    const env = { ...process.env, TITLE: 'w app:Zq7Zq7Zq7Zq7@tcp(db)/x' };
    const { pid, stdin } = t.spawnOwned('perl', ['-e', script], { env });
    const sampler = await t.watching(pid, { intervalMs: 60_000 });
    stdin.write('\n');
    await t.until(() => t.childrenOf(pid).some(({ state }) => state === 'Z'));
    const seen = JSON.stringify([await sampler.stop(), sampler.seen]);
    assert.ok(seen.includes('w app:***'));
    assert.doesNotMatch(seen, /Zq7/);
  });

  it("tells Python's forked workers from their parent, unless the caller has named them", async function () {
    t.requires(this, require('node:fs').existsSync('/usr/bin/python3'), 'Python');
    const pool = 'import os, sys\nif os.fork() and os.fork(): print("ready", flush=True)\nsys.stdin.read()';
    const { pid, heard } = t.converse(t.spawnOwned('/usr/bin/python3', ['-c', pool]));
    await heard('ready');
    const rolesWith = async (roles) =>
      (await require('../..').snapshot(pid, { roles })).processes.map(({ role }) => role);
    assert.deepEqual(await rolesWith({}), ['python3', 'python3 (fork)', 'python3 (fork)']);
    assert.deepEqual(await rolesWith({ 'python3 pool': /fork/ }), Array(3).fill('python3 pool'));
  });
});
