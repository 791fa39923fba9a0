// procscope beside its peers: each is a process of its own, and samples the same tree.
const assert = require('node:assert/strict');
const { compile } = require('../test/support/programs');
const { contender, inRounds, medians, printTable, ratios, resultOf } = require('./measure');

/** Most captures are short, so every contender is judged from 2 to 10 seconds after its first sample. */
const WINDOW = { intervalMs: 10, warmUpMs: 2000, measureMs: 8000 };
const COST = 'µs a sample';
const REFERENCE = 'pidtree + pidusage';

const from = (file) => (settings) => contender(file, settings);

const PEERS = {
  [REFERENCE]: from('pidusage.js'),
  "Nx's collector": from('nx.js'),
  systeminformation: from('systeminformation.js'),
  psutil: from('with_psutil.py'),
  'pidstat -t': from('pidstat.js'),
};
const COMMANDS = {
  procscope: from('procscope.js'),
  floor: ({ intervalMs, warmUpMs, measureMs }) => [
    compile('floor', ['bench/contenders/floor.cc'], ['-O2']),
    intervalMs,
    warmUpMs,
    measureMs,
  ],
  'procscope, stat files alone': (settings) => ['env', 'PROCSCOPE_DISABLE=all', ...COMMANDS.procscope(settings)],
  'procscope, launched': from('launched.js'),
  ...PEERS,
};

/** One turn. `settings` has the `pid` of a tree, its number of `processes`, and perhaps `intervalMs` and `options`. */
async function contend(name, settings) {
  const { cpuMs, samples, seconds, processes, warmUpUs } = await resultOf(COMMANDS[name]({ ...WINDOW, ...settings }));
  if (name !== 'floor') assert.equal(processes, settings.processes, `${name} did not see the whole tree`);
  return {
    [COST]: (1000 * cpuMs) / samples,
    'samples/s': samples / seconds,
    '% of a core': cpuMs / seconds / 10,
    ...(name.startsWith('procscope') && { 'µs in the first 2 s': warmUpUs }),
  };
}

/** Gives each contender's figures in three rounds. */
const contest = (names, settings) =>
  inRounds(3, Object.fromEntries(names.map((name) => [name, () => contend(name, settings)])));

/** How many times as much a sample of `name` cost as one of `other`. */
const costRatio = (rounds, name, other) => ratios(rounds, name, other, COST);

/** Prints the medians, and how the other peers compare. Gives the target against pidtree + pidusage. */
function cheaperThanPeers(rounds, times, where) {
  printTable(medians(rounds));
  for (const peer of Object.keys(PEERS).filter((name) => name !== REFERENCE))
    console.log(`${where}: times cheaper than ${peer}: ${costRatio(rounds, peer, 'procscope').text}`);
  const { median, text } = costRatio(rounds, REFERENCE, 'procscope');
  return [`${where}: ${times} times cheaper than ${REFERENCE}: ${text}`, median >= times];
}

module.exports = { PEERS: Object.keys(PEERS), cheaperThanPeers, contend, contest, costRatio };
