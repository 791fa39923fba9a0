// The most memory and the most processes, and how sure a capture is of them.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { replay } = require('../..');
const { renderText } = require('../../dist/report/text');
const t = require('../support');
const { Story } = require('../support/story');

const text = (story) => renderText(story.summary(), { width: 200, color: false });
const save = (story) => story.save(path.join(t.scratchFolder(), 'capture'));
const peaks = (summary) => [summary, ...summary.roles].map(({ peakRssBytes }) => peakRssBytes);

describe('peak memory', () => {
  const pair = () => new Story().spawn(1, 'a').spawn(2, 'a').use(1, { rssBytes: 10 }).use(2, { rssBytes: 10 }).tick();

  it('is the highest mark, as those of two processes are never added', async () => {
    const story = pair().peak(1, 50).peak(2, 40).exit(1).exit(2).tick();
    assert.deepEqual(peaks(story.summary()), [50, 50]);
    assert.deepEqual(
      story.events.exit.map(({ peakRssBytes }) => peakRssBytes),
      [50, 40],
    );
    assert.deepEqual(await replay(save(story)), story.summary());
  });

  it('is the sum in a sample where that is more', () => {
    assert.deepEqual(peaks(pair().peak(1, 15).tick().summary()), [20, 20]);
  });

  it('gives a mark of an unknown process to the tree, and to no role', () => {
    assert.deepEqual(peaks(pair().peak(null, 70).tick().summary()), [70, 20]);
  });

  it('is null where only a zombie was read', () => {
    const story = new Story().spawn(1, 'a').use(1, { userMs: 1, rssBytes: 0 }).exit(1).tick();
    assert.deepEqual([...peaks(story.summary()), story.events.exit[0].peakRssBytes], [null, null, null]);
    assert.doesNotMatch(text(story), /peak RSS|0 kB/);
  });

  it('of a window has only the marks that were reached within it', async () => {
    const story = new Story().spawn(1, 'old').use(1, { rssBytes: 10 });
    story.during(9000, (sample) => {
      if (sample === 11) story.peak(1, 500);
      if (sample === 30) story.peak(null, 900);
      if (sample === 35) story.peak(1, 505);
      if (sample === 36) story.spawn(2, 'young').peak(2, 60).exit(2);
      if (sample === 70) story.peak(1, 800);
    });
    const file = save(story);
    assert.deepEqual(peaks(await replay(file, { from: 1000, to: 5000 })), [60, 10, 60]);
    assert.deepEqual(peaks(await replay(file, { from: 5000 })), [800, 800]);
    assert.deepEqual(peaks(await replay(file, { to: 2000 })), [500, 500]);
  });

  it('refuses a recording with the mark of a process that it does not have', async () => {
    const story = pair();
    const file = save(story.peak(2, 50).tick());
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('"peak","id":2', '"peak","id":9'));
    await assert.rejects(replay(file), { code: 'ERR_RECORDING_DAMAGED' });
  });
});

/** A command with a child, and 100 ms of brief children. */
function launched(start, ...reasons) {
  const story = new Story({ command: ['make'], ...start }).spawn(1, 'make').spawn(2, 'cc');
  for (const reason of reasons) story.add({ type: 'gap', reason });
  return story.use(1, { userMs: 50 }).brief(1, { userMs: 100 }).tick(1000);
}
const [EVENTS, TRACE] = [{ sources: ['processEvents'] }, { sources: ['trace'] }];
const on = (kind) => ({ platform: { ...new Story().summary().platform, kind } });

describe('the count of processes', () => {
  it('is exact with events or tracing', () => {
    for (const story of [launched(EVENTS), launched(TRACE), launched(TRACE, 'trace-set-id')]) {
      assert.deepEqual(story.summary().processes, { total: 2, peak: 2, complete: true });
      assert.match(text(story), /· 2 processes, 2 at once$[^]+^ROLE +PROCS +PEAK +CPU/m);
    }
  });

  it('is a lower bound where some may have been missed', () => {
    const windows = launched({ ...EVENTS, ...on('windows') }, 'events-lost');
    for (const story of [launched(), launched(TRACE, 'trace-ended'), launched(EVENTS, 'set-id'), windows]) {
      assert.deepEqual(story.summary().processes, { total: 2, peak: 2, complete: false });
      assert.match(text(story), /at least 2 processes, at least 2 at once[^]+^ROLE +SEEN +PEAK SEEN +CPU/m);
    }
  });

  it('at once is that from before events were lost, as exits may be missing after it', () => {
    const story = launched(EVENTS, 'events-lost').spawn(3, 'cc').spawn(4, 'ld').spawn(5, 'ld').tick(1000);
    const { processes, roles } = story.summary();
    assert.deepEqual(processes, { total: 5, peak: 2, complete: false });
    assert.deepEqual(Object.fromEntries(roles.map(({ name, peak }) => [name, peak])), { make: 1, cc: 1, ld: 1 });
    assert.match(text(story), /at least 5 processes, at least 2 at once/);
  });
});

describe('the advice to trace', () => {
  const advises = (story) => /^To see every process, use `procscope run --trace`/m.test(text(story));

  it('is given where a command on Linux had processes that were missed', () => {
    const stories = [launched({}, 'events-refused'), launched(EVENTS, 'events-lost'), launched(on('wsl2'))];
    assert.deepEqual(stories.map(advises), [true, true, true]);
  });

  it('is not given where it would not help', () => {
    const stories = {
      attached: launched({ command: null }),
      windows: launched(on('windows')),
      complete: launched(EVENTS),
      traced: launched(TRACE, 'trace-ended'),
      refused: launched({}, 'trace-denied'),
      setId: launched(EVENTS, 'set-id'),
      sudo: launched().exec(2, 'sudo make').tick(),
      nothingMissed: new Story({ command: ['a'] }).spawn(1, 'a').use(1, { userMs: 50 }).tick(),
    };
    for (const [name, story] of Object.entries(stories)) assert.equal(advises(story), false, name);
  });
});
