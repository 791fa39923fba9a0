// What sampling 8,000 threads at 100 Hz takes from the host: memory, and time on its event loop.
const assert = require('node:assert/strict');
const { contender, idleTree, inRounds, medians, printTable, resultOf, spreadOf } = require('./measure');

module.exports = async () => {
  const { pid } = await idleTree(1000);
  const host = (settings) => () => resultOf(contender('footprint.js', { measureMs: 10_000, ...settings }));
  const alone = await idleTree(0, 'repeat 1e9 [ burn 1 sleep 9 ]');
  const rounds = await inRounds(3, { bare: host({}), 'one thread': host({ pid: alone.pid }), sampling: host({ pid }) });
  const { sampling } = printTable(medians(rounds));
  assert.equal(sampling.threads, 8001);
  const [extra, peak] = ['RSS, MB', 'peak RSS, MB'].map((column) =>
    spreadOf(rounds.sampling.map((round, i) => round[column] - rounds.bare[i][column])),
  );
  const stallMs = sampling['longest stall, ms'];
  return [
    [`under 15 MB above bare Node: ${extra.text}, after a peak of ${peak.text}`, extra.median < 15],
    [`no stall over 5 ms: ${stallMs.toFixed(1)}`, stallMs <= 5],
  ];
};
