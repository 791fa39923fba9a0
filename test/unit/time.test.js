// Where the time went: the costliest processes, and the stretches of a command's wall time.
const assert = require('node:assert/strict');
const path = require('node:path');
const { replay } = require('../..');
const { render } = require('../../dist/render/render');
const { tellApart } = require('../../dist/report/tell-apart');
const { renderText } = require('../../dist/report/text');
const t = require('../support');
const { Story } = require('../support/story');

const SEEING = { command: ['make'], sources: ['processEvents', 'schedstat'] };
const text = (story, top) => renderText(story.summary(), { width: 200, color: false, top });
const outline = (story) => story.summary().stretches.map((each) => `${each.kind} ${each.startMs} ${each.durationMs}`);
const make = (start) =>
  new Story({ ...SEEING, ...start }).spawn(1, 'make').use(1, { state: 'sleeping' }).waits(1, 'do_wait');
const child = (story, id, role, fields) => story.spawn(id, role, { parentId: 1, ...fields });
const burn = (story, ms, ids, userMs = 100) => story.during(ms, () => ids.forEach((id) => story.use(id, { userMs })));

/** 61 compilers, of which the seventh is slow and the ninth fails. */
function compilers() {
  const story = make();
  for (let id = 2; id <= 62; id++) {
    child(story, id, 'cc1', {
      argv: ['cc1', '-quiet', '-DSOME_LONG_DEFINITION=1', `f${id}.c`, '-o', `/tmp/ccAbCd${id}.s`],
    });
    story.use(id, { userMs: id === 8 ? 5000 : id, rssBytes: 1e6 * id }).tick(id === 8 ? 5000 : 100);
    story.exit(id, { exitCode: Number(id === 10), estimatedMs: id === 62 && 60 });
  }
  return story.tick();
}

describe('the costliest processes', () => {
  it('are led by the slow one of a role, which its source file names', () => {
    const story = compilers();
    const { costliest } = story.summary();
    assert.deepEqual(costliest.map(({ pid }) => pid).slice(0, 3), [8, 62, 61]);
    const { argv, ...figures } = costliest[0];
    assert.deepEqual([costliest.length, argv[3]], [20, 'f8.c']);
    assert.deepEqual(figures, {
      ...{ pid: 8, role: 'cc1', startMs: 600, durationMs: 5000, cpuMs: 5000, estimatedMs: 0, peakRssBytes: 8e6 },
      ...{ ended: true, exitCode: 0, exitSignal: null },
    });
    assert.match(
      text(story),
      /^COSTLIEST PROCESSES \(1 of 62\).*\ncc1 f8\.c +8 +600 ms +5\.00 s +5\.00 s +8\.0 MB +exit 0$/m,
    );
    assert.doesNotMatch(text(story), /BUSIEST THREADS/);
    assert.match(text(story, 2), /^cc1 f62\.c .* ~62 ms [^]*^BUSIEST THREADS \(2 of 61\)[^]*^CPU with ~/m);
  });

  it('go past 20 from a recording, and say that a Summary has no more', async () => {
    const story = compilers();
    const file = story.save(path.join(t.scratchFolder(), 'capture.ndjson'));
    assert.match(await render(file, { top: 50 }), /PROCESSES \(50 of 62\)[^]*THREADS \(50 of/);
    assert.match(await render(story.summary(), { top: 50, format: 'markdown' }), /PROCESSES \(20 of 62\)/);
    assert.throws(() => render(file, { top: 0 }), /top must be a whole number/);
  });

  it('give no start to one that is older than the capture', () => {
    const story = new Story().spawn(1, 'cc1', { born: false }).tick(500).spawn(2, 'cc1');
    assert.match(text(burn(story, 1000, [1, 2])), /^cc1 +1 +earlier +1\.50 s\+ .*\ncc1 +2 +500 ms +1\.00 s /m);
  });

  it('are told apart by what they work on', () => {
    const flags = '-quiet -I include -MMD deps/a.d -MQ a.o -D_GNU_SOURCE -include config.cc -dumpbase';
    const names = (role, ...lines) => {
      const all = lines.map((line) => ({ role, argv: line.split(' ') }));
      return all.map((each) => tellApart(each, all));
    };
    assert.deepEqual(names('cc1plus', `/lib/cc1plus ${flags} a.cc src/a.cc -o /tmp/cc123456.s`), ['cc1plus src/a.cc']);
    assert.deepEqual(names('ld', 'ld -plugin /usr/lib/liblto_plugin.so -o app crt1.o a.o b.o'), ['ld app']);
    const worker = 'node /srv/worker.js --max-old-space-size=4096 --reporter=dot --shard=';
    assert.deepEqual(names('node worker.js', `${worker}1`, `${worker}2`), [
      'node worker.js --shard=1',
      'node worker.js --shard=2',
    ]);
    assert.deepEqual(names('rustc', 'rustc /home/someone/.cargo/registry/src/index/serde-1.0/src/lib.rs'), [
      'rustc …/src/index/serde-1.0/src/lib.rs',
    ]);
    assert.equal(tellApart({ role: 'sed', argv: null }, []), 'sed');
  });
});

describe("a role's row", () => {
  const ending = (start, ...ends) => {
    const story = make(start);
    ends.forEach((end, i) =>
      child(story, i + 2, 'grep')
        .use(i + 2, { userMs: 1 })
        .exit(i + 2, end),
    );
    return story.tick();
  };
  const failed = (...args) => ending(...args).summary().roles[0].failed;
  const unknown = { exitCode: null };

  it('counts failures, and claims none only if it knows every end', () => {
    assert.equal(failed({}, {}, { exitCode: null, exitSignal: 'SIGPIPE' }), 0);
    assert.equal(failed({}, { exitCode: 1 }, { exitCode: null, exitSignal: 'SIGKILL' }, {}), 2);
    assert.equal(failed({}, {}, unknown), null);
    assert.equal(failed({ sources: [] }, {}), null);
    assert.match(text(ending({}, { exitCode: 1 }, unknown)), /NONZERO.*\ngrep +2 +1 +1\+ /);
    assert.doesNotMatch(text(ending({}, { exitCode: 1 })), /fail/i);
    assert.doesNotMatch(text(ending({}, {})), /NONZERO/);
  });

  it('has I/O bytes where they matter', () => {
    const moving = (readBytes) =>
      text(child(make(), 2, 'tar').use(2, { userMs: 2000, readBytes, writeBytes: 4e6 }).tick(3000));
    assert.match(moving(900e6), /READ +WRITTEN.*\ntar .* 900 MB +4\.0 MB/);
    assert.doesNotMatch(moving(20e6), /READ /);
  });
});

describe('the stretches of a command', () => {
  function build(start, look = () => {}) {
    const story = make(start);
    const ids = [2, 3, 4, 5];
    for (const id of ids) child(story, id, 'cc1');
    look(burn(story, 2000, ids));
    for (const id of ids) story.exit(id);
    look(burn(child(story, 6, 'ld'), 5000, [6]).exit(6));
    child(story, 7, 'sleep').use(7, { state: 'sleeping' }).waits(7, 'hrtimer_nanosleep');
    return story.during(1000, () => {});
  }

  it('are full, serial and idle, with who ran or waited', () => {
    const story = build();
    assert.deepEqual(outline(story), ['full 0 2000', 'serial 2000 5000', 'idle 7000 1000']);
    const lines = [
      'Wall time on 4 cores: 63% one process at a time · 25% cores full · 13% idle',
      'For 2.00 s from the start, it filled its 4 cores, mostly cc1.',
      'For 5.00 s from 2.00 s, only ld ran, on 1 core of 4.',
      'For 1.00 s from 7.00 s, nothing ran; sleep (pid 7) waited in hrtimer_nanosleep.',
    ];
    assert.ok(text(story).includes(lines.join('\n')), text(story));
  });

  it('are the same on replay, and whoever looked on the way', async () => {
    const story = build({}, (sofar) => sofar.summary());
    assert.deepEqual(story.summary(), build().summary());
    assert.deepEqual(await replay(story.save(path.join(t.scratchFolder(), 'capture.ndjson'))), story.summary());
  });

  it('claim only what was seen, where processes may be missing', () => {
    assert.match(text(build({ sources: ['schedstat'] })), /only ld was seen to run[^]*next to nothing ran/);
  });

  it('do not call a process alone beside brief children, whose time comes late', () => {
    const story = burn(child(make(), 2, 'ld'), 2000, [2]).brief(null, { userMs: 1500 });
    story.add({ type: 'briefChildren', id: 1, sinceMs: 0, cpuMs: 1500, userMs: 1500, kernelMs: 0 });
    assert.deepEqual(outline(burn(story, 100, [2])), ['partial 0 2100']);
    assert.match(text(story), /it used 1.7 cores of 4, led by ld and brief children of make\./);
  });

  it('tell processes that take turns from those that run together', () => {
    const story = make();
    for (let id = 2; id < 12; id++) burn(child(story, id, 'cc1'), 300, [id]).exit(id);
    assert.match(text(story), /one process ran at a time, mostly cc1, on 1 core of 4/);
    assert.deepEqual(outline(burn(child(child(make(), 2, 'a'), 3, 'b'), 1000, [2, 3], 50)), ['partial 0 1000']);
  });

  it('see that one process ended before the next began, within one sample', () => {
    const story = child(make(), 2, 'cc1');
    for (let id = 2; id < 12; id++) {
      const timeMs = story.timeMs + 40;
      story.use(id, { userMs: 40 }).exit(id, { timeMs });
      child(story, id + 1, 'cc1', { timeMs })
        .use(id + 1, { userMs: 60 })
        .tick(100);
    }
    assert.deepEqual(outline(story), ['serial 0 1000']);
  });

  it('are full for one process with a thread on each core', () => {
    assert.deepEqual(outline(burn(child(make(), 2, 'ld'), 1000, [2], 390)), ['full 0 1000']);
  });

  it('go by affinity and by quota', () => {
    const pinned = burn(child(make().resources(1, { affinity: 1 }), 2, 'ld'), 1000, [2]);
    assert.match(text(pinned), /it filled its 1 core, mostly ld\./);
    const held = make().cgroup(0, { quotaCores: 0.5 }).resources(1, { cgroupId: 0 });
    assert.deepEqual(outline(burn(child(held, 2, 'ld'), 1000, [2], 50)), ['full 0 1000']);
    assert.deepEqual([pinned.summary().usableCores, held.summary().usableCores], [1, 0.5]);
    const apart = child(child(make(), 2, 'a').resources(2, { affinity: 1 }), 3, 'b').resources(3, { affinity: 1 });
    assert.deepEqual(outline(burn(apart, 1000, [2, 3])), ['partial 0 1000']);
  });

  it('are starved, and neither serial nor idle, while the tree waits for a core', () => {
    const queued = child(make(), 2, 'ld');
    queued.during(1000, (i) => queued.use(2, { userMs: 50, thread: { runQueueMs: 50 * (i + 1) } }));
    assert.deepEqual(outline(queued), ['starved 0 1000']);
    assert.deepEqual(outline(burn(child(make({ sources: [] }), 2, 'ld'), 1000, [2], 50)), ['starved 0 1000']);
    const shutOut = child(make(), 2, 'ld').use(2, {});
    assert.deepEqual(outline(shutOut.during(1000, () => {})), ['starved 0 1000']);
  });

  it('are starved only if other programs used the cores, as threads can queue behind each other beside an idle one', () => {
    const queued = (othersCores) => {
      const story = child(child(make(), 2, 'terraform'), 3, 'provider');
      const load = () =>
        story.add({ type: 'load', timeMs: story.timeMs, idleMs: (4 - 1.4 - othersCores) * story.timeMs });
      load().tick(0);
      story.during(2000, (i) => {
        for (const id of [2, 3]) story.use(id, { userMs: 70, thread: { runQueueMs: 30 * (i + 1) } });
      });
      return [...outline(load().tick(0)), Math.round(story.summary().delayMs)];
    };
    assert.deepEqual(queued(0.1), ['partial 0 2000', 200]);
    assert.deepEqual(queued(1)[0], 'partial 0 2000');
    assert.deepEqual(queued(2.6), ['starved 0 2000', 600]);
    // Idle time of more processors than we know says nothing of others.
    assert.deepEqual(queued(-8), ['starved 0 2000', 600]);
  });

  it('keep a serial step whole, though it waits for a core now and then', () => {
    const story = child(make(), 2, 'ld');
    let runQueueMs = 0;
    const crowded = (ms) =>
      story.during(ms, () => story.use(2, { userMs: 50, thread: { runQueueMs: (runQueueMs += 50) } }));
    burn(crowded(1000), 2000, [2]);
    const { serial, starved } = crowded(500).summary().stretchTotals;
    assert.deepEqual([outline(story), serial, starved], [['serial 0 3500'], 2000, 1500]);
    assert.match(text(crowded(1500)), /For 5.00 s from the start, only ld ran; it waited for cores and got 0.7 of 4\./);
  });

  const asleep = (story, id, role, wait, fields) =>
    child(story, id, role, fields).use(id, { state: 'sleeping' }).waits(id, wait);

  it('name the sleeps of a polling loop', () => {
    const story = make();
    for (let id = 2; id < 12; id++)
      asleep(story, id, 'sleep', 'hrtimer_nanosleep')
        .during(300, () => {})
        .exit(id);
    assert.match(text(story), /For 3.00 s .*; sleep \(several in turn\) waited in hrtimer_nanosleep\./);
  });

  it('blame a sleep in a pipeline or beside its own child, and none in the background', () => {
    const blamed = (afterMs, fields) => {
      const story = asleep(make(), 2, 'sleep', 'hrtimer_nanosleep').tick(afterMs);
      asleep(story, 3, 'curl', 'do_poll', fields).during(3000, () => {});
      return story.summary().stretches.at(-1).waiting.role;
    };
    assert.deepEqual([blamed(10), blamed(200, { parentId: 2 }), blamed(200)], ['sleep', 'sleep', 'curl']);
  });

  it('do not take the old state of a thread for a wait for a core', () => {
    const story = child(make(), 2, 'sleep').use(2, { state: 'sleeping', thread: { state: 'running' } });
    story
      .during(1000, () => {})
      .waits(2, 'hrtimer_nanosleep')
      .during(200, () => {});
    assert.match(text(story), /For 1.20 s from the start, nothing ran; sleep \(pid 2\) waited in hrtimer_nanosleep/);
  });

  it('say when the tree waits for a disk, which the parent of a vfork does not', () => {
    const waitingIn = (wait) =>
      child(make(), 2, 'sync')
        .use(2, { state: 'blocked' })
        .waits(2, wait)
        .during(1000, () => {});
    assert.match(text(waitingIn('folio_wait_bit')), /blocked, as on a disk.*sync \(pid 2\) waited in folio_wait_bit/);
    assert.deepEqual(outline(waitingIn('kernel_clone')), ['idle 0 1000']);
  });

  it('go on through a short break, and then do not say "only"', () => {
    const story = burn(child(child(make(), 2, 'ld'), 3, 'cc1'), 2000, [2]);
    burn(burn(story, 200, [2, 3]), 2000, [2]);
    assert.deepEqual(outline(story), ['serial 0 4200']);
    assert.match(text(story), /ld ran nearly alone/);
  });

  it('are bounded in number, while their totals cover all the time', () => {
    const story = child(make(), 2, 'a');
    for (let i = 0; i < 1000; i++) burn(burn(story, 200, [2], 400), 200, [2]);
    const { stretches, stretchTotals } = story.summary();
    assert.deepEqual([stretches.length, stretchTotals.full, stretchTotals.serial], [200, 200_000, 200_000]);
  });

  it('are left out for a tree that was not launched', () => {
    const story = build({ command: null });
    assert.deepEqual([outline(story), story.summary().stretchTotals], [[], null]);
    assert.doesNotMatch(text(story), /Wall time|^For /m);
  });
});
