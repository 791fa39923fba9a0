// Healthy real programs, of which none may get a warning.
const assert = require('node:assert/strict');
const { procscope, runWorkload } = require('./workloads');

const CORPUS = [
  'terraform',
  'terraform-prompt',
  'nomad-1.7.7',
  'nomad-1.9.7',
  'cpp-build',
  'configure',
  'tsc',
  'mocha',
  'go-build',
  'git',
  'tar',
  'python-pool',
  'postgres',
  'nginx',
  'chromium',
  'prompt',
];

/** The Summary of `run` on one of them, or for Nomad, of `attach`. `flags` is one string. */
async function runCorpus(test, name, flags = '') {
  assert.ok(CORPUS.includes(name), `no ${name} in the corpus; there are ${CORPUS.join(', ')}`);
  const { result, output, status } = await runWorkload(test, 'corpus.sh', [name], (json) =>
    name.startsWith('nomad')
      ? { STEADY: `${procscope} attach --json ${json} --duration 10s ${flags}` }
      : { WRAP: `${procscope} run --json ${json} ${flags} --` },
  );
  assert.equal(status, 0, `${name} failed: ${output.slice(-4000)}`);
  return result;
}

module.exports = { CORPUS, runCorpus };
