// killTree beside the tree-kill package: how long until the call is over, and what still runs a little later.
const { FORKING, inNamespace } = require('../test/support/kill');
const { inRounds, medians, printTable } = require('./measure');

const TREES = {
  idle: ['repeat 50 [ fork [ say child hold ] ] hold', 50, 'SIGTERM'],
  forking: [FORKING, 25, 'SIGTERM'],
  'forking, SIGKILL': [FORKING, 25, 'SIGKILL'],
};

async function measure({ killTree }, { start, others }, [original, script, count, signal]) {
  const treeKill = original && require('node:util').promisify(require(original));
  const { pid } = await start(script, 'child', count);
  const startMs = performance.now();
  await (treeKill ? treeKill(pid, signal) : killTree(pid, { signal, graceMs: 100 }));
  const ms = performance.now() - startMs;
  // tree-kill does not wait for its signals to work.
  await require('node:timers/promises').setTimeout(300);
  return { ms, survivors: others().length };
}

module.exports = async () => {
  const targets = [];
  for (const [name, tree] of Object.entries(TREES)) {
    console.log(name);
    const rounds = await inRounds(5, {
      procscope: () => inNamespace(measure, { input: [null, ...tree] }),
      'tree-kill': () => inNamespace(measure, { input: [require.resolve('tree-kill'), ...tree] }),
    });
    const table = printTable(medians(rounds));
    const ratio = table['tree-kill'].ms / table.procscope.ms;
    targets.push([`no survivor in any round (${name})`, rounds.procscope.every(({ survivors }) => survivors === 0)]);
    if (name === 'idle') targets.push([`faster than tree-kill (${name}): ${ratio.toFixed(1)} times`, ratio > 1]);
  }
  return targets;
};
