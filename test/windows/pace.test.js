// How often Windows is read, where a snapshot of the machine is costly.
const assert = require('node:assert/strict');
const t = require('../support');

/** Runs in another Node, which can have sources turned off. Gives what it saw from the thread's second second on. */
async function followBusyThread({ watch }, { pid, tid }) {
  const sampler = watch(pid, { intervalMs: 10, thresholds: { spinMs: 2000 } });
  const samples = [];
  let firstMs, startMs;
  for await (const sample of sampler) {
    startMs ??= sample.timeMs;
    firstMs ??= sampler.summary().sampling.cpuMs;
    if (sample.cpuMs < 1000) continue;
    samples.push(sample);
    if (sample.timeMs - samples[0].timeMs > 3000) break;
  }
  // The first and the last sample are outside the budget. What was spent by now is paid off before the next ones.
  const { sampling, durationMs } = sampler.summary();
  let later = 0;
  for await (const { timeMs } of sampler) if (timeMs > durationMs && ++later === 2) break;
  const paidByMs = sampler.summary().durationMs;
  const summary = await sampler.stop();
  const threadMs = samples.flatMap(({ active }) =>
    active.flatMap(({ threads }) => threads.filter((each) => each.tid === tid)),
  );
  return {
    summary,
    readings: (1000 * new Set(threadMs.map(({ cpuMs }) => cpuMs)).size) / (samples.at(-1).timeMs - samples[0].timeMs),
    percents: samples.map(({ cpuPercent }) => cpuPercent).sort((a, b) => a - b),
    ownPercent: (100 * (sampling.cpuMs - firstMs)) / paidByMs,
    paidByMs,
    lostMs: Math.max(0, summary.durationMs - startMs - summary.cpuMs),
  };
}

async function amongIdle(PROCSCOPE_DISABLE) {
  const root = t.start('repeat 200 [ spawn [ as-idle hold ] ] thread [ say ready yield 600000 ] hold');
  const [pid, tid] = await root.heard('ready');
  const seen = await t.inNode(followBusyThread, { input: { pid, tid }, env: { PROCSCOPE_DISABLE } });
  const { summary, readings, percents, ownPercent, paidByMs, lostMs } = seen;
  const said = summary.sampling.threadReadingsPerSecond;
  console.log(
    `      ${readings.toFixed(1)} readings a second (${said} by the Summary), for ${ownPercent.toFixed(1)}% of a core; the thread lost ${lostMs.toFixed(0)} ms`,
  );

  assert.equal(t.roleNamed(summary, 'subject as-idle').peak, 200);
  assert.equal(summary.threads[0].tid, tid);
  assert.deepEqual(
    summary.findings.map(({ kind }) => kind),
    ['kernel-spin'],
  );
  // The budget is 10%, and a second's worth of it can be saved up.
  t.assertBetween(ownPercent, 0, (10 * (paidByMs + 1000)) / paidByMs, 'our share of a core');
  const meanPercent = (100 * summary.cpuMs) / summary.durationMs;
  // A thread that yields gives its core to whoever wants it, and all that it lost may be in the lowest tenth of 3 s.
  t.assertBetween(percents[Math.floor(0.1 * percents.length)], 70 - (100 * lostMs) / 300, 120, 'a low rate');
  t.assertBetween(percents.at(-1), 0.7 * meanPercent, 130, 'the highest rate');
  return { readings, said };
}

describe('a busy thread among 200 processes on Windows', function () {
  this.timeout(120_000);

  it('is read through its handle, within the budget', async () => {
    const { readings, said } = await amongIdle(undefined);
    t.assertBetween(readings, 40, 101, 'its readings a second');
    // A reading between two steps of the clock finds nothing new.
    t.assertBetween(said, 0.8 * readings, 101, 'those in the Summary');
  });

  it('has right rates, and its spin is found, where only snapshots show it', async () => {
    const { readings, said } = await amongIdle('handleTimes,threadTimes');
    t.assertWithin(30, said, readings, 'its readings in the Summary');
  });
});
