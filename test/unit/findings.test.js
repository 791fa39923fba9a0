const assert = require('node:assert/strict');
const { assertWithin } = require('../support');
const { Story } = require('../support/story');

const range = (count, first = 1) => Array.from({ length: count }, (_, i) => first + i);
const kinds = (story) => story.summary().findings.map(({ kind, severity, role }) => `${severity} ${kind} ${role}`);
const NO_IO = { readBytes: 0, writeBytes: 0, pageFaults: 0 };

describe('kernel-spin', () => {
  const spin = (counters = () => NO_IO, start = {}, ms = 6000) => {
    const story = new Story(start).spawn(1, 'provider');
    return story.during(ms, (sample) => story.use(1, { userMs: 20, kernelMs: 80, ...counters(sample, story) }));
  };

  it('is raised once within 5 s, and its evidence goes on growing', () => {
    const story = spin();
    const [raised, ...again] = story.events.finding;
    assert.deepEqual([raised.timeMs, again], [3000, []]);
    const [{ evidence, message, timeMs }] = story.summary().findings;
    assert.deepEqual([timeMs, evidence.durationMs, evidence.cpuPercent, evidence.kernelPercent], [3000, 6000, 100, 80]);
    assert.match(
      message,
      /^provider \(pid 1\) has been busy for 6.00 s, 80% of it in the kernel, with no reads or writes. Add --syscalls/,
    );
  });

  it('is not raised for computing, real kernel work, or a short burst', () => {
    const others = [
      () => ({ ...NO_IO, userMs: 95, kernelMs: 5 }),
      (sample) => ({ ...NO_IO, readBytes: sample * 1e6 }),
      (sample) => ({ ...NO_IO, pageFaults: sample * 1e4 }),
      (sample) => ({ ...NO_IO, thread: { wakeups: sample * 2000 } }),
      (sample, story) => story.spawn(sample + 2, 'child', { parentId: 1 }).exit(sample + 2) && NO_IO,
      (sample) => ({ ...NO_IO, readBytes: Math.floor(sample / 20) * 1e8 }),
      (sample) => (sample % 30 < 20 ? NO_IO : { ...NO_IO, userMs: 0, kernelMs: 0.1 }),
      () => ({ ...NO_IO, userMs: 2, kernelMs: 8, state: 'sleeping' }),
    ];
    for (const counters of others) assert.doesNotMatch(kinds(spin(counters)).join(), /kernel-spin/, String(counters));
  });

  it('is raised beside a little work every two seconds', () => {
    const logging = (sample) => ({ ...NO_IO, writeBytes: Math.floor(sample / 20) * 64e3 });
    const checking = (sample, story) => {
      if (sample % 20 === 19) story.spawn(sample, 'check', { parentId: 1 }).exit(sample);
      return NO_IO;
    };
    for (const counters of [logging, checking])
      assert.deepEqual(kinds(spin(counters)), ['warning kernel-spin provider']);
  });

  it('counts time spent waiting for a core', () => {
    const starved = (sample) => ({ ...NO_IO, userMs: 1, kernelMs: 4, thread: { runQueueMs: 95 * sample } });
    assert.deepEqual(kinds(spin(starved)), ['warning kernel-spin provider']);
  });

  it('says what evidence is missing on WSL 1, and names its known fault', () => {
    const platform = { kind: 'wsl1', name: 'WSL 1', release: '', windowsBuild: 16299, arch: 'x64', cpus: 4 };
    const messageOn = (windowsBuild) =>
      spin(() => ({}), { platform: { ...platform, windowsBuild } }).summary().findings[0].message;
    assert.match(messageOn(16299), /I\/O and page faults cannot be seen here.*WSL#3276/);
    assert.doesNotMatch(messageOn(19041), /WSL#3276/);
  });

  it('names the call, unless the call is work', () => {
    const calling = (...seen) => {
      const calls = seen.map(([name, error = null, count = 1]) => ({ name, error, atOnce: true, count }));
      return spin((sample, story) => story.add({ type: 'syscalls', id: 1, calls }) && NO_IO);
    };
    const messageFor = (call) => calling(call).summary().findings[0].message;
    assert.match(messageFor(['recvfrom', 'EAGAIN']), /100% of its sampled calls are recvfrom, failing with EAGAIN/);
    assert.match(messageFor(['recvfrom', 'EOF']), /recvfrom, at the end of its input/);
    assert.match(messageFor(['newfstatat']), /Unless it is walking a large directory/);
    assert.deepEqual(kinds(calling(['recvfrom'])), []);
    assert.deepEqual(kinds(calling(['newfstatat', null, 1000], ['getdents64'])), []);
  });

  it('is a note where work cannot be seen, until a call is named that does none', () => {
    const calling = (name, counters) =>
      spin((sample, story) => {
        if (name) story.add({ type: 'syscalls', id: 1, calls: [{ name, error: null, atOnce: true, count: 9 }] });
        return counters;
      });
    for (const unseen of [{}, { pageFaults: 0 }]) {
      assert.deepEqual(kinds(calling(null, unseen)), ['note kernel-spin provider']);
      assert.match(calling(null, unseen).summary().findings[0].message, /may be doing real work.*Add --syscalls/);
      assert.deepEqual(kinds(calling('epoll_wait', unseen)), ['warning kernel-spin provider']);
      for (const name of ['read', 'copy_file_range', 'NtWriteFile']) assert.deepEqual(kinds(calling(name, unseen)), []);
    }
    assert.deepEqual(kinds(calling('mmap', {})), []);
    assert.deepEqual(kinds(calling('read', NO_IO)), ['warning kernel-spin provider']);
  });

  it('is found in a process that is read only every 1.7 s', () => {
    const story = new Story().spawn(1, 'service');
    for (let sample = 1; sample <= 85; sample++) {
      const isRead = sample % 17 === 0;
      if (isRead) story.use(1, { kernelMs: 1700, sinceMs: story.timeMs - 1600, ...NO_IO });
      story.tick(100, isRead ? 0 : 1);
    }
    assert.deepEqual(kinds(story), ['warning kernel-spin service']);
    const samples = story.events.sample.slice(34);
    assert.deepEqual(new Set(samples.map(({ cpuPercent }) => cpuPercent)), new Set([100]));
    assert.equal(samples.filter(({ partial }) => !partial).length, 3);
    assert.equal(story.summary().sampling.threadReadingsPerSecond, 0.588);
  });

  it("leaves out procscope's own thread", () => {
    const story = new Story({ hostPid: 1 }).spawn(1, 'procscope');
    assert.deepEqual(kinds(story.during(6000, () => story.use(1, { kernelMs: 90, ...NO_IO }))), []);
  });
});

describe('process-storm', () => {
  function crowd(count, { born = true, add = () => {} } = {}) {
    const story = new Story().spawn(1, 'agent');
    for (const id of range(count, 2)) {
      story.spawn(id, 'plugin', { parentId: 1, born }).use(id, { rssBytes: 7e6 });
      add(story, id);
    }
    return story.during(2000, () => {});
  }

  it('gives the peak, the parent, an example and the memory, after they have gone too', () => {
    const story = crowd(150);
    for (const id of range(150, 2)) story.exit(id);
    assert.equal(story.summary().findings[0].active, true);
    const [{ evidence, timeMs, active }] = story.tick(1000).summary().findings;
    assert.equal(active, false);
    assert.deepEqual(evidence, {
      peak: 150,
      parentPid: 1,
      parentRole: 'agent',
      example: 'plugin',
      rssBytes: 1.05e9,
      pssBytes: null,
    });
    assert.deepEqual([timeMs, story.events.finding.length], [1000, 1]);
  });

  it('takes a far larger crowd if it was not seen to grow', () => {
    assert.deepEqual([crowd(200, { born: false }), crowd(500, { born: false })].map(kinds), [
      [],
      ['warning process-storm plugin'],
    ]);
  });

  it('is one note for a crowd in which each has a child, and a note for an idle pool of forks', () => {
    const withChild = (story, id) => story.spawn(id + 1000, 'task', { parentId: id });
    const forked = (story, id) => story.resources(id, { forked: true });
    for (const add of [withChild, forked]) assert.deepEqual(kinds(crowd(120, { add })), ['note process-storm plugin']);
    assert.deepEqual(kinds(crowd(600, { add: forked })), ['warning process-storm plugin']);
  });

  it('is not raised for workers that are in use, or for quick churn', () => {
    const pool = new Story().spawn(1, 'server');
    for (const id of range(120, 2)) pool.spawn(id, 'worker', { parentId: 1 });
    assert.deepEqual(kinds(pool.during(3000, () => range(120, 2).forEach((id) => pool.use(id, { userMs: 1 })))), []);
    const churn = new Story();
    churn.during(5000, (sample) => {
      for (const id of range(50, 50 * sample + 1)) churn.spawn(id, 'sh');
      if (sample >= 5) for (const id of range(50, 50 * (sample - 5) + 1)) churn.exit(id);
    });
    assert.deepEqual(kinds(churn), []);
  });
});

describe('helper-overhead', () => {
  function helpers(count, burstMs, { everySamples = 10, state = 'sleeping' } = {}) {
    const story = new Story();
    for (const id of range(count)) story.spawn(id, 'executor', { born: false }).use(id, { state });
    return story.during(10_000, (sample) => {
      for (const id of range(count)) if ((sample + id) % everySamples === 0) story.use(id, { kernelMs: burstMs });
    });
  }

  it('gives the count, the cost of each and the period', () => {
    const [{ severity, evidence }] = helpers(50, 3).summary().findings;
    assert.deepEqual(
      [severity, evidence],
      ['note', { processes: 50, durationMs: 10_000, cpuPercent: 15, cpuPercentEach: 0.3, periodMs: 1000 }],
    );
  });

  it('gives the mean period where readings are far apart, and none where they are too far', () => {
    const periodAt = (readEveryMs) => {
      const story = new Story();
      for (const id of range(50)) story.spawn(id, 'executor', { born: false }).use(id, { state: 'sleeping' });
      while (story.timeMs < 30_000) {
        const burstsBy = (ms) => Math.floor(ms / 1000);
        const bursts = burstsBy(story.timeMs + readEveryMs) - burstsBy(story.timeMs);
        if (bursts > 0) for (const id of range(50)) story.use(id, { kernelMs: 3 });
        story.tick(readEveryMs);
      }
      return story.summary().findings[0].evidence.periodMs;
    };
    for (const ms of [130, 300, 370]) assertWithin(2, periodAt(ms), 1000, `the period, read every ${ms} ms`);
    assert.deepEqual([550, 700, 900].map(periodAt), [null, null, null]);
  });

  it('is a warning when it is large and on a timer, and a note where they may be serving', () => {
    const outcomeOf = (story) =>
      story.summary().findings.map(({ severity, evidence }) => [severity, evidence.periodMs]);
    assert.deepEqual(outcomeOf(helpers(200, 3)), [['warning', 1000]]);
    assert.deepEqual(outcomeOf(helpers(200, 0.3, { everySamples: 1 })), [['note', null]]);
  });

  it('follows a change soon after a long quiet time, and keeps its worst when that is over', () => {
    const story = helpers(20, 0.5);
    const use = (ms) => (sample) => sample % 5 === 0 && range(20).forEach((id) => story.use(id, { kernelMs: 5 * ms }));
    const state = () =>
      story
        .summary()
        .findings.filter(({ kind }) => kind !== 'stall')
        .map(({ severity, active }) => [severity, active]);
    story.during(300_000, use(0.05)).during(20_000, use(4.5));
    assert.deepEqual(state(), [['warning', true]]);
    story.during(20_000, () => {});
    assert.deepEqual(state(), [['warning', false]]);
    assert.ok(story.summary().findings[0].evidence.cpuPercent > 60);
  });

  it('is raised again when it grows from a note to a warning, and only then', () => {
    const story = helpers(20, 5);
    const use = (ms) => (sample) => sample % 5 === 0 && range(20).forEach((id) => story.use(id, { kernelMs: 5 * ms }));
    for (const ms of [4.5, 0.5, 4.5]) story.during(30_000, use(ms));
    const [note, warning, ...more] = story.events.finding;
    assert.deepEqual([note.severity, warning?.severity, more], ['note', 'warning', []]);
    assert.ok(warning.evidence.cpuPercent >= 50 && warning.endMs > 10_000);
    assert.deepEqual([warning.timeMs, story.summary().findings[0].timeMs], [note.timeMs, note.timeMs]);
  });

  it('is not raised for little cost, few processes, hot ones or starved ones', () => {
    const stories = [
      helpers(50, 0.5),
      helpers(5, 30),
      helpers(12, 90),
      helpers(50, 3, { everySamples: 1, state: 'running' }),
    ];
    assert.deepEqual(
      stories.flatMap(kinds).filter((kind) => kind.includes('helper')),
      [],
    );
  });
});

describe('orphans', () => {
  it('are what a command left running, and not what a stopped capture did', () => {
    const endingWith = (exitCode) =>
      new Story({ command: ['make'] }).spawn(7, 'daemon').tick().add({ type: 'end', exitCode, exitSignal: null });
    assert.deepEqual([endingWith(0), endingWith(null)].map(kinds), [['note orphans daemon'], []]);
    assert.deepEqual(endingWith(0).events.finding[0].evidence.pids, [7]);
  });
});
