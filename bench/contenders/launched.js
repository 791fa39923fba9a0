// procscope on a tree that it starts itself. The launcher's time counts too.
const fs = require('node:fs');
const { createInterface } = require('node:readline');
const { launch } = require('../..');
const { measure, ownCpuMs, sampled, settings } = require('./steady-state');

const { command, processes, intervalMs, options, tasks } = settings;
const sampler = launch(command[0], command.slice(1), { intervalMs, ...options });
const launcher = fs.readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').trim();
const launcherMs = () => parseInt(fs.readFileSync(`/proc/${launcher}/schedstat`, 'utf8')) / 1e6;

let ready = 0;
createInterface({ input: sampler.stdout }).on('line', async () => {
  if (++ready < processes - 1) return;
  await sampler.sampleNow();
  const pids = sampler.tree().processes.map(({ pid }) => pid);
  process.on('exit', () => pids.forEach((pid) => process.kill(pid, 'SIGKILL')));
  if (tasks) for (const pid of pids) sampler.track(pid);
  sampler.on('sample', (sample) => sampled(sample.processCount));
  measure(() => ownCpuMs() + launcherMs());
});
