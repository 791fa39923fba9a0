// One busy process at 1,000 Hz, with the default budget.
const { contest, costRatio } = require('./contest');
const { idleTree, medians, printTable } = require('./measure');

module.exports = async () => {
  const rounds = await contest(['procscope', 'floor'], { ...(await idleTree(0)), intervalMs: 1 });
  const rate = printTable(medians(rounds)).procscope['samples/s'];
  const floors = costRatio(rounds, 'procscope', 'floor');
  return [
    [`95% of the samples are delivered: ${(rate / 10).toFixed(1)}%`, rate >= 950],
    [`at most 3 times the floor: ${floors.text}`, floors.median <= 3],
  ];
};
