const { setTimeout: delay } = require('node:timers/promises');
const { measure, settings } = require('./steady-state');

const progress = { samples: 0, processes: 0 };

async function sampleForever() {
  const { default: pidtree } = await import('pidtree');
  const { default: pidusage } = await import('pidusage');
  for (;;) {
    const dueMs = performance.now() + settings.intervalMs;
    const usage = await pidusage(await pidtree(settings.pid, { root: true }));
    progress.samples++;
    progress.processes = Object.keys(usage).length;
    if (performance.now() < dueMs) await delay(dueMs - performance.now());
  }
}

sampleForever();
measure(progress);
