// Whole-process CPU time for each sample, at 100 Hz, on 100 idle processes of 8 threads and one busy thread.
const assert = require('node:assert/strict');
const { start, until } = require('../test/support');
const { contend, inRounds, median } = require('./measure');

module.exports = async () => {
  const tree = start('repeat 100 [ fork [ repeat 7 [ thread [ hold ] ] say ready hold ] ] burn 1e9');
  await until(() => tree.lines.length === 100);

  const settings = { pid: tree.pid, intervalMs: 10, warmUpMs: 2000, measureMs: 6000 };
  const results = await inRounds(3, {
    procscope: () => contend('procscope', settings),
    'pidtree + pidusage': () => contend('pidusage', settings),
  });
  const rows = Object.entries(results).map(([name, rounds]) => {
    for (const { processes } of rounds) assert.equal(processes, 101, `${name} did not see the whole tree`);
    const typical = (field) => Number(median(rounds.map((round) => round[field])).toFixed(1));
    return [
      name,
      { 'µs a sample': typical('sampleUs'), 'samples/s': typical('rate'), '% of a core': typical('percent') },
    ];
  });
  console.table(Object.fromEntries(rows));

  const [ours, theirs] = rows.map(([, row]) => row['µs a sample']);
  return [
    [`at least 30 times cheaper than pidtree + pidusage: ${(theirs / ours).toFixed(0)} times`, theirs / ours >= 30],
  ];
};
