// usage: npm run bench [-- NAME...]
// Each benchmark prints its figures, and returns its targets as [description, met].
const os = require('node:os');
const { capabilities } = require('..');
const { cleanUp } = require('../test/support');

const BENCHMARKS = [
  'sample-cost',
  'options',
  'strangers',
  'nomad',
  'machine',
  'high-rate',
  'snapshot',
  'drop-ins',
  'kill-tree',
  'tasks',
  'sight',
  'target-cost',
  'footprint',
  'churn',
  'windows',
  'wine',
  'syscalls',
  'process-events',
  'recording',
  'page',
  'import-time',
  'nomad-versions',
];
/** These run only when they are named. */
const LONG = ['soak', 'faults', 'healthy', 'night', 'gate'];

async function main(names) {
  const known = [...BENCHMARKS, ...LONG];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) throw new Error(`no benchmark ${unknown}; there are ${known.join(', ')}`);
  const { platform } = capabilities();
  console.log(`${platform.name}, ${platform.cpus} × ${os.cpus()[0].model}, Node ${process.version}`);
  for (const name of names.length > 0 ? names : BENCHMARKS) {
    console.log(`\n== ${name}`);
    for (const [target, met] of await require(`./${name}`)().finally(cleanUp)) {
      console.log(`${met ? 'met   ' : 'MISSED'}  ${target}`);
      if (!met) process.exitCode = 1;
    }
  }
}

process.once('SIGINT', () => cleanUp().then(() => process.exit(130)));
main(process.argv.slice(2));
