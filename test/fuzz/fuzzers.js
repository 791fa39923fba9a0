// libFuzzer, with AddressSanitizer and UBSan, on the parsers of what the system gives us.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const t = require('../support');
const { compile, PORTABLE_SOURCES } = require('../support/programs');

const FLAGS = ['-O1', '-g1', '-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all'];
const FUZZERS = {
  proc_files: { parts: /kernel\/parse/, runs: 200_000 },
  perf_records: { parts: /perf_records/, runs: 200_000 },
  windows_snapshot: { parts: /windows|tracker|timing/, runs: 10_000 },
};

describe('fuzzing', function () {
  this.timeout(900_000);

  for (const [name, { parts, runs }] of Object.entries(FUZZERS)) {
    it(name, async () => {
      const sources = [`test/fuzz/${name}.cc`, ...PORTABLE_SOURCES.filter((source) => parts.test(source))];
      const program = compile(`fuzz-${name}`, sources, FLAGS, 'clang++');
      const corpus = t.scratchFolder();
      for (const file of ['stat', 'status', 'io', 'schedstat', 'cmdline', '../loadavg']) {
        fs.writeFileSync(path.join(corpus, path.basename(file)), fs.readFileSync(`/proc/self/${file}`));
      }
      const length = t.scaled([`-runs=${runs}`, '-seed=1'], ['-max_total_time=600']);
      const args = ['-R', program, ...length, '-timeout=10', `-artifact_prefix=${program}-`, corpus];
      const { status, stderr } = await t.finished(t.spawnOwned('setarch', args));
      assert.equal(status, 0, stderr.slice(-6000));
      console.log(`      ${/^Done .*/m.exec(stderr)[0]}`);
    });
  }
});
