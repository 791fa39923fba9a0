// What process events and tracing cost a target that does nothing but switch, or fork.
//
// A 64-core server has 128 events for each thread, of which the 2 for the current core run. Here the extra ones are
// either off, which is a little cheaper than that, or on and spread over the few cores, which is much dearer.
const { capabilities } = require('..');
const { inRounds, median, procscopeRun, runTarget } = require('./measure');

module.exports = async () => {
  const extra = Math.max(0, 2 * (64 - capabilities().platform.cpus));
  const setups = {
    alone: [[], 0, 'off'],
    'polling only': [procscopeRun('--no-process-events'), 0, 'off'],
    'process events': [procscopeRun(), 0, 'off'],
    tracing: [procscopeRun('--trace'), 0, 'off'],
    'as on 64 cores, the others off': [procscopeRun(), extra, 'off'],
    'as on 64 cores, all on': [procscopeRun(), extra, 'on'],
  };
  const table = Object.fromEntries(Object.keys(setups).map((name) => [name, {}]));
  for (const [mode, column] of [
    ['switch', 'µs a round trip'],
    ['fork', 'µs a fork'],
  ]) {
    const runs = Object.entries(setups).map(([name, [wrapper, ...args]]) => [
      name,
      () => runTarget(wrapper, [mode, ...args]),
    ]);
    for (const [name, rounds] of Object.entries(await inRounds(3, Object.fromEntries(runs)))) {
      table[name][column] = Number(median(rounds.map(({ figure }) => figure)).toFixed(1));
    }
  }
  console.table(table);
  const moreUs = table.tracing['µs a fork'] - table.alone['µs a fork'];
  return [[`tracing adds under 1 ms to a process: ${moreUs.toFixed(0)} µs`, moreUs < 1000]];
};
