const assert = require('node:assert/strict');
const path = require('node:path');
const { finished, spawnOwned } = require('../test/support');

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

module.exports = { contend, inRounds, median };
