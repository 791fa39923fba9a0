// What options add to the cost of a sample, on a launched tree of 100 idle processes and a busy thread.
const path = require('node:path');
const { scratchFolder, steps, SUBJECT } = require('../test/support');
const { contend, costRatio } = require('./contest');
const { idleScript, inRounds, medians, printTable } = require('./measure');

module.exports = async () => {
  const tree = { command: [SUBJECT, ...steps(idleScript(100))], processes: 101 };
  const using = (settings) => () => contend('procscope, launched', { ...tree, ...settings });
  const rounds = await inRounds(3, {
    defaults: using({}),
    trace: using({ options: { trace: true } }),
    'a task for each process': using({ tasks: true }),
    keepMs: using({ options: { keepMs: 60_000 } }),
    output: using({ options: { output: path.join(scratchFolder(), 'capture.ndjson') } }),
  });
  printTable(medians(rounds));
  return Object.keys(rounds)
    .slice(1)
    .map((name) => {
      const { median, text } = costRatio(rounds, name, 'defaults');
      return [`${name} at most doubles the cost: ${text}`, median <= 2];
    });
};
