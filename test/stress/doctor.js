// doctor must fail when the figures are wrong, and only then.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const t = require('../support');

/** The checks that fail when `change` has run in the workload's main thread. */
async function failedWith(change) {
  const preload = path.join(t.scratchFolder(), 'change.js');
  const inWorkload = `require('node:worker_threads').isMainThread && /workload/.test(process.argv[1])`;
  fs.writeFileSync(preload, `if (${inWorkload}) (${change})();`);
  const env = { ...process.env, NODE_OPTIONS: `--require ${preload}` };
  const { status, stdout } = await t.cli(['doctor', '--json'], { env });
  const failed = JSON.parse(stdout).checks.filter(({ passed }) => !passed);
  assert.equal(status, failed.length > 0 ? 1 : 0);
  return failed.map(({ name }) => name);
}

describe('doctor', () => {
  t.sideBySide((it) => {
    it('passes on a machine that is slow just after the workload has counted', async () => {
      const slowToPrint = () => {
        const fs = require('node:fs');
        const { writeSync } = fs;
        fs.writeSync = (...args) => {
          for (const before = process.cpuUsage(); process.cpuUsage(before).user < 200_000;);
          return writeSync(...args);
        };
      };
      assert.deepEqual(await failedWith(slowToPrint), []);
    });

    for (const factor of [0.85, 1.15]) {
      it(`fails when the workload counts ${factor} times as much`, async () => {
        const miscount = `() => {
          const { cpuUsage } = process;
          process.cpuUsage = () => ({ user: ${factor} * cpuUsage().user, system: ${factor} * cpuUsage().system });
        }`;
        assert.ok((await failedWith(miscount)).includes('total'));
      });
    }
  });
});
