const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const t = require('../support');
const { runWorkload } = require('../support/workloads');

/** A folder for the PATH, with the command as npm links it. */
function installCommand() {
  const root = t.copyPackage();
  for (const name of ['prom-client', '@opentelemetry/api', 'tdigest', 'bintrees']) {
    fs.cpSync(path.join(t.ROOT, 'node_modules', name), path.join(root, 'node_modules', name), { recursive: true });
  }
  const main = path.join(root, 'dist', 'cli', 'main.js');
  fs.chmodSync(main, 0o755);
  fs.symlinkSync(main, path.join(root, 'procscope'));
  return root;
}

describe('examples/fleet/procscope.nomad.hcl', () => {
  it("on Nomad 1.7.7, serves the roles of Nomad's tree at the address of its service, and stops cleanly", async function () {
    const { result } = await runWorkload(this, 'nomad.sh', ['1.7.7', 2], (json) => ({
      PATH: `${installCommand()}:${process.env.PATH}`,
      STEADY: `${process.execPath} ${require.resolve('../support/fleet-job')} ${json}`,
    }));
    const byRole = (metric) =>
      Object.fromEntries(
        [...result.metrics.matchAll(new RegExp(`^${metric}\\{role="(.*)"\\} (.+)`, 'gm'))]
          .map(([, role, value]) => [role, Number(value)])
          .filter(([, value]) => value > 0),
      );
    assert.deepEqual(byRole('procscope_processes'), {
      'nomad agent': 1,
      'nomad executor': 3,
      'nomad logmon': 3,
      sleep: 2,
      'node procscope': 1,
    });
    t.assertBetween(
      byRole('procscope_resident_memory_bytes')['node procscope'],
      1e7,
      128 * 2 ** 20,
      "the agent's memory",
    );
    const { ExitCode, Signal } = result.task.Events.find(({ Type }) => Type === 'Terminated');
    assert.deepEqual([result.task.Restarts, ExitCode, Signal], [0, 0, 0]);
  }).timeout(300_000);
});
