// The CPU time of real programs, alone and under `procscope run`, as `wait` reports it. Needs root and micromamba.
//
// A virtual machine's speed drifts by far more than 2% from one run to the next, so the runs of a round go at once.
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, scratchFolder } = require('../test/support');
const { runWorkload } = require('../test/support/workloads');
const { inRounds, median, printTable, procscopeRun, resultOf, spreadOf, TARGETS } = require('./measure');

const ROUNDS = 15;

/** The outer measure also has procscope and its launcher. */
function measured(wrapper, json) {
  return [TARGETS, 'time', `${json}.all`, ...wrapper, TARGETS, 'time', json];
}

async function build(wrapper) {
  const json = path.join(scratchFolder(), 'time');
  const sources = fs.readdirSync(path.join(ROOT, 'native', 'windows')).filter((file) => /^(?!win32).*\.cc$/.test(file));
  const script = `cd native; echo ${sources.map((file) => `windows/${file}`).join(' ')} | xargs -n 1 -P 4 g++ -std=c++17 -I. -c -o /dev/null; echo null`;
  await resultOf([...measured(wrapper, json), 'sh', '-c', script]);
  return json;
}

async function terraform(wrapper) {
  let file;
  await runWorkload(null, 'terraform.sh', ['0.12.31', 100], (json) => ({
    WRAP: measured(wrapper, (file = json)).join(' '),
  }));
  return file;
}

async function timed(run, wrapper) {
  const json = await run(wrapper);
  const [targetMs, allMs] = [json, `${json}.all`].map((file) => Number(fs.readFileSync(file, 'utf8')));
  return { targetMs, oursMs: allMs - targetMs };
}

const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

module.exports = async () => {
  const wrappers = {
    run: procscopeRun(),
    'run --no-process-events': procscopeRun('--no-process-events'),
    'run --trace': procscopeRun('--trace'),
  };
  const [table, own] = [{}, {}];
  for (const [program, run] of Object.entries({ 'a parallel build': build, Terraform: terraform })) {
    const together = () => Promise.all([[], ...Object.values(wrappers)].map((wrapper) => timed(run, wrapper)));
    const { rounds } = await inRounds(ROUNDS, { rounds: together });
    own[program] = spreadOf(rounds.map(([, { oursMs }]) => oursMs));
    Object.keys(wrappers).forEach((under, index) => {
      const extra = rounds.map(([alone, ...others]) => 100 * (others[index].targetMs / alone.targetMs - 1));
      table[`${program}, ${under}`] = {
        'alone, ms': median(rounds.map(([alone]) => alone.targetMs)),
        'more, %': mean(extra),
        'standard error': Math.sqrt(mean(extra.map((each) => (each - mean(extra)) ** 2)) / (ROUNDS - 1)),
        'procscope and launcher, ms': median(rounds.map((round) => round[index + 1].oursMs)),
      };
    });
  }
  // The bound for tracing is by process, and `process-events` checks it.
  const untraced = Object.entries(printTable(table)).filter(([name]) => !name.endsWith('--trace'));
  return [
    ...untraced.map(([name, { 'more, %': more }]) => [`${name}: under 2% more CPU: ${more.toFixed(1)}%`, more < 2]),
    [`Terraform, run: at most 250 ms of our own: ${own.Terraform.text}`, own.Terraform.median <= 250],
  ];
};
