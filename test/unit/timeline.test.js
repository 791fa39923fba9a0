const assert = require('node:assert/strict');
const path = require('node:path');
const { readTimeline } = require('../../dist/recording/timeline');
const { renderTrace } = require('../../dist/report/chrome-trace');
const t = require('../support');
const { recordPlugins } = require('../support/plugins');
const { Story } = require('../support/story');

const scratchFile = (name) => path.join(t.scratchFolder(), name);

describe('a timeline', () => {
  it('keeps a spike of 100 ms in two hours, in the total and in its role', async () => {
    const story = new Story().spawn(1, 'steady').spawn(2, 'parent');
    story.during(7_200_000, (sample) =>
      sample === 40_001 ? story.use(2, { kernelMs: 400 }).exec(2, 'spike') : story.use(1, { userMs: 10 }),
    );
    const { curves } = await readTimeline(story.save(scratchFile('capture')), {});
    assert.ok(curves.timesMs.length <= 12_000);
    const spike = curves.roles.find(({ name }) => name === 'spike');
    for (const values of [curves.cpuPercent, spike.cpuPercent]) {
      t.assertBetween(curves.timesMs[values.indexOf(400)], 3_999_000, 4_001_000, 'the time of the spike');
    }
  });

  it('has no kernel figure where the split is unknown, on the page or in a trace', async () => {
    const story = new Story().spawn(1, 'a');
    for (const time of [{ kernelMs: 50 }, { unsplitMs: 50 }, {}]) story.during(1000, () => story.use(1, time));
    const timeline = await readTimeline(story.save(scratchFile('capture')), {});
    const middles = [5, 15, 25];
    assert.deepEqual(
      middles.map((frame) => timeline.curves.kernelPercent[frame]),
      [50, null, 0],
    );

    const { traceEvents } = JSON.parse(renderTrace(timeline));
    const track = (name) =>
      middles.map(
        (frame) => traceEvents.find((event) => event.name === name && event.ts === (frame + 0.5) * 1e5)?.args.value,
      );
    assert.deepEqual(
      [track('kernel CPU %'), track('CPU % of unknown split')],
      [
        [50, undefined, 0],
        [0, 50, 0],
      ],
    );
  });

  it('is a trace with lifetimes, counters and findings', async () => {
    const { traceEvents } = JSON.parse((await t.cli(['report', recordPlugins(), '--format', 'trace'])).stdout);
    const slice = (name) =>
      traceEvents.filter((event) => event.ph === 'X' && event.name === name).map(({ ts, dur }) => [ts, dur]);
    assert.deepEqual([slice('null'), slice('kernel-spin: aws')], [[[1.3e6, 1.7e6]], [[4e6, 6e6]]]);
    const cpu = traceEvents.filter(({ ph, name }) => ph === 'C' && name === 'CPU %');
    assert.deepEqual([cpu.length, cpu[0].args.value, cpu.at(-1).args.value], [100, 0, 100]);
  });
});
