// `attach --all`, and `top` with no target. Each machine is a PID namespace with its own /proc.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { replay } = require('../..');
const t = require('../support');
const { reasons } = require('../support/linux');

/** Runs a script as the machine's init. It has `procscope`, and `ready STEPS`, which starts a subject that says so. */
async function onMachine(script, { env, root = t.ROOT, subject = t.SUBJECT } = {}) {
  const functions = `procscope() { $AS "$NODE" "$CLI" "$@"; }; ready() { { "$SUBJECT" "$@" & } | head -n 1 >/dev/null; }`;
  const [file, ...args] = [...t.IN_PID_NAMESPACE, 'sh', '-c', `${functions}; ${script}; exit`];
  const names = { NODE: process.execPath, CLI: path.join(root, 'dist/cli/main.js'), SUBJECT: subject };
  return t.finished(t.spawnOwned(file, args, { env: { ...process.env, ...names, ...env } }));
}

async function summaryOn(script, options) {
  const { status, stdout, stderr } = await onMachine(script, options);
  assert.equal(status, 0, stderr);
  return { ...JSON.parse(stdout), report: stderr };
}

const roleNames = ({ roles }) => roles.map(({ name }) => name).sort();

describe('the whole machine', () => {
  before(function () {
    t.requiresNamespaces(this);
  });

  t.sideBySide((it) => {
    it('finds an unnamed spinner in 6 s, and replays the same', async () => {
      const file = path.join(t.scratchFolder(), 'machine.ndjson');
      const { report, ...summary } = await summaryOn(
        `ready as-spinner say ready spin 1e9; procscope attach --all --duration 6s --json - --output ${file}`,
      );
      assert.deepEqual(
        summary.findings.filter(({ severity }) => severity === 'warning').map(({ kind, role }) => [kind, role]),
        [['kernel-spin', 'subject as-spinner']],
      );
      assert.deepEqual([roleNames(summary), summary.sampling.intervalMs], [['sh', 'subject as-spinner'], 500]);
      assert.match(report, /^the whole machine[^]*% busy, about \d+% of that unseen/);
      assert.deepEqual(await replay(file), summary);
    });

    it('finds nothing at rest, arms no timer, and counts what runs outside as unseen', async () => {
      t.start('burn 1e9');
      const summary = await summaryOn(
        'ready as-idle repeat 30 [ fork [ hold ] ] say ready hold; procscope attach --all --duration 6s --json -',
      );
      assert.deepEqual([summary.findings, summary.processes], [[], { total: 32, peak: 32, complete: false }]);
      assert.deepEqual([reasons(summary), summary.sources.includes('cpuTimers')], [['events-by-name'], false]);
      t.assertBetween(summary.machine.unseenMs, 1000, summary.platform.cpus * summary.durationMs, 'the unseen time');
      assert.ok(summary.unchecked.some(({ kind }) => kind === 'kernel-spin'));
      assert.match(summary.report, /belongs to no\s+process\s+seen\s+here/);
    });

    it('takes in what starts later, with its brief children, at the interval that is asked for', async () => {
      const file = path.join(t.scratchFolder(), 'machine.ndjson');
      const summary = await summaryOn(
        `"$NODE" "$CLI" attach --all --interval 50ms --json - --output ${file} & until grep -qs spawn ${file}; do sleep 0.05; done
        ready as-late repeat 100 [ fork [ burn 2 ] reap ] say ready hold; kill $!; wait $!`,
        { env: { PROCSCOPE_DISABLE: 'load' } },
      );
      const brief = summary.briefChildren.find(({ parentRole }) => parentRole === 'subject as-late');
      t.assertBetween(t.roleNamed(summary, 'subject as-late').cpuMs + brief.cpuMs, 180, summary.cpuMs, 'its CPU time');
      assert.deepEqual(
        [summary.sampling.intervalMs, summary.machine],
        [50, { durationMs: 0, busyMs: null, unseenMs: null }],
      );
    });

    for (const hidepid of [0, 1, 2]) {
      it(`shows a plain user what hidepid=${hidepid} lets them see`, async () => {
        const summary = await summaryOn(
          `mount -o remount,hidepid=${hidepid} /proc; ready as-roots say ready hold
          { $AS "$SUBJECT" as-mine say ready hold & } | head -n 1 >/dev/null; procscope attach --all --duration 100ms --json -`,
          { ...t.asOrdinaryUser(), env: { AS: t.AS_NOBODY.join(' ') } },
        );
        assert.deepEqual(
          [roleNames(summary), reasons(summary).includes('hidden')],
          hidepid ? [['subject as-mine'], true] : [['sh', 'subject as-mine', 'subject as-roots'], false],
        );
      });
    }

    it('soon finds an older process that hidepid=2 hid until it gave up root', async () => {
      const folder = t.scratchFolder();
      fs.chmodSync(folder, 0o777);
      const summary = await summaryOn(
        `cd ${folder}; mount -o remount,hidepid=2 /proc
        { until [ -s record ] && [ $(wc -l <record) -gt 8 ]; do sleep 0.05; done
          exec $AS "$SUBJECT" as-late sleep 1500 burn 200 say ready hold >said; } >/dev/null 2>&1 &
        $AS "$NODE" "$CLI" attach --all --interval 100ms --json - --output record &
        until [ -s said ]; do sleep 0.05; done; kill $!; wait $!`,
        { ...t.asOrdinaryUser(), env: { AS: t.AS_NOBODY.join(' ') } },
      );
      t.assertBetween(t.roleNamed(summary, 'subject as-late').cpuMs, 190, summary.cpuMs, 'its CPU time');
    });

    it('is what top shows without a target, by role and not by descent', async () => {
      const { stdout } = await onMachine(
        'ready as-one fork [ hold ] say ready hold; ready as-one say ready hold; procscope top --refresh 200ms | sed "/^subject/q"',
      );
      // With sed, and the two shells.
      assert.match(stdout, /· 6 processes ·.*\nMachine: \d+ cores? <?[\d.]+% busy/);
      assert.match(stdout, /^subject as-one +×3 /m);
    });

    it('shows no thread above one core in the first frame of top, however long a crowd takes to find', async () => {
      const { stdout } = await onMachine(
        `ready as-burner say ready burn 1e9; ready as-crowd repeat 500 [ fork [ hold ] ] say ready hold
        procscope top --refresh 400ms | sed "/^subject as-burner/q"`,
      );
      // A clock moves in ticks of up to 10 ms.
      t.assertBetween(Number(/^subject as-burner +\d+ +<?([\d.]+)%/m.exec(stdout)[1]), 0, 110, 'its share of a core');
    });

    it('is not traced, and goes with no other target', async () => {
      const { stderr } = await onMachine(
        'procscope attach --all --syscalls; procscope top --syscalls; procscope attach --all 1',
      );
      assert.match(stderr, /^(procscope: --syscalls stops .*\n){2}procscope: give only one of .*--all\n$/);
    });

    it('cannot be ended, nor be asked for through the library', async () => {
      const codes = await t.inNode(
        async ({ watch }, file) => {
          const sampler = require(file).watchMachine();
          await sampler.ready;
          const attempts = [() => sampler.killTree(), () => watch({ kind: 'everything' }), () => watch()];
          const codes = await Promise.all(
            attempts.map((attempt) => (async () => attempt())().catch(({ code }) => code)),
          );
          await sampler.stop();
          return codes;
        },
        { input: path.join(t.ROOT, 'dist/sampling/watch-machine'), wrapper: t.IN_PID_NAMESPACE },
      );
      assert.deepEqual(codes, Array(3).fill('ERR_INVALID_ARGUMENT'));
    });
  });
});
