// libFuzzer, with AddressSanitizer and UBSan, on the parsers of what the system gives us.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const t = require('../support');
const { compile, PORTABLE_SOURCES } = require('../support/programs');

const SOURCES = [...PORTABLE_SOURCES, 'native/linux/kernel/events/journal_records.cc'];
const FLAGS = ['-O1', '-g1', '-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all'];

const read = (file) => fs.readFileSync(`/proc/self/${file}`);
const procFiles = () =>
  ['stat', 'status', 'io', 'schedstat', 'cmdline', '../loadavg', '../uptime', '../stat'].map(read);

/** Version 2, version 1, and a unit. cgroup_files.cc says how they are read. An empty part says that a file exists. */
const cgroupFiles = () =>
  [
    ['0::/a\n', '', 'max\n', 'oom_kill 1\n', '4096\n', '', '50000 100000\n', 'nr_periods 9\nnr_throttled 2\n'],
    ['4:memory:/\n3:cpu,cpuacct:/\n2:pids:/\n', '', '', '4096\n', 'oom_kill 0\n', '', '', '50000\n', '100000\n'],
    ['system.slice', '', '', '', 'a.service', '', '1\n0\n23\n', 'below', '', '45\n'],
  ].map((parts) => parts.join('\0'));

/** A Fork, an Exec and a Zombie, laid out as in native/launcher/journal_entry.h. The first byte is where to cut. */
function journal() {
  const entries = ['', read('cmdline'), read('stat')].map((text, kind) => {
    const entry = Buffer.alloc(56);
    entry.writeUInt32LE(kind, 0);
    entry.writeUInt16LE(text.length, 14);
    return [entry, Buffer.from(text)];
  });
  return [Buffer.concat([Buffer.of(60), ...entries.flat()])];
}

const FUZZERS = {
  proc_files: { parts: /proc\/parse/, runs: 200_000 },
  cgroup_files: { parts: /proc\/parse/, runs: 30_000, seeds: cgroupFiles },
  journal_records: { parts: /\/(parse|journal_records)\.cc/, runs: 50_000, seeds: journal },
  perf_records: { parts: /perf_records/, runs: 200_000 },
  windows_snapshot: { parts: /windows|tracker|timing/, runs: 10_000 },
};

describe('fuzzing', function () {
  this.timeout(900_000);

  for (const [name, { parts, runs, seeds = procFiles }] of Object.entries(FUZZERS)) {
    it(name, async () => {
      const sources = [`test/fuzz/${name}.cc`, ...SOURCES.filter((source) => parts.test(source))];
      const program = compile(`fuzz-${name}`, sources, FLAGS, 'clang++');
      const corpus = t.scratchFolder();
      seeds().forEach((seed, i) => fs.writeFileSync(path.join(corpus, String(i)), seed));
      const length = t.scaled([`-runs=${runs}`, '-seed=1'], ['-max_total_time=600']);
      const args = ['-R', program, ...length, '-timeout=10', `-artifact_prefix=${program}-`, corpus];
      const { status, stderr } = await t.finished(t.spawnOwned('setarch', args));
      assert.equal(status, 0, stderr.slice(-6000));
      console.log(`      ${/^Done .*/m.exec(stderr)[0]}`);
    });
  }
});
