const assert = require('node:assert/strict');
const path = require('node:path');
const { replay } = require('../..');
const { NOTHING_SPENT } = require('../../dist/model/records');
const { Keeper } = require('../../dist/recording/keeper');
const t = require('../support');
const { Story } = require('../support/story');

const startTask = (story, id, ...processIds) =>
  story.add({
    type: 'task',
    id,
    timeMs: story.timeMs,
    name: `task ${id}`,
    pid: processIds[0],
    processIds,
    ...NOTHING_SPENT,
  });
const endTask = (story, id) => story.add({ type: 'taskEnd', id, timeMs: story.timeMs, exitCode: 0, exitSignal: null });

describe('tasks, on records', () => {
  it('sum their descendants, orphans and brief children, also within another task', () => {
    const story = new Story().spawn(1, 'host').spawn(2, 'make', { parentId: 1 }).spawn(3, 'other', { parentId: 1 });
    startTask(startTask(story, 1, 1, 2, 3), 2, 2);
    story.spawn(4, 'cc', { parentId: 2 }).use(4, { userMs: 30, rssBytes: 5e6 }).use(2, { kernelMs: 1, rssBytes: 2e6 });
    story.use(3, { userMs: 500, rssBytes: 1e6 }).brief(2, { userMs: 10 }).tick().exit(4).tick();
    story.spawn(5, 'daemon', { parentId: 4 }).add({ type: 'orphan', id: 5, ppid: 1, parentId: null });
    endTask(story.use(5, { userMs: 4, rssBytes: 3e6 }).exit(2).tick(), 2);
    const [inner, outer] = story.use(5, { userMs: 100 }).tick().summary().tasks;
    assert.deepEqual([inner.cpuMs, inner.kernelMs, inner.peakRssBytes, inner.durationMs], [45, 1, 7e6, 20]);
    assert.deepEqual([inner.processes.total, inner.processes.peak, inner.leftRunning[0].role], [3, 2, 'daemon']);
    assert.deepEqual([outer.cpuMs, outer.peakRssBytes, outer.ended], [645, 8e6, false]);
  });

  it('keep the costliest 1,000 and the last marks, and say how many more there were', () => {
    const story = new Story();
    for (let id = 1; id <= 2500; id++) {
      startTask(story.spawn(id, 'job'), id, id).use(id, { userMs: id === 7 ? 99 : 1 });
      endTask(story.exit(id).tick(), id).add({ type: 'mark', name: `${id}`, timeMs: story.timeMs });
    }
    const { tasks, marks, omitted } = story.summary();
    assert.deepEqual(
      [tasks.length, marks.at(-1).name, omitted],
      [1000, '2500', { tasks: 1500, marks: 1500, threads: 2480 }],
    );
    assert.ok(tasks.some(({ cpuMs }) => cpuMs === 99));
  });
});

describe('limits', () => {
  it('each raise one warning, at the first sample that is over, and keep the most that was reached', () => {
    const story = new Story({ limits: { cpuMs: 100, durationMs: 250, rssBytes: 1e8, processes: 2 } });
    story.spawn(1, 'make').spawn(2, 'cc').use(2, { userMs: 100, rssBytes: 1e8 }).tick(100);
    assert.deepEqual(story.events.finding, []);
    story.spawn(3, 'ld').spawn(4, 'ld').spawn(5, 'ld').peak(3, 2e8).exit(3).exit(4).exit(5).tick(100);
    story.use(1, { userMs: 1 }).tick(100).use(1, { userMs: 50 }).tick(100);
    assert.deepEqual(
      story.events.finding.map(({ evidence, timeMs, role }) => [evidence.name, timeMs, role]),
      [
        ['rssBytes', 200, 'ld'],
        ['processes', 200, 'ld'],
        ['cpuMs', 300, 'cc'],
        ['durationMs', 300, 'cc'],
      ],
    );
    const { findings } = story.add({ type: 'end', exitCode: null, exitSignal: null }).summary();
    assert.deepEqual(
      findings.map(({ evidence }) => evidence.value),
      [2e8, 5, 151, 400],
    );
  });
});

describe('keepMs', () => {
  /** 30 s in which a task, and a process a second, come and go. */
  async function keep(keepMs, mostBytes) {
    const story = new Story();
    const keeper = new Keeper(keepMs, story.analysis.tree, mostBytes);
    keeper.add(story.records[0]);
    const add = story.add.bind(story);
    story.add = (record) => (add(record), keeper.add(record), story);
    startTask(story.add({ type: 'gap', reason: 'events-refused' }).spawn(1, 'agent').peak(1, 9e9), 1, 1);
    for (let sample = 0; sample < 3000; sample++) {
      const id = 2 + Math.floor(sample / 100);
      if (sample % 100 === 0)
        story.spawn(id, `job${id}`, { parentId: 1 }).add({ type: 'mark', name: `${id}`, timeMs: story.timeMs + 15 });
      story.use(1, { kernelMs: 1, rssBytes: 1e6 + sample }).use(id, { userMs: id / 10 });
      if (sample % 100 === 99) story.exit(id);
      story.tick();
    }
    const [whole, kept] = ['whole', 'kept'].map((name) => path.join(t.scratchFolder(), name));
    await keeper.save(kept);
    return [story.save(whole), await replay(kept)];
  }

  for (const keepMs of [1000, 7000, 12_345, 60_000]) {
    it(`of ${keepMs} saves what a window of the whole recording has`, async () => {
      const [whole, kept] = await keep(keepMs);
      assert.deepEqual(kept, await replay(whole, { from: Math.max(0, 30_000 - keepMs) }));
      assert.equal(kept.tasks[0].cpuMs, kept.cpuMs);
    });
  }

  it('keeps less when it runs out of room, and says so', async () => {
    const [whole, kept] = await keep(60_000, 150_000);
    t.assertBetween(kept.durationMs, 5000, 20_000, 'what was kept');
    assert.deepEqual(
      kept.gaps.map(({ reason }) => reason),
      ['recording-shortened', 'events-refused'],
    );
    assert.equal(kept.cpuMs, (await replay(whole, { from: 30_000 - kept.durationMs })).cpuMs);
  });
});
