const assert = require('node:assert/strict');
const path = require('node:path');
const { CLI, finished, spawnOwned } = require('../test/support');
const { compile } = require('../test/support/programs');

/** Runs a contender as a process of its own. It prints { cpuMs, samples, seconds, processes } for its steady state. */
async function contend(name, settings, env) {
  const script = path.join(__dirname, 'contenders', `${name}.js`);
  const child = spawnOwned(process.execPath, [script, JSON.stringify(settings)], { env: { ...process.env, ...env } });
  const { status, stdout, stderr } = await finished(child);
  assert.equal(status, 0, stderr);
  const { cpuMs, samples, seconds, processes } = JSON.parse(stdout);
  return { sampleUs: (1000 * cpuMs) / samples, rate: samples / seconds, percent: cpuMs / seconds / 10, processes };
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Takes turns, so that noise falls on all alike. Gives each one's results. */
async function inRounds(count, runs) {
  const results = Object.fromEntries(Object.keys(runs).map((name) => [name, []]));
  for (let round = 0; round < count; round++) {
    for (const [name, run] of Object.entries(runs)) results[name].push(await run());
  }
  return results;
}

/** Runs bench/targets.cc behind the words of `wrapper`. Gives the figure that it prints, and the wrapper's report. */
async function runTarget(wrapper, args) {
  const [file, ...rest] = [...wrapper, compile('targets', ['bench/targets.cc'], ['-O2']), ...args.map(String)];
  const { status, stdout, stderr } = await finished(spawnOwned(file, rest));
  assert.equal(status, 0, stderr);
  return { figure: Number(stdout), report: stderr };
}

const procscopeRun = (...flags) => [process.execPath, CLI, 'run', ...flags, '--'];

module.exports = { contend, inRounds, median, procscopeRun, runTarget };
