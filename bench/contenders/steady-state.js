const fs = require('node:fs');
const { setTimeout: delay } = require('node:timers/promises');

const settings = JSON.parse(process.argv[2]);

/** Of every thread of this process, and of the programs that it ran. */
function cpuMs() {
  const { user, system } = process.cpuUsage();
  const fields = fs.readFileSync('/proc/self/stat', 'utf8').split(') ').at(-1).split(' ');
  return (user + system) / 1000 + 10 * (Number(fields[13]) + Number(fields[14]));
}

/** Lets the contender warm up, measures it, and exits. `progress` holds its count of samples and of processes. */
async function measure(progress) {
  await delay(settings.warmUpMs);
  const [startMs, startCpuMs, startSamples] = [performance.now(), cpuMs(), progress.samples];
  await delay(settings.measureMs);
  const result = {
    cpuMs: cpuMs() - startCpuMs,
    samples: progress.samples - startSamples,
    seconds: (performance.now() - startMs) / 1000,
    processes: progress.processes,
  };
  console.log(JSON.stringify(result));
  process.exit();
}

module.exports = { measure, settings };
