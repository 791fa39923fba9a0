// How often a busy thread is read in Windows' node.exe, under Wine. Wine's costs are not those of Windows.
const { finished, ROOT, spawnOwned } = require('../test/support');
const { inRounds, medians, printTable, spreadOf } = require('./measure');

const WAYS = { 'through its handle': 'through its handle', 'by snapshots alone': 'where only snapshots' };

/** The tests of test/windows/pace.test.js print their figures. */
async function measure(title) {
  const { stdout } = await finished(
    spawnOwned(process.execPath, ['scripts/suites/windows.js', '-g', title], { cwd: ROOT }),
  );
  const [, readings, percent] = /([\d.]+) readings a second .* for ([\d.]+)% of a core/.exec(stdout) ?? [];
  if (readings === undefined) throw new Error(stdout);
  return { 'readings/s': Number(readings), '% of a core': Number(percent) };
}

module.exports = async () => {
  const rounds = await inRounds(
    3,
    Object.fromEntries(Object.entries(WAYS).map(([way, title]) => [way, () => measure(title)])),
  );
  printTable(medians(rounds));
  const { median, text } = spreadOf(rounds['through its handle'].map((round) => round['readings/s']));
  return [[`a busy thread among 200 processes is read 50 times a second: ${text}`, median >= 50]];
};
