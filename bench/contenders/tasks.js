// A host for bench/tasks.js.
const { spawn } = require('node:child_process');
const fs = require('node:fs');
const { text } = require('node:stream/consumers');
const { setTimeout: delay } = require('node:timers/promises');
const { watch } = require('../..');

const { subject, job, processEvents, tracks, count } = JSON.parse(process.argv[2]);
// The memory is given back before the child tells its time, which would otherwise leave that out.
const SCRIPT = job === 'watch a parent' ? 'spawn [ alloc 40 burn 45 ] reap usage' : 'spike 40 burn 45 usage';

async function inLanes(lanes, times, work) {
  let started = 0;
  const lane = async () => {
    while (started++ < times) await work();
  };
  await Promise.all(Array.from({ length: lanes }, lane));
}

/** Against each child's own account of itself. */
async function accuracy() {
  const sampler = job === 'track' && watch(process.pid, { processEvents }).unref();
  const counts = { 'right CPU': 0, 'wrong, with no gap': 0, 'right memory': 0 };
  await inLanes(sampler ? 4 : 1, 100, async () => {
    const child = spawn(subject, SCRIPT.split(' '));
    const [output, result] = await Promise.all([
      text(child.stdout),
      (sampler ? sampler.track(child) : watch(child, { processEvents })).done,
    ]);
    const usedMs = Number(output.split(' ')[1]);
    const isRight = Math.abs(result.cpuMs - usedMs) <= Math.max(5, usedMs / 10);
    const hasGap = (sampler ? sampler.summary() : result).gaps.some(({ reason }) => reason === 'last-moments');
    counts['right CPU'] += isRight;
    counts['wrong, with no gap'] += !isRight && !hasGap;
    counts['right memory'] += result.peakRssBytes > 40e6 && result.peakRssBytes < 45e6;
  });
  return counts;
}

/** The same 50 children under one sampler, as tasks or not. */
async function idle() {
  const descriptors = () => fs.readdirSync('/proc/self/fd').length;
  const before = descriptors();
  const sampler = watch(process.pid);
  const [times, children] = [[], []];
  for (let i = 0; i < 50; i++) {
    const child = spawn(subject, ['hold'], { stdio: 'ignore' });
    children.push(child);
    const startMs = performance.now();
    if (tracks) sampler.track(child);
    times.push(performance.now() - startMs);
  }
  await delay(2000);
  const usage = process.cpuUsage();
  await delay(5000);
  const { user, system } = process.cpuUsage(usage);
  const result = {
    '% of a core': (user + system) / 50_000,
    descriptors: descriptors() - before,
    'track, ms': times.sort((a, b) => a - b)[25],
  };
  for (const child of children) child.kill();
  await sampler.stop();
  return result;
}

async function many() {
  const sampler = watch(process.pid).unref();
  const quarters = {};
  for (let quarter = 1; quarter <= 4; quarter++) {
    await inLanes(4, count / 4, () => sampler.track(spawn(subject, [], { stdio: 'ignore' })).done);
    global.gc();
    const { rss, heapUsed } = process.memoryUsage();
    quarters[quarter] = { 'RSS, MB': rss / 1e6, 'live heap, MB': heapUsed / 1e6 };
  }
  return quarters;
}

(({ idle, many })[job] ?? accuracy)().then((result) => console.log(JSON.stringify(result)));
