// The part of a contender that measures it: whole samples, after a warm-up.
const fs = require('node:fs');
const { setTimeout: delay } = require('node:timers/promises');

const settings = JSON.parse(process.argv[2]);
const progress = { samples: 0, processes: 0 };
let onSample = null;

/** Call at the end of each sample, with the number of processes that it saw. */
function sampled(processes) {
  progress.samples++;
  progress.processes = processes;
  onSample?.();
}

/** Of every thread of this process, and of the programs that it ran. */
function ownCpuMs() {
  const { user, system } = process.cpuUsage();
  const fields = fs.readFileSync('/proc/self/stat', 'utf8').split(') ').at(-1).split(' ');
  return (user + system) / 1000 + 10 * (Number(fields[13]) + Number(fields[14]));
}

/** Prints the result that bench/measure.js expects, and exits. */
async function measure(cpuMs = ownCpuMs) {
  const afterNextSample = () =>
    new Promise((resolve, reject) => {
      const deadline = setTimeout(reject, 60_000, new Error('no sample came for a minute'));
      onSample = () => {
        onSample = null;
        clearTimeout(deadline);
        resolve({ ...progress, ms: performance.now(), cpuMs: cpuMs() });
      };
    });
  const start = await afterNextSample();
  await delay(settings.warmUpMs);
  const first = await afterNextSample();
  await delay(settings.measureMs);
  const last = await afterNextSample();
  const warmUpUs = (1000 * (first.cpuMs - start.cpuMs)) / (first.samples - start.samples);
  const [usedMs, samples, ms] = ['cpuMs', 'samples', 'ms'].map((field) => last[field] - first[field]);
  console.log(JSON.stringify({ cpuMs: usedMs, samples, seconds: ms / 1000, processes: last.processes, warmUpUs }));
  process.exit();
}

/** Calls `sample`, which gives a count of processes, at the interval, or as often as it can. */
async function pace(sample, intervalMs = settings.intervalMs) {
  for (;;) {
    const dueMs = performance.now() + intervalMs;
    sampled(await sample());
    if (performance.now() < dueMs) await delay(dueMs - performance.now());
  }
}

module.exports = { measure, ownCpuMs, pace, sampled, settings };
