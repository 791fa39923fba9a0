const { watch } = require('../..');
const { measure, settings } = require('./steady-state');

const progress = { samples: 0, processes: 0 };
watch(settings.pid, { intervalMs: settings.intervalMs }).on('sample', (sample) => {
  progress.samples++;
  progress.processes = sample.processCount;
});
measure(progress);
