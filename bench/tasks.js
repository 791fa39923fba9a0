// How right the figures of brief children are, and what tasks cost.
const { SUBJECT, scaled } = require('../test/support');
const { contender, inRounds, medians, printTable, resultOf } = require('./measure');

const host = (settings) => {
  const [node, ...rest] = contender('tasks.js', { subject: SUBJECT, ...settings });
  return resultOf([node, '--expose-gc', ...rest]);
};

module.exports = async () => {
  const accuracy = {};
  for (const processEvents of [true, false]) {
    for (const job of ['watch', 'watch a parent', 'track']) {
      accuracy[`${job}, ${processEvents ? 'events' : 'polling'}`] = await host({ job, processEvents });
    }
  }
  const rows = Object.values(printTable(accuracy));

  const idle = (tracks) => () => host({ job: 'idle', tracks });
  const { sampler, tasks } = printTable(medians(await inRounds(3, { sampler: idle(false), tasks: idle(true) })));
  const count = scaled(20_000, 100_000);
  const quarters = printTable(await host({ job: 'many', count }));
  const flat = ['RSS, MB', 'live heap, MB'].map((column) => {
    const [early, late] = [quarters[2][column], quarters[4][column]];
    return [
      `over ${count} tasks, ${column} grows by under 5%: ${early.toFixed(1)} to ${late.toFixed(1)}`,
      late < 1.05 * early,
    ];
  });
  return [
    ['CPU is within 10% or 5 ms in 95 runs of 100', rows.every((row) => row['right CPU'] >= 95)],
    ['the rest carry a gap', rows.every((row) => row['wrong, with no gap'] === 0)],
    ['50 idle tasks cost what one sampler does, within 20%', tasks['% of a core'] < 1.2 * sampler['% of a core']],
    [`track returns in under 1 ms: ${tasks['track, ms'].toFixed(2)}`, tasks['track, ms'] < 1],
    ...flat,
  ];
};
