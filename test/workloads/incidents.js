// The three incidents of examples/, and real kernel work that is none of them. Each takes several seconds.
const assert = require('node:assert/strict');
const { launch } = require('../..');
const t = require('../support');
const { withFault } = require('../support/programs');
const { diagnose, diagnoseWith } = require('../support/workloads');

const WSL1 = { ...withFault('wsl1'), PROCSCOPE_DISABLE: 'processEvents,exitStatus,seize' };

/** On a crowded machine, the note that others took its cores is true too. */
const ownFindings = ({ findings }) => findings.filter(({ kind }) => kind !== 'cpu-starved');

describe('incidents', function () {
  this.timeout(60_000);

  it('the spin behind a prompt, within 5 s, with its call', async () => {
    const [finding, ...others] = (await diagnose('spin.js', '--syscalls')).findings;
    assert.deepEqual([finding.kind, finding.role, others], ['kernel-spin', 'plugin provider', []]);
    assert.match(finding.syscall, /^epoll_p?wait$/);
    assert.ok(finding.timeMs < 5000);
  });

  it("that spin is a warning with its call, with WSL 1's /proc", async () => {
    const { platform, findings } = await diagnoseWith(WSL1, 'spin.js', '--syscalls');
    assert.deepEqual(
      [platform.kind, ...findings.map(({ kind, severity, syscall }) => [kind, severity, syscall])],
      ['wsl1', ['kernel-spin', 'warning', 'epoll_wait']],
    );
  });

  for (const [where, env] of Object.entries({ "WSL 1's /proc": WSL1, 'no io file': { PROCSCOPE_DISABLE: 'io' } })) {
    it(`a copy is a note that suggests --syscalls, and nothing with it, with ${where}`, async () => {
      const findingsWith = async (...flags) => {
        const copy = t.spawnOwned('dd', ['if=/dev/zero', 'of=/dev/null', 'bs=1M']);
        const args = ['attach', copy.pid, '--duration', '5s', '--json', '-', ...flags];
        return ownFindings(JSON.parse((await t.cli(args, { env: { ...process.env, ...env } })).stdout));
      };
      const [[note, ...others], named] = await Promise.all([findingsWith(), findingsWith('--syscalls')]);
      assert.deepEqual([note.kind, note.severity, others, named], ['kernel-spin', 'note', [], []]);
      assert.match(note.message, /Add --syscalls/);
    });
  }

  it('a storm of 1,000 plugins, within 3 s', async () => {
    const [{ kind, timeMs, evidence }, ...others] = (await diagnose('storm.js')).findings;
    assert.deepEqual([kind, evidence.peak, evidence.parentRole, others], ['process-storm', 1000, 'node storm.js', []]);
    assert.match(evidence.example, /provisioner local-exec --resource=\d+$/);
    assert.ok(timeMs < 3000 && evidence.rssBytes > 1e8);
  });

  it('helpers that poll, with their period', async () => {
    const [{ kind, evidence }, ...others] = ownFindings(await diagnose('helpers.js'));
    assert.deepEqual([kind, evidence.processes, others], ['helper-overhead', 50, []]);
    t.assertWithin(10, evidence.periodMs, 500, 'the period');
  });

  const spins = {
    'moves between threads': ['repeat 99 [ thread [ spin 150 ] join ]', 1],
    'is one of twelve that share a core': ['one-core repeat 12 [ fork [ spin 1e9 ] ] hold', 12],
  };
  for (const [how, [script, processes]] of Object.entries(spins)) {
    for (const [path, env] of [
      ['', {}],
      [', from stat files alone', { PROCSCOPE_DISABLE: 'all' }],
    ]) {
      it(`a spin that ${how}${path}`, async () => {
        const root = t.start(script);
        const { stdout } = await t.cli(['attach', root.pid, '--duration', '5s', '--json', '-'], {
          env: { ...process.env, ...env },
        });
        const [finding, ...others] = JSON.parse(stdout).findings;
        assert.deepEqual([finding?.kind, others], ['kernel-spin', []]);
        t.assertBetween(finding.evidence.processes, processes / 2, processes, 'the spinners');
        assert.match(finding.message, /Add --syscalls/);
      });
    }
  }

  const work = {
    copying: ['dd', 'if=/dev/zero', 'of=/dev/null', 'bs=512'],
    forking: [t.SUBJECT, ...t.steps('repeat 1e9 [ fork [ ] reap ]')],
    'faulting pages in': [process.execPath, '-e', 'for (;;) Buffer.allocUnsafeSlow(1 << 26).fill(1)'],
    'walking directories, once its calls are named': [
      process.execPath,
      '-e',
      'for (;;) fs.readdirSync("/proc/sys/kernel")',
    ],
  };
  for (const [what, [file, ...args]] of Object.entries(work)) {
    it(`${what} is no spin`, async () => {
      const sampler = t.observe(launch(file, args, { syscalls: what.includes('named') }));
      t.afterTest(() => sampler.kill('SIGKILL') && sampler.exited);
      await t.until(() => sampler.summary().durationMs > 4200);
      const { findings, kernelMs } = await sampler.stop();
      assert.deepEqual(findings, []);
      assert.ok(kernelMs > 500, `only ${kernelMs} ms in the kernel`);
    });
  }
});
