// That speed is not bought with blindness: how soon things are seen at 100 Hz, and how right the total is.
const { once } = require('node:events');
const { capabilities } = require('..');
const { start, until, watching } = require('../test/support');
const { median, printTable } = require('./measure');

const COUNT = 40;
const INTERVAL_MS = 10;
const nowMs = () => Number(process.hrtime.bigint()) / 1e6;

const pulses = (count) => `repeat ${count} [ sleep 200 burn 0.1 ]`;

/** Among 100 idle processes, or alone, where process events fit. */
const SETTINGS = { 'among 800 threads': 100, alone: 0 };

/**
 * Runs `toScript(i)` for each of COUNT processes. Each says `now` just before it does what must be seen. Gives the delay
 * to the sample that shows it, and to the listener that gets that sample.
 */
async function delays(idle, toScript) {
  const crowd = `repeat ${idle} [ fork [ repeat 7 [ thread [ hold ] ] hold ] ]`;
  const root = start(`${crowd} say ready ${toScript()} hold`);
  await root.heard('ready');
  const sampler = await watching(root.pid, { intervalMs: INTERVAL_MS });
  const sightings = [];
  // No sample is earlier than its delivery, so this errs toward longer delays.
  let originMs = Infinity;
  sampler.on('sample', ({ timeMs, active }) => {
    const heardMs = nowMs();
    originMs = Math.min(originMs, heardMs - timeMs);
    for (const { pid } of active) sightings.push({ pid, timeMs, heardMs });
  });
  root.proceed();
  const moments = () => root.lines.filter(([word]) => word === 'now').map((line) => line.slice(1).map(Number));
  const sightingOf = ([pid, atMs]) => sightings.find((seen) => seen.pid === pid && originMs + seen.timeMs >= atMs);
  await until(() => moments().length === COUNT);
  await sampler.sampled(150);
  await sampler.stop();
  root.kill();
  await once(root, 'exit');

  const all = (toDelay) => moments().map((moment) => toDelay(sightingOf(moment), moment[1]));
  const inSample = all((seen, atMs) => (seen ? originMs + seen.timeMs - atMs : Infinity));
  const heard = all((seen, atMs) => (seen ? seen.heardMs - atMs : Infinity));
  return {
    'median, ms': median(inSample),
    'worst, ms': Math.max(...inSample),
    'worst at the listener, ms': Math.max(...heard),
  };
}

async function totalError(idle) {
  const work = 'repeat 20 [ fork [ repeat 50 [ sleep 97 burn 0.3 ] ] ] repeat 200 [ fork [ burn 5 ] sleep 7 ] spin 500';
  const root = start(
    `repeat ${idle} [ fork [ repeat 7 [ thread [ hold ] ] hold ] ] fork [ sleep 500 say ready wait ${work} reap usage hold ] hold`,
  );
  await root.heard('ready');
  const sampler = await watching(root.pid, { intervalMs: INTERVAL_MS });
  root.proceed();
  const [usedMs] = await root.heard('usage');
  return 100 * ((await sampler.stop()).cpuMs / usedMs - 1);
}

module.exports = async () => {
  const sleepers = (burnMs) => () =>
    Array.from({ length: COUNT }, (_, i) => `fork [ sleep ${2500 + 73 * i} now burn ${burnMs} hold ]`).join(' ');
  // Forty that wake five times a second are a crowd. They start to work one after another.
  const helpers = (burnMs) => () =>
    Array.from(
      { length: COUNT },
      (_, i) => `fork [ ${pulses(20 + i)} sleep 100 now burn ${burnMs} ${pulses(1e6)} ] sleep 23`,
    ).join(' ');
  const cases = {
    'a new child': [() => `wait repeat ${COUNT} [ sleep 73 fork [ now hold ] ]`, 3 * INTERVAL_MS],
    'a sleeper that runs for two ticks': [sleepers(2 * capabilities().clockStepMs), 3 * INTERVAL_MS],
    'a burst of 0.1 ms': [sleepers(0.1), 1000],
    'one of a crowd that starts to work': [helpers(30), 5 * INTERVAL_MS],
    'a burst of 0.1 ms in a crowd': [helpers(0.1), 1000],
  };
  const [table, targets] = [{}, []];
  for (const [setting, idle] of Object.entries(SETTINGS)) {
    for (const [what, [toScript, limitMs]] of Object.entries(cases)) {
      const { 'worst, ms': worstMs } = (table[`${what}, ${setting}`] = await delays(idle, toScript));
      targets.push([`${what}, ${setting}, within ${limitMs} ms: ${worstMs.toFixed(1)}`, worstMs <= limitMs]);
    }
    const error = await totalError(idle);
    targets.push([`the total, ${setting}, within 2% of getrusage: ${error.toFixed(2)}%`, Math.abs(error) <= 2]);
  }
  printTable(table);
  return targets;
};
