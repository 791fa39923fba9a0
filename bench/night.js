// `attach --keep --on-finding` on real Nomad with 50 allocations. Needs root and micromamba.
// PROCSCOPE_MINUTES sets the length, which is half an hour by default.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: delay } = require('node:timers/promises');
const t = require('../test/support');
const { runWorkload } = require('../test/support/workloads');
const { median, printTable } = require('./measure');

const SECONDS = 60 * Number(process.env.PROCSCOPE_MINUTES ?? 30);
/** All is full within the first quarter: what is kept, and the count of saved files. */
const KEEP_S = Math.min(60, SECONDS / 12);
const FAULT_EVERY_S = KEEP_S + 5;
const FILES = 3;

module.exports = async () => {
  const { result } = await runWorkload(null, 'nomad.sh', ['1.7.7', 50], (json) => ({
    LIMIT: String(SECONDS + 400),
    TASK_SECONDS: String(SECONDS + 400),
    STEADY: `${process.execPath} ${__filename} ${json}`,
  }));
  const { points, faults, handled } = result;
  const quarter = (index) => points.slice((index * points.length) / 4, ((index + 1) * points.length) / 4);
  printTable(Object.fromEntries([0, 1, 2, 3].map((index) => [`quarter ${index + 1}`, quarter(index).at(-1)])));
  const flat = (column, percent) => {
    const [early, late] = [1, 3].map((index) => median(quarter(index).map((point) => point[column])));
    const target = `${column} grows by under ${percent}%: ${early.toFixed(1)} to ${late.toFixed(1)}`;
    return [target, late < (1 + percent / 100) * early];
  };
  return [
    flat('RSS, MB', 5),
    flat('disk, kB', 10),
    [`each fault is handed over: ${handled} of ${faults}`, handled === faults],
    [`Nomad's processes last to the end: ${result.processes}`, result.processes >= 151],
  ];
};

async function watchNomad(json, nomad) {
  const [folder, log] = [t.scratchFolder(), path.join(t.scratchFolder(), 'log')];
  // Nomad is healthy, so a process beside it has the faults: it spawns children that crash.
  const faulty = t.spawnOwned('sh', ['-c', `while read -r line; do sh -c 'sleep 6; kill -SEGV $$'; done`]);
  const output = path.join(folder, 'night.ndjson.gz');
  const flags = ['--interval', '100ms', '--keep', `${KEEP_S}s`, '--keep-files', FILES, '--output', output];
  const watcher = t.startCli(['attach', nomad, faulty.pid, ...flags, '--on-finding', `echo >> ${log}`]);
  const ended = t.finished(watcher);
  const points = [];
  let faults = 0;
  for (let second = 0; second < SECONDS; second++) {
    if (second >= faults * FAULT_EVERY_S && second < SECONDS - 15) faults += Number(faulty.stdin.write('\n'));
    await delay(1000);
    const stat = t.statFields(watcher.pid);
    const sizes = fs.readdirSync(folder).map((name) => fs.statSync(path.join(folder, name), { throwIfNoEntry: false }));
    points.push({
      'RSS, MB': (stat[21] * 4096) / 1e6,
      'disk, kB': sizes.reduce((sum, file) => sum + (file?.size ?? 0), 0) / 1e3,
      files: sizes.length,
      'CPU so far, %': (Number(stat[11]) + Number(stat[12])) / (second + 1),
    });
  }
  const processes = (await require('..').snapshot(Number(nomad))).processes.length;
  watcher.kill('SIGINT');
  const { status, stderr } = await ended;
  assert.equal(status, 0, stderr);
  fs.writeFileSync(json, JSON.stringify({ points, faults, processes, handled: fs.statSync(log).size }));
}

// Inside Nomad's namespaces.
if (require.main === module) watchNomad(...process.argv.slice(2)).finally(t.cleanUp);
