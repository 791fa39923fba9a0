// The findings that rest on statuses, resources and surroundings, as made-up captures.
const assert = require('node:assert/strict');
const { Story } = require('../support/story');

const range = (count, first = 1) => Array.from({ length: count }, (_, i) => first + i);
const kinds = (story) => story.summary().findings.map(({ kind, severity, role }) => `${severity} ${kind} ${role}`);
const only = (story) => {
  const { findings } = story.summary();
  assert.equal(findings.length, 1, JSON.stringify(findings));
  return findings[0];
};
const NO_IO = { readBytes: 0, writeBytes: 0, readCalls: 0, writeCalls: 0, pageFaults: 0, rssBytes: 9e6 };
const WINDOWS = {
  platform: { kind: 'windows', name: 'Windows', release: '', windowsBuild: 20348, arch: 'x64', cpus: 4 },
};

function busy(counters, { start, role = 'tool', ms = 8000, calls, resources } = {}) {
  const story = new Story({ syscalls: Boolean(calls), ...start }).spawn(7, role);
  if (resources) story.resources(7, resources);
  if (calls) {
    const named = calls.map(([name, error = null, count = 10]) => ({ name, error, atOnce: true, count }));
    story.add({ type: 'syscalls', id: 7, calls: named });
  }
  return story.during(ms, (sample) => story.use(7, { userMs: 100, ...NO_IO, ...counters(sample + 1) }));
}

describe('kernel-spin, where a runtime blurs it or work may be hidden', () => {
  const inKernel =
    (kernelMs, more = () => ({})) =>
    (sample) => ({ userMs: 100 - kernelMs, kernelMs, ...more(sample) });
  const likeGo = inKernel(38, (sample) => ({ pageFaults: 4000 * sample, thread: { wakeups: 700 * sample } }));

  it('is a warning from 30% of kernel time, and a note below', () => {
    assert.deepEqual(
      [40, 15].map((share) => kinds(busy(inKernel(share)))),
      [['warning kernel-spin tool'], ['note kernel-spin tool']],
    );
    assert.deepEqual(kinds(busy(inKernel(15), { calls: [['epoll_wait']] })), ['warning kernel-spin tool']);
    assert.deepEqual(kinds(busy(inKernel(15), { calls: [['getrusage']] })), ['note kernel-spin tool']);
  });

  it('is found beside a collector and threads that wake each other, and blames none of their calls', () => {
    const resources = { sockets: 0 };
    assert.deepEqual(kinds(busy(likeGo, { resources })), ['note kernel-spin tool']);
    const named = only(busy(likeGo, { resources, calls: [['futex', null, 20], ['epoll_wait']] }));
    assert.deepEqual([named.severity, named.syscall], ['warning', 'epoll_wait']);
    assert.deepEqual(kinds(busy(likeGo, { resources, calls: [['futex']] })), ['note busy-loop tool']);
  });

  it('blames the call that fails or should wait, before a commoner one', () => {
    const blamed = (share, ...calls) => only(busy(inKernel(share), { calls })).syscall;
    assert.equal(blamed(55, ['epoll_pwait', null, 11], ['accept4', 'EMFILE']), 'accept4');
    assert.equal(blamed(7, ['rt_sigprocmask', null, 20], ['pselect6']), 'pselect6');
  });

  it('is found however often those threads wake, and whether or not it has sockets', () => {
    for (const [wakeups, sockets] of [
      [300, 0],
      [480, 0],
      [520, 0],
      [900, 4],
    ]) {
      const story = new Story().spawn(7, 'tool').resources(7, { sockets });
      for (const id of [8, 9]) story.add({ type: 'threadInfo', id, processId: 7, tid: id, name: '', waitingIn: null });
      story.during(4000, (sample) =>
        story.use(7, { ...NO_IO, ...likeGo(sample), thread: { wakeups: wakeups * sample } }),
      );
      assert.deepEqual(kinds(story), ['note kernel-spin tool'], `${wakeups}`);
    }
  });

  it('is found in a process that starts a child each second', () => {
    const story = new Story().spawn(1, 'agent');
    story.during(6000, (sample) => {
      story.use(1, { userMs: 55, kernelMs: 45, ...NO_IO });
      if (sample % 10 === 0) story.spawn(sample + 2, 'check', { parentId: 1 }).exit(sample + 2);
    });
    assert.deepEqual(kinds(story), ['warning kernel-spin agent']);
  });

  it('is not raised for a starved compiler, whose page faults are slow', () => {
    const compiler = (sample) => ({
      userMs: 9,
      kernelMs: 3,
      pageFaults: 235 * sample,
      rssBytes: 8e5 * sample,
      thread: { runQueueMs: 88 * sample },
    });
    assert.deepEqual(kinds(busy(compiler, { resources: { sockets: 0 } })), []);
  });

  it('is a note for one that has sockets or a directory, until its call is named', () => {
    for (const [resources, work] of [
      [{ sockets: 3 }, 'sendto'],
      [{ directories: 1 }, 'getdents64'],
    ]) {
      assert.deepEqual(kinds(busy(inKernel(90), { resources })), ['note kernel-spin tool']);
      assert.deepEqual(kinds(busy(inKernel(90), { resources, calls: [[work]] })), []);
      assert.deepEqual(kinds(busy(inKernel(90), { resources, calls: [['epoll_wait']] })), ['warning kernel-spin tool']);
    }
  });
});

describe('a process that turns busy after a long quiet time', () => {
  it('gets the finding that it would have got without that time', () => {
    for (const kernelMs of [0, 90]) {
      const outcomeAfter = (quietMs) => {
        const story = new Story().spawn(1, 'tool').resources(1, { sockets: 0 });
        const bytes = (sample) => ({ readBytes: 1000 * sample, readCalls: sample });
        story.during(quietMs, (sample) => story.use(1, { userMs: 0.4, kernelMs: 0.4, ...bytes(sample) }));
        story.during(6000, () => story.use(1, { userMs: 100 - kernelMs, kernelMs, ...bytes(quietMs / 100) }));
        const { kind, severity, evidence } = only(story);
        return [kind, severity, Math.round(evidence.cpuPercent), Math.round(evidence.kernelPercent)];
      };
      assert.deepEqual(outcomeAfter(600_000), outcomeAfter(0));
    }
  });
});

describe('busy-loop', () => {
  const logging = (sample) => ({ userMs: 50, kernelMs: 50, writeCalls: 5000 * sample, writeBytes: 200e3 * sample });

  it('is a warning for writes that move nothing, however much is kernel time', () => {
    for (const kernelMs of [3, 70]) {
      const { kind, severity, message } = only(
        busy((sample) => ({ userMs: 100 - kernelMs, kernelMs, writeCalls: 4000 * sample })),
      );
      assert.deepEqual([kind, severity], ['busy-loop', 'warning']);
      assert.match(message, /40,000 write calls a second that move no bytes/);
    }
  });

  it('names a failing call that is logged, and without --syscalls suggests that', () => {
    const named = only(busy(logging, { calls: [['write'], ['accept4', 'EMFILE']] }));
    assert.deepEqual([named.severity, named.syscall, named.evidence.error], ['warning', 'accept4', 'EMFILE']);
    const unnamed = only(busy(logging));
    assert.ok(unnamed.severity === 'note' && /Add --syscalls/.test(unnamed.message));
    assert.deepEqual(kinds(busy(logging, { calls: [['write'], ['openat', 'ENOENT']] })), []);
  });

  it('is a note for computing, with a profiler command for that thread', () => {
    const messageOf = (options) => only(busy(() => ({}), options)).message;
    assert.deepEqual(kinds(busy(() => ({}))), ['note busy-loop tool']);
    assert.match(messageOf(), /`perf record -g --tid 7 /);
    assert.match(messageOf({ role: 'python3 job.py' }), /`py-spy top --pid 7`/);
    assert.match(messageOf({ start: WINDOWS }), /`cdb -pv -p 7 -c "~~\[0x7\]k/);
  });

  it('gives the period of polling', () => {
    const story = new Story().spawn(1, 'watcher');
    for (let sample = 0; sample < 800; sample++) {
      if (sample % 14 < 4) story.use(1, { kernelMs: 10, ...NO_IO, state: 'sleeping' });
      story.tick(10);
    }
    const { kind, severity, evidence } = only(story);
    assert.deepEqual([kind, severity, evidence.periodMs], ['busy-loop', 'note', 140]);
  });

  it('is not raised for a compiler, a filter, a brief burst or a small part of a build', () => {
    const compiler = (sample) => ({ pageFaults: 1000 * sample, rssBytes: 3e6 * sample });
    assert.deepEqual(kinds(busy(compiler, { ms: 30_000 })), []);
    assert.deepEqual(kinds(busy((sample) => ({ readBytes: 1e6 * sample, readCalls: 20 * sample }))), []);
    assert.deepEqual(kinds(busy(() => ({}), { ms: 4000 })), []);
    const build = new Story().spawn(1, 'lto').spawn(2, 'tests');
    build.during(8000, (sample) =>
      build.use(1, { userMs: 100, ...NO_IO }).use(2, { userMs: 300, readBytes: 1e6 * sample }),
    );
    assert.deepEqual(kinds(build), []);
  });
});

/** A parent starts one child after another. `child` says how each is, by its number. */
function starting(count, child, start) {
  const story = new Story(start).spawn(1, 'parent');
  for (const id of range(count, 2)) {
    const { lifeMs = 100, restMs = 0, cpuMs = lifeMs, argv = ['child'], forked, ...status } = child(id - 2);
    story.spawn(id, 'child', { parentId: 1, argv }).resources(id, { forked: Boolean(forked) });
    story.use(id, { userMs: cpuMs, readBytes: 1e6 }).tick(lifeMs).exit(id, status);
    if (restMs) story.tick(restMs);
  }
  return story.tick(500);
}

describe('crash', () => {
  const by = (exitSignal) => ({ exitCode: null, exitSignal });

  it('is a warning with the role, the signal and the count', () => {
    const { severity, role, evidence } = only(starting(40, () => by('SIGSEGV')));
    assert.deepEqual(
      [severity, role, evidence],
      ['warning', 'child', { processes: 40, pid: 41, exitSignal: 'SIGSEGV', exitCode: null }],
    );
    assert.deepEqual(kinds(starting(12, () => by('SIGABRT'))), ['warning crash child']);
    assert.deepEqual(kinds(starting(1, () => ({ lifeMs: 6000, ...by('SIGABRT') }))), ['warning crash child']);
  });

  it('says that more may have crashed, where most statuses are unknown', () => {
    const { message } = only(starting(40, (i) => (i === 2 ? by('SIGSEGV') : by(null)), { command: ['make'] }));
    assert.match(message, /More may have, as how 39 processes ended is unknown; --trace shows it/);
  });

  it("knows Windows' statuses", () => {
    assert.match(
      only(starting(3, () => ({ exitCode: 0xc0000005 }), WINDOWS)).message,
      /an access violation \(0xC0000005\)/,
    );
    assert.deepEqual(kinds(starting(1, () => ({ exitCode: 0xc0000017 }), WINDOWS)), ['warning out-of-memory child']);
    assert.deepEqual(kinds(starting(3, () => ({ exitCode: 0xc000013a }), WINDOWS)), []);
  });

  it("is a note for a configure script's few, and for death tests", () => {
    assert.deepEqual(kinds(starting(40, (i) => (i % 10 === 9 ? by('SIGSEGV') : {}))), ['note crash child']);
    assert.deepEqual(kinds(starting(30, () => ({ forked: true, ...by('SIGABRT') }))), ['note crash child']);
  });

  it('is not raised for the end of a pipeline, or for a kill', () => {
    for (const signal of ['SIGPIPE', 'SIGTERM', 'SIGKILL']) assert.deepEqual(kinds(starting(9, () => by(signal))), []);
  });
});

describe('process-churn', () => {
  it('is a warning for one command line that fails and is started again at once', () => {
    const { severity, evidence } = only(starting(60, () => ({ exitCode: 1 })));
    assert.deepEqual(
      [severity, evidence],
      ['warning', { processes: 60, durationMs: 6000, cpuPercent: 100, parentRole: 'parent', exitCode: 1 }],
    );
  });

  it('is a note where they succeed, their status is unknown, or the parent rests in between', () => {
    for (const child of [{}, { exitCode: null }, { exitCode: 1, lifeMs: 50, restMs: 400 }]) {
      assert.deepEqual(kinds(starting(60, () => child)), ['note process-churn child'], JSON.stringify(child));
    }
  });

  it('is no warning at the end of a pipeline', () => {
    const story = new Story().spawn(1, 'sh');
    story.during(6000, (sample) => {
      const [zcat, grep] = [2 * sample + 2, 2 * sample + 3];
      if (sample > 0) story.exit(zcat - 2).exit(grep - 2, { exitCode: 1 });
      story.spawn(zcat, 'zcat', { parentId: 1, argv: ['zcat', `${sample}`] }).spawn(grep, 'grep', { parentId: 1 });
      story.use(zcat, { userMs: 60 }).use(grep, { userMs: 40 });
    });
    assert.deepEqual(kinds(story), ['note process-churn grep']);
  });

  it('is a note for children that were too brief to be seen', () => {
    const story = new Story({ command: ['agent'] }).spawn(1, 'agent');
    story.during(8000, () => story.use(1, { userMs: 2 }).brief(1, { kernelMs: 20 }));
    assert.deepEqual(
      [kinds(story), only(story).evidence.processes],
      [['note process-churn brief children of agent'], null],
    );
  });

  it('names those that polling sees a few of', () => {
    const story = new Story().spawn(1, 'executor');
    story.during(8000, (sample) => {
      story.use(1, { userMs: 10, state: 'sleeping' }).brief(1, { kernelMs: 10 });
      story
        .spawn(sample + 2, 'pgrep', { parentId: 1 })
        .use(sample + 2, { kernelMs: 3 })
        .exit(sample + 2, { exitCode: null });
    });
    assert.match(
      only(story).message,
      /^pgrep was started 80 times in 7.90 s by executor. .* it used 57% of the tree's/,
    );
  });

  it('is not raised for the compilers of a build, for greps that find nothing, or for a cheap check', () => {
    assert.deepEqual(kinds(starting(90, (i) => ({ argv: ['cc', `${i}.c`] }))), []);
    assert.deepEqual(kinds(starting(90, (i) => ({ argv: ['grep', `${i}`], exitCode: 1 }))), []);
    assert.deepEqual(kinds(starting(60, () => ({ exitCode: 7, lifeMs: 10, restMs: 990 }))), []);
  });
});

describe('out-of-memory', () => {
  const limited = { memoryLimitBytes: 100e6, oomKills: 4 };
  const job = (rssBytes = 95e6) => {
    const story = new Story({ sources: ['cgroups'] }).cgroup(0, limited).spawn(1, 'make').resources(1, { cgroupId: 0 });
    return story.spawn(2, 'ld', { parentId: 1 }).use(2, { rssBytes }).spawn(3, 'sed', { parentId: 1 }).tick();
  };
  const KILLED = { exitCode: null, exitSignal: 'SIGKILL' };
  const counted = (story) => story.cgroup(0, { ...limited, oomKills: 5 }).tick(200);

  it('names the process and the limit, whichever is seen first, and also with no status', () => {
    const stories = [
      counted(job().exit(2, KILLED).tick()),
      counted(job()).exit(2, KILLED),
      counted(job().exit(3, { exitCode: null }).exit(2, { exitCode: null })),
    ];
    for (const story of stories) {
      const { severity, role, evidence } = only(story.during(2000, () => {}));
      assert.deepEqual(
        [severity, role, evidence],
        ['warning', 'ld', { processes: 1, pid: 2, peakRssBytes: 95e6, limitBytes: 100e6 }],
      );
    }
  });

  it("is sure of one that outgrew its last reading, if the tree's peak says so and no other was larger", () => {
    const ending = (treesPeakBytes, sedBytes) => {
      const story = job(40e6).use(3, { rssBytes: sedBytes }).tick().exit(3).tick();
      counted(story.peak(null, treesPeakBytes).exit(2, { exitCode: null }).exit(1));
      return kinds(story.during(2000, () => {}));
    };
    assert.deepEqual(ending(99e6, 1e6), ['warning out-of-memory ld']);
    assert.deepEqual(ending(45e6, 1e6), ['note out-of-memory ld']);
    assert.deepEqual(ending(99e6, 60e6), ['note out-of-memory ld']);
  });

  it('does not blame a large process that ended well just before', () => {
    const story = job().use(3, { rssBytes: 60e6 }).exit(3, { exitCode: null }).tick(100);
    counted(story).tick(600).exit(2, KILLED);
    assert.deepEqual(kinds(story.during(3000, () => {})), ['warning out-of-memory ld']);
    const earlier = job()
      .exit(2, { exitCode: null })
      .during(2000, () => {});
    assert.deepEqual(kinds(counted(earlier).during(2000, () => {})), []);
  });

  it("is not raised for a kill that the kernel did not count, or for a stranger's, of which the Summary tells", () => {
    assert.deepEqual(kinds(job().exit(2, KILLED).cgroup(0, limited).tick(2000)), []);
    const stranger = counted(job().exit(2).exit(3, { exitCode: null }));
    assert.deepEqual(kinds(stranger.tick(2000)), []);
    assert.match(stranger.summary().unchecked.find(({ kind }) => kind === 'out-of-memory').reason, /not known which/);
  });
});

describe('zombies', () => {
  const holding = (zombies, ms, hasChild = false) => {
    const story = new Story().spawn(1, 'server').resources(1, { zombies });
    if (hasChild) story.spawn(2, 'slow', { parentId: 1 });
    return story.during(ms, () => story.use(1, { userMs: 1 }));
  };

  it('is a warning that names the parent, and a note for a few or for a parent that may be waiting for a slow child', () => {
    assert.deepEqual(only(holding(300, 6000)).evidence, { pid: 1, zombies: 300 });
    assert.deepEqual([holding(300, 6000), holding(30, 6000), holding(300, 6000, true)].flatMap(kinds), [
      'warning zombies server',
      'note zombies server',
      'note zombies server',
    ]);
  });

  it('is not raised for those that are soon reaped', () => {
    assert.deepEqual(kinds(holding(300, 3000).resources(1, { zombies: 0 }).tick(4000)), []);
  });
});

describe('growth', () => {
  const growing = (ms, counters, resources = () => ({})) => {
    const story = new Story().spawn(1, 'server');
    return story.during(ms, (sample) =>
      story.use(1, { userMs: 1, rssBytes: 9e6, ...counters(sample) }).resources(1, resources(sample)),
    );
  };
  const brief = (story) => {
    const { severity, evidence } = only(story);
    return [severity, evidence.resource, Math.round(evidence.perSecond)];
  };
  const files = (descriptorLimit) =>
    growing(
      12_000,
      () => ({}),
      (sample) => ({ descriptors: 3 * sample, descriptorLimit }),
    );

  it('gives the resource and its rate', () => {
    assert.deepEqual(brief(growing(12_000, (sample) => ({ rssBytes: 9e6 + 2e6 * sample }))), ['note', 'memory', 20e6]);
    assert.deepEqual(brief(growing(12_000, (sample) => ({ privateBytes: 2e6 * sample }))), ['note', 'memory', 20e6]);
    assert.deepEqual(brief(growing(12_000, (sample) => ({ threadCount: 2 * sample }))), ['note', 'threads', 20]);
    assert.deepEqual(brief(files(600)), ['note', 'descriptors', 30]);
  });

  it('is a warning near a known limit', () => assert.deepEqual(brief(files(400)), ['warning', 'descriptors', 30]));

  it('says that it passed over a busy process, and notes one that is near its limit', () => {
    const story = new Story({ sources: ['descriptors'] })
      .cgroup(0, { memoryLimitBytes: 2e9 })
      .spawn(1, 'server')
      .resources(1, { cgroupId: 0 });
    const leak = () => story.use(1, { userMs: 60, rssBytes: 30e3 * story.timeMs, readBytes: 1e4 * story.timeMs });
    assert.deepEqual(kinds(story.during(30_000, leak)), []);
    assert.match(
      story.summary().unchecked.find(({ kind }) => kind === 'growth').reason,
      /a busy process's memory grew/,
    );
    assert.deepEqual(kinds(story.during(30_000, leak)), ['note growth server']);
  });

  it('finds a slow leak under a collector, in a long capture', () => {
    const { message } = only(growing(900_000, (sample) => ({ rssBytes: 90e6 + 20e3 * sample + 1e6 * (sample % 30) })));
    assert.match(message, /by 1[12](\.\d)? MB a minute/);
  });

  it('is not raised for one step, a saw-tooth, shared pages or a compiler', () => {
    assert.deepEqual(kinds(growing(30_000, (sample) => ({ rssBytes: sample < 100 ? 9e6 : 500e6 }))), []);
    assert.deepEqual(kinds(growing(60_000, (sample) => ({ rssBytes: 90e6 + 4e6 * (sample % 50) }))), []);
    assert.deepEqual(
      kinds(
        growing(
          20_000,
          (sample) => ({ rssBytes: 9e6 + 2e6 * sample }),
          (sample) => ({ sharedBytes: 2e6 * sample }),
        ),
      ),
      [],
    );
    assert.deepEqual(
      kinds(growing(60_000, (sample) => ({ userMs: 100, rssBytes: 2e6 * sample, pageFaults: 500 * sample }))),
      [],
    );
  });
});

describe('stall', () => {
  const waiting = (...waits) => {
    const story = new Story();
    waits.forEach((wait, i) =>
      story
        .spawn(i + 1, `p${i + 1}`)
        .use(i + 1, { userMs: 50, state: 'sleeping' })
        .waits(i + 1, wait),
    );
    return story.during(8000, () => {});
  };

  it('says since when nothing has run, and what each waits in, the stuck first', () => {
    const { severity, startMs, evidence } = only(waiting('do_wait', 'futex_do_wait', 'hrtimer_nanosleep'));
    assert.deepEqual(
      [severity, startMs, evidence.waits.map(({ waitingIn }) => waitingIn)],
      ['note', 500, ['futex_do_wait', 'do_wait', 'hrtimer_nanosleep']],
    );
  });

  it('is not raised for a sleep or a prompt', () => {
    for (const wait of ['hrtimer_nanosleep', 'wait_woken', 'anon_pipe_read'])
      assert.deepEqual(kinds(waiting('do_wait', wait)), []);
  });
});

describe('cpu-starved', () => {
  function starved(gotMs, idleMs, cgroup) {
    const story = new Story().spawn(1, 'tool').resources(1, { cgroupId: 0 });
    return story.during(10_000, (sample) => {
      story.use(1, {
        userMs: gotMs,
        readBytes: 1e6 * sample,
        thread: { runQueueMs: Math.max(0, 100 - gotMs) * sample },
      });
      if (sample % 10 !== 0) return;
      story.add({ type: 'load', timeMs: story.timeMs, idleMs: idleMs * sample });
      if (cgroup) story.cgroup(0, cgroup(sample));
    });
  }

  it('names the quota', () => {
    const { severity, evidence, message } = only(
      starved(20, 380, (periods) => ({ quotaCores: 0.2, periods, throttledPeriods: periods })),
    );
    assert.deepEqual([severity, evidence.quotaCores, evidence.cpuPercent], ['note', 0.2, 20]);
    assert.match(message, /cgroup \/job has a quota of 20% of a core/);
  });

  it("names the machine's load", () => assert.equal(only(starved(30, 0)).evidence.othersCpuPercent, 370));

  it('is not raised under a quota that is seldom reached, or on a busy machine that leaves it a core', () => {
    assert.deepEqual(
      kinds(starved(100, 300, (periods) => ({ quotaCores: 1.5, periods, throttledPeriods: periods / 10 }))),
      [],
    );
    assert.deepEqual(kinds(starved(98, 0)), []);
  });

  it('is raised for processes that are pinned to one core only if others take some of that core', () => {
    const pinned = (gotMs) => {
      const story = new Story();
      for (const id of range(4)) story.spawn(id, 'cc').resources(id, { affinity: 1 });
      return story.during(10_000, (sample) => {
        const thread = { runQueueMs: (100 - gotMs) * sample };
        for (const id of range(4)) story.use(id, { userMs: gotMs, readBytes: 1e6 * sample, thread });
        if (sample % 10 === 0) story.add({ type: 'load', timeMs: story.timeMs, idleMs: 0 });
      });
    };
    assert.deepEqual([kinds(pinned(24)), kinds(pinned(12))], [[], ['note cpu-starved cc']]);
  });

  it('is not raised for a build that fills the machine by itself', () => {
    const story = new Story();
    for (const id of range(16)) story.spawn(id, 'cc');
    story.during(10_000, (sample) => {
      for (const id of range(16))
        story.use(id, { userMs: 24, readBytes: 1e6 * sample, thread: { runQueueMs: 76 * sample } });
      if (sample % 10 === 0) story.add({ type: 'load', timeMs: story.timeMs, idleMs: 0 });
    });
    assert.deepEqual(kinds(story), []);
  });
});
