// How long `import 'procscope'` takes in a fresh Node, and what else it loads.
const { execFileSync } = require('node:child_process');
const { ROOT } = require('../test/support');
const { median } = require('./measure');

const PROGRAM = `const startMs = performance.now();
const { watch } = await import('procscope');
const ms = performance.now() - startMs;
const { cache } = (await import('node:module')).createRequire(import.meta.url);
const others = Object.keys(cache).filter((file) => file.includes('node_modules'));
const callMs = performance.now();
watch(process.pid).unref();
console.log(JSON.stringify({ ms, others, firstCallMs: performance.now() - callMs }));`;

module.exports = async () => {
  const runs = Array.from({ length: 15 }, () =>
    JSON.parse(execFileSync(process.execPath, ['--input-type=module', '-e', PROGRAM], { cwd: ROOT })),
  );
  const ms = median(runs.map((run) => run.ms));
  console.log(
    `the first watch() then loads the rest, and probes the machine, in ${median(runs.map((run) => run.firstCallMs)).toFixed(0)} ms`,
  );
  return [
    [`under 25 ms: ${ms.toFixed(1)} ms`, ms < 25],
    ['no other package is loaded', runs[0].others.length === 0],
  ];
};
