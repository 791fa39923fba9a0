// The addon under AddressSanitizer and UBSan in real Node, and all but its Node glue under ThreadSanitizer and
// LeakSanitizer, which cannot see into Node.
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const t = require('../support');
const { buildBinaries, buildLiveCaptures } = require('./build');

const LAUNCHER = path.join(t.ROOT, 'build', 'Release', 'procscope-launcher');
/** It is pid 1, and reaps orphans. */
const BELOW_A_SHELL = [...t.IN_PID_NAMESPACE, 'sh', '-c', '"$@"; exit $?', 'sh'];

// These compilers' sanitizers do not know the address layouts of newer kernels.
const startSanitized = (args, options) => t.finished(t.spawnOwned('setarch', ['-R', ...args], options));

describe('sanitizers', function () {
  this.timeout(t.scaled(400_000, 3_600_000));

  for (const sanitizers of ['thread', 'address,undefined']) {
    it(`${sanitizers}: captures that share a machine start, drain and stop, beside tracing and killing`, async function () {
      t.requiresNamespaces(this);
      const rounds = t.scaled(150, 10_000);
      const churn = 'fork [ thread [ burn 2 ] join ] spawn [ burn 1 ] sleep 20 reap';
      const script = `repeat 5 [ fork [ sleep 2500 burn 10 ] ] thread [ repeat ${rounds} [ ${churn} ] ] join`;
      const program = await buildLiveCaptures(sanitizers);
      const words = [program, LAUNCHER, t.SUBJECT, ...t.steps(script)];
      const { status, stdout, stderr } = await startSanitized([...BELOW_A_SHELL, ...words]);
      assert.deepEqual([status, stderr], [0, '']);
      const [ended, roots, answers, killed, traced] = stdout.split(' ').map(Number);
      assert.ok(ended >= 10 && roots > 0 && answers > 0 && killed > 0, stdout);
      assert.equal(traced, 6 + 2 * rounds);
    });
  }

  it('address,undefined: the suites', async () => {
    const addon = await buildBinaries('address,undefined');
    // Any process may report, so reports go to files.
    const [binaries, reports] = [t.scratchFolder(), t.scratchFolder()];
    for (const file of ['procscope.node', 'procscope-launcher']) {
      fs.copyFileSync(path.join(path.dirname(addon), file), path.join(binaries, file));
    }
    fs.chmodSync(binaries, 0o755);
    fs.chmodSync(reports, 0o777);
    const library = (name) => execFileSync('g++', [`-print-file-name=${name}`], { encoding: 'utf8' }).trim();
    const env = {
      ...process.env,
      PROCSCOPE_BINARIES: binaries,
      LD_PRELOAD: `${library('libasan.so')} ${library('libstdc++.so')}`,
      ASAN_OPTIONS: `detect_leaks=0:quarantine_size_mb=4:malloc_context_size=0:log_path=${reports}/address`,
      UBSAN_OPTIONS: `log_path=${reports}/undefined`,
    };
    const suites = [
      // The quick form leaves out the files that test the command's JavaScript.
      t.scaled('test/contract/!(cli|recording).test.js', 'test/contract/*.test.js'),
      'test/linux/*.test.js',
      ...t
        .scaled(['descriptors', 'extremes', 'looks', 'totals', 'workers'], ['*'])
        .map((name) => `test/stress/${name}.js`),
    ];
    const { status, stdout } = await startSanitized(['npx', 'mocha', '--reporter=dot', ...suites], {
      cwd: t.ROOT,
      env,
    });
    for (const file of fs.readdirSync(reports)) assert.fail(fs.readFileSync(path.join(reports, file), 'utf8'));
    assert.equal(status, 0, stdout);
    console.log(`      ${/\d+ passing.*/.exec(stdout)[0]}`);
  });
});
