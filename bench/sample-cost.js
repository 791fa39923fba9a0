// Whole-process CPU time for each sample, at 100 Hz, on idle processes of 8 threads and one busy thread.
const { cleanUp } = require('../test/support');
const { cheaperThanPeers, contest, costRatio, PEERS } = require('./contest');
const { idleTree, medians } = require('./measure');

const POOREST = 'procscope, stat files alone';

module.exports = async () => {
  const small = await contest(['procscope', 'floor', ...PEERS, POOREST], await idleTree(100));
  await cleanUp();
  const large = await contest(['procscope', 'floor', ...PEERS], await idleTree(1000));

  const floors = costRatio(small, 'procscope', 'floor');
  const growth = costRatio({ large: large.procscope, small: small.procscope }, 'large', 'small');
  const poorest = costRatio(small, 'psutil', POOREST);
  const poorestRate = medians(small)[POOREST]['samples/s'];
  return [
    cheaperThanPeers(small, 150, '100 processes'),
    [`100 processes: at most 3 times the floor: ${floors.text}`, floors.median <= 3],
    cheaperThanPeers(large, 500, '1,000 processes'),
    [`1,000 cost at most twice as much as 100: ${growth.text}`, growth.median <= 2],
    [`the poorest path is 5 times cheaper than psutil: ${poorest.text}`, poorest.median >= 5],
    [`and holds its rate: ${poorestRate.toFixed(0)} of 100 samples a second`, poorestRate >= 95],
  ];
};
