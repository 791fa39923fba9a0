const assert = require('node:assert/strict');
const path = require('node:path');
const { CLI, finished, spawnOwned, start, until } = require('../test/support');
const { compile } = require('../test/support/programs');

const TARGETS = compile('targets', ['bench/targets.cc'], ['-O2']);

/** The command for one of contenders/. Debian's Python is the one that has its psutil. */
function contender(file, settings) {
  const runner = file.endsWith('.py') ? '/usr/bin/python3' : process.execPath;
  return [runner, path.join(__dirname, 'contenders', file), JSON.stringify(settings)];
}

/** Runs a command, and gives the JSON that it prints. */
async function resultOf([file, ...args]) {
  const { status, stdout, stderr } = await finished(spawnOwned(file, args.map(String)));
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

/** A root that does `rest`, above `count` idle processes of 8 threads. */
const idleScript = (count, rest = 'burn 1e9') =>
  `repeat ${count} [ fork [ repeat 7 [ thread [ hold ] ] say ready hold ] ] ${rest}`;

async function idleTree(count, rest) {
  const tree = start(idleScript(count, rest));
  await until(() => tree.lines.length >= count);
  return { pid: tree.pid, processes: count + 1 };
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Takes turns, so that noise falls on all alike. Gives each one's results. */
async function inRounds(count, runs) {
  const results = mapValues(runs, () => []);
  for (let round = 0; round < count; round++) {
    for (const [name, run] of Object.entries(runs)) results[name].push(await run());
  }
  return results;
}

/** From what `inRounds` gives, the median of each figure. */
const medians = (results) =>
  mapValues(results, (rounds) => mapValues(rounds[0], (_, figure) => median(rounds.map((round) => round[figure]))));

/** The median of some figures, and as text with their range. */
function spreadOf(values) {
  const [middle, least, most] = [median(values), Math.min(...values), Math.max(...values)];
  const brief = (value) => Number(value.toPrecision(3));
  return { median: middle, text: `${brief(middle)} (${brief(least)} to ${brief(most)})` };
}

/** From what `inRounds` gives, a figure of `name` over that of `other` in the same round. */
const ratios = (results, name, other, figure) =>
  spreadOf(results[name].map((round, index) => round[figure] / results[other][index][figure]));

function printTable(table) {
  console.table(mapValues(table, (row) => mapValues(row, (figure) => Number(figure.toPrecision(3)))));
  return table;
}

/** Runs bench/targets.cc behind the words of `wrapper`. Gives the figure that it prints, and the wrapper's report. */
async function runTarget(wrapper, args) {
  const [file, ...rest] = [...wrapper, TARGETS, ...args.map(String)];
  const { status, stdout, stderr } = await finished(spawnOwned(file, rest));
  assert.equal(status, 0, stderr);
  return { figure: Number(stdout), report: stderr };
}

const procscopeRun = (...flags) => [process.execPath, CLI, 'run', ...flags, '--'];

module.exports = {
  TARGETS,
  contender,
  idleScript,
  idleTree,
  inRounds,
  median,
  medians,
  printTable,
  procscopeRun,
  ratios,
  resultOf,
  runTarget,
  spreadOf,
};
