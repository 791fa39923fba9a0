// Real Terraform and Nomad. They are downloaded on first use, so these tests are not part of `npm test`.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { launch } = require('../..');
const t = require('../support');
const { underNomad, underTerraform } = require('../support/workloads');

const warnings = ({ findings }) => findings.filter(({ severity }) => severity === 'warning');

describe('real programs', function () {
  this.timeout(300_000);

  it('Terraform 0.12.31 with 100 resources', async function () {
    const { result: summary } = await underTerraform(this, ['0.12.31', 100]);
    assert.deepEqual([summary.exitCode, summary.findings], [0, []]);
    assert.equal(summary.roles[0].name, 'terraform');
    for (const name of ['terraform-provider-null', 'terraform internal-plugin provisioner local-exec']) {
      assert.ok(t.roleNamed(summary, name).cpuMs > 0.03 * summary.cpuMs, name);
    }
    assert.ok(summary.unattributedMs < 0.3 * summary.cpuMs);
  });

  it('Terraform 0.12.31 as an ordinary user: as many processes as strace sees, and 90% of the CPU owned', async function () {
    const log = path.join(t.scratchFolder(), 'strace');
    const strace = `strace -f --seccomp-bpf -e trace=execve -o ${log}`;
    const { result: summary } = await underTerraform(this, ['0.12.31', 100], { before: strace, ordinaryUser: true });
    // Each of its processes execs. So do setpriv and Node, which are one, and the launcher.
    const execed = new Set(fs.readFileSync(log, 'utf8').match(/^\d+(?= +execve)/gm));
    assert.deepEqual([summary.processes.total, summary.processes.complete], [execed.size - 2, true]);
    assert.equal(t.roleNamed(summary, 'sh').total, 300);
    assert.ok(summary.unattributedMs < 0.1 * summary.cpuMs);
  });

  it('Terraform 0.12.31 at its prompt', async function () {
    const { result: summary, output } = await underTerraform(this, ['0.12.31', 3, 'prompt', 6]);
    assert.match(output, /Apply cancelled/);
    assert.deepEqual([summary.exitCode, summary.findings], [1, []]);
    assert.ok(summary.cpuMs < 0.25 * summary.durationMs);
  });

  it('Nomad 1.7.7 with 50 allocations', async function () {
    const { result: summary } = await underNomad(this, ['1.7.7', 50], '--duration 8s --pss');
    assert.deepEqual(Object.fromEntries(summary.roles.map(({ name, peak }) => [name, peak])), {
      'nomad agent': 1,
      'nomad executor': 50,
      'nomad logmon': 50,
      sleep: 50,
    });
    assert.ok(t.roleNamed(summary, 'nomad logmon').cpuMs > 0);
    assert.deepEqual(warnings(summary), []);
    assert.ok(summary.peakPssBytes < summary.peakRssBytes / 2);
  });

  it('a parallel C++ build', async () => {
    const sources = fs
      .readdirSync(path.join(t.ROOT, 'native', 'linux'), { recursive: true })
      .filter((file) => file.endsWith('.cc'))
      .slice(0, 20);
    const script = `echo ${sources.join(' ')} | xargs -n 1 -P 16 g++ -std=c++17 -O1 -I.. -S -o /dev/null`;
    const summary = await launch('sh', ['-c', script], {
      cwd: path.join(t.ROOT, 'native', 'linux'),
      stdio: 'inherit',
      intervalMs: 10,
    }).done;
    assert.deepEqual([summary.exitCode, summary.roles[0].name, summary.findings], [0, 'cc1plus', []]);
  });
});
