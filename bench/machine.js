// The whole machine beside top and pidstat: a PID namespace of 1,000 processes, 50 of which wake once a second. All run
// at once, each at its default pace and at one a second, and the kernel's count of their CPU time is what is compared.
const fs = require('node:fs');
const { setTimeout: delay } = require('node:timers/promises');
const { CLI, IN_PID_NAMESPACE, cleanUp, spawnOwned, start, until } = require('../test/support');
const { printTable, resultOf } = require('./measure');

const WARM_UP_MS = 6000;
const MEASURE_MS = 15_000;
const CONTENDERS = {
  'procscope attach --all': [process.execPath, CLI, 'attach', '--all'],
  'procscope top': [process.execPath, CLI, 'top'],
  'top, every 3 s': ['top', '-b'],
  'top, every second': ['top', '-b', '-d', '1'],
  'pidstat, every second': ['pidstat', '1'],
};

const cpuMsOf = ({ pid }) =>
  fs
    .readdirSync(`/proc/${pid}/task`)
    .reduce((sum, tid) => sum + parseInt(fs.readFileSync(`/proc/${pid}/task/${tid}/schedstat`, 'utf8')) / 1e6, 0);

async function measure() {
  const crowds = Array.from({ length: 50 }, (_, role) =>
    start(
      `as-role-${String.fromCharCode(97 + (role % 26), 97 + role / 26)} repeat 19 [ fork [ hold ] ] say ready repeat 600 [ sleep 1000 ]`,
    ),
  );
  await until(() => crowds.every(({ lines }) => lines.length > 0));
  const children = Object.values(CONTENDERS).map(([file, ...args]) => spawnOwned(file, args, { stdio: 'ignore' }));
  await delay(WARM_UP_MS);
  const before = children.map(cpuMsOf);
  await delay(MEASURE_MS);
  const percents = children.map((child, i) => (100 * (cpuMsOf(child) - before[i])) / MEASURE_MS);
  return Object.keys(CONTENDERS).map((name, i) => [
    name,
    { '% of a core': percents[i], ratio: percents[i] / percents[0] },
  ]);
}

module.exports = async () => {
  const table = printTable(Object.fromEntries(await resultOf([...IN_PID_NAMESPACE, process.execPath, __filename])));
  return Object.keys(table)
    .slice(0, 2)
    .map((name) => [name, table[name]['% of a core']])
    .map(([name, percent]) => [`${name} costs under 1% of a core: ${percent.toFixed(2)}`, percent < 1]);
};

if (require.main === module && process.pid === 1)
  measure()
    .then((rows) => console.log(JSON.stringify(rows)))
    .finally(cleanUp);
