const assert = require('node:assert/strict');
const { execFileSync, spawnSync } = require('node:child_process');
const { compile } = require('../support/programs');

const SOURCES = [
  'core/capture.cc',
  'core/tracker.cc',
  'linux/parse.cc',
  'linux/perf_records.cc',
  'linux/timing.cc',
  'windows/features.cc',
  'windows/process.cc',
  'windows/snapshot.cc',
  'windows/source.cc',
];
const program = compile('native-tests', ['test/native/main.cc', ...SOURCES.map((file) => `native/${file}`)]);

describe('native', () => {
  for (const title of execFileSync(program, { encoding: 'utf8' }).trim().split('\n')) {
    it(title, () => {
      const { status, stderr } = spawnSync(program, [title], { encoding: 'utf8' });
      assert.equal(status, 0, stderr);
    });
  }
});
