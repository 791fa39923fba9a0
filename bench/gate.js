// Whether `compare --fail-above 20%` passes the same job twice, and fails one that does twice the work or waits as long again.
const assert = require('node:assert/strict');
const path = require('node:path');
const t = require('../test/support');
const { printTable } = require('./measure');

const TRIES = 20;
const SLOWER_TRIES = 5;
const SOURCES = ['core/shares.cc', 'core/accounts.cc'].map((file) => path.join(t.ROOT, 'native', file));
/** Two compiles side by side, and then a run of brief processes. */
const JOB = `
  for file; do g++ -std=c++17 -I '${path.join(t.ROOT, 'native')}' -fsyntax-only "$file" & done; wait
  for i in $(seq 30); do sort "$1" | gzip > /dev/null; done`;

module.exports = async () => {
  const folder = t.scratchFolder();
  let count = 0;
  const record = async (script) => {
    const file = path.join(folder, `${count++}.ndjson.gz`);
    const { status, stderr } = await t.cli(['run', '--output', file, 'sh', '-c', script, 'sh', ...SOURCES]);
    assert.equal(status, 0, stderr);
    return file;
  };
  const rows = {};
  const fails = async (name, ...files) => {
    const { status, stdout, stderr } = await t.cli(['compare', '--fail-above', '20%', '--format', 'json', ...files]);
    assert.ok(status === 0 || status === 123, stderr);
    const { captures, totals } = JSON.parse(stdout);
    rows[name] = {
      'wall, ms': captures[1].durationMs,
      'wall ×': captures[1].durationMs / captures[0].durationMs,
      'net wall, ms': totals.netDurationMs.captures[1],
      'net wall ×': totals.netDurationMs.ratio,
      'CPU ×': totals.cpuMs.ratio,
      'RSS ×': totals.peakRssBytes.ratio,
      status,
    };
    return Number(status === 123);
  };

  const runs = [await record(JOB)];
  const failed = { same: 0, work: 0, wait: 0 };
  for (let i = 0; i < TRIES; i++) {
    runs.push(await record(JOB));
    failed.same += await fails(`same ${i + 1}`, runs[i], runs[i + 1]);
  }
  for (let i = 0; i < SLOWER_TRIES; i++) {
    const seconds = rows[`same ${i + 1}`]['net wall, ms'] / 1000;
    failed.work += await fails(`work ${i + 1}`, runs[i + 1], await record(JOB + JOB));
    failed.wait += await fails(`wait ${i + 1}`, runs[i + 1], await record(`${JOB}; sleep ${seconds}`));
  }
  printTable(rows);
  return [
    [`the same job passes in 19 of 20: ${TRIES - failed.same}`, failed.same <= 1],
    [`twice the work fails: ${failed.work} of ${SLOWER_TRIES}`, failed.work === SLOWER_TRIES],
    [`a wait as long as the job fails: ${failed.wait} of ${SLOWER_TRIES}`, failed.wait === SLOWER_TRIES],
  ];
};
