// What is found in healthy real programs. Needs root and micromamba.
// ROUNDS: the runs of each (5). ONLY: some of their names, with commas between.
const assert = require('node:assert/strict');
const { cleanUp } = require('../test/support');
const { CORPUS, runCorpus } = require('../test/support/corpus');

async function countFindings(name, rounds) {
  const counts = { runs: rounds, warnings: 0, notes: 0 };
  for (let round = 1; round <= rounds; round++) {
    const { findings } = await runCorpus(null, name).finally(cleanUp);
    for (const { severity, kind, message } of findings) {
      console.log(`${name}, run ${round}: ${severity} ${kind}: ${message}`);
      counts[`${severity}s`]++;
    }
  }
  return counts;
}

module.exports = async () => {
  const rounds = Number(process.env.ROUNDS || 5);
  assert.ok(Number.isInteger(rounds) && rounds > 0, 'ROUNDS must be a whole number above 0');
  const table = {};
  for (const name of process.env.ONLY ? process.env.ONLY.split(',') : CORPUS) {
    table[name] = await countFindings(name, rounds);
  }
  console.table(table);
  return [['zero warnings', Object.values(table).every(({ warnings }) => warnings === 0)]];
};
