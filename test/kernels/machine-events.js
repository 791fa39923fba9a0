// Runs in the guest, as root, and prints the Summaries of captures whose events cover the machine.
const { execFileSync, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');

const { PACKAGE } = process.env;
const { watch } = require(PACKAGE);
const { watchMachine } = require(`${PACKAGE}/dist/sampling/watch-machine`);

const THREADS = 'repeat 20 [ thread [ hold ] ]';
const STRANGERS = 'for i in 1 2 3 4 5; do /bin/true; done';

async function start(file, script) {
  const child = spawn(file, script.split(' '), { stdio: ['pipe', 'pipe', 'inherit'] });
  await once(child.stdout, 'data');
  return child;
}

function copySubject(file, mode) {
  fs.copyFileSync(`${PACKAGE}/bin/subject`, file);
  fs.chownSync(file, 65534, 65534);
  fs.chmodSync(file, mode);
  return file;
}

async function amongStrangers() {
  const brief = `repeat 5 [ fork [ ] reap ] fork [ become ${copySubject('./set-id', 0o4755)} fork [ ] reap ] reap`;
  const server = await start(copySubject('./server', 0o755), `${THREADS} say ready wait ${brief} say done hold`);
  const options = { intervalMs: 500, cpuBudgetPercent: 100 };
  const samplers = [watch(server.pid, options), watch({ name: 'server' }, options), watchMachine(options)];
  await Promise.all(samplers.map(({ ready }) => ready));
  await samplers[2].sampleNow();
  server.stdin.write('\n');
  await Promise.all([once(server.stdout, 'data'), once(spawn('/bin/sh', ['-c', STRANGERS]), 'exit')]);
  const [tree, named, all] = await Promise.all(samplers.map((sampler) => sampler.stop()));
  return { server, tree, named, all };
}

/** Each change of a name is a record. We stand still meanwhile, as no guest is quick enough to outrun us. */
async function flood(server) {
  const sampler = watch(server.pid);
  await sampler.ready;
  const renames = `taskset 1 ${PACKAGE}/bin/subject repeat 9000 [ name flood ]`;
  execFileSync('/bin/sh', ['-c', `kill -STOP $PPID; ${renames}; kill -CONT $PPID`]);
  return sampler.stop();
}

amongStrangers().then(async ({ server, ...summaries }) => {
  console.log(JSON.stringify({ ...summaries, flooded: await flood(server) }));
  server.kill();
});
