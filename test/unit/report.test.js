const assert = require('node:assert/strict');
const stringWidth = require('string-width');
const { formatBytes, formatMs, formatPercent, printableJson } = require('../../dist/model/format');
const { renderText } = require('../../dist/report/text');
const { topFrame } = require('../../dist/report/top-frame');
const { Story } = require('../support/story');

function crowd(names) {
  const story = new Story({ command: ['build', ...names] });
  names.forEach((name, i) => story.spawn(i + 1, name).use(i + 1, { userMs: 300, kernelMs: 100, rssBytes: 5e6 }));
  return story.tick(1000).summary();
}

describe('the text report', () => {
  it('fits one screen, and sums the roles that it leaves out', () => {
    const report = renderText(crowd(Array.from({ length: 40 }, (_, i) => `role-${i}`)), { width: 80, color: false });
    assert.ok(report.split('\n').length <= 24, report);
    assert.match(report, /^\(36 more roles\) +36 +14\.4 s +25%/m);
  });

  it('fits every width, with wide characters too', () => {
    const summary = crowd(['漢字'.repeat(30), 'x'.repeat(80), '😀 emoji']);
    for (let width = 20; width <= 120; width++) {
      for (const line of renderText(summary, { width, color: false }).split('\n')) {
        assert.ok(stringWidth(line) <= width, `${width}: ${line}`);
      }
    }
  });

  it('keeps control characters in names as text', () => {
    const report = renderText(crowd(['\x1b[2J\x07', 'a\nb', '\u202egnp.exe', '\x9b31m']), { width: 120, color: false });
    assert.doesNotMatch(report.replaceAll('\n', ''), /[\p{Cc}\u202e]/u);
    for (const shown of ['\\x1b[2J\\x07', 'a\\nb', '\\u202egnp.exe']) assert.ok(report.includes(`\n${shown} `));
  });

  it('keeps them as text in JSON too', () => {
    const names = ['\x1b[2J', '\u202egnp.exe', '\x9b31m\x7f'];
    assert.match(printableJson(names), /^[ -~]+$/);
    assert.deepEqual(JSON.parse(printableJson(names)), names);
  });

  it('does not let a part of a capture pass for the whole', () => {
    const report = renderText({ ...crowd(['tool']), fromMs: 45_000 }, { width: 200, color: false });
    assert.match(report, /from 45.0 s into a longer capture[^]*Nothing wrong was found in this part\./);
  });

  it('says in an all-clear what was checked, and what could not be', () => {
    const verdictOf = (ms, start, step = () => {}) => {
      const story = new Story(start).spawn(1, 'tool');
      story.during(ms, (sample) => step(story.use(1, { userMs: 5 }), sample));
      return renderText(story.summary(), { width: 1000, color: false }).split('\n')[3];
    };
    const seeing = { command: ['tool'], sources: ['processEvents', 'cgroups', 'descriptors'] };
    assert.match(verdictOf(12_000, seeing), /^Nothing wrong was found. Checked: kernel spins, busy loops, .*, hangs.$/);
    assert.match(
      verdictOf(1000, seeing),
      /Checked: fatal faults, kills for memory. Not fully checked: the rest \(the capture was too short\).$/,
    );
    const unseenExit = (story, sample) =>
      sample < 3 && story.spawn(sample + 2, 'sed').exit(sample + 2, { exitCode: null });
    assert.match(
      verdictOf(12_000, seeing, unseenExit),
      /Not fully checked: fatal faults \(how 3 processes ended is unknown; --trace shows it\).$/,
    );
    const platform = { kind: 'gvisor', name: 'gVisor', release: '', windowsBuild: null, arch: 'x64', cpus: 4 };
    assert.match(
      verdictOf(12_000, { platform }),
      /Checked: busy loops.*Not fully checked: kernel spins \(under gVisor.*kills for memory, lack of CPU \(cgroups/,
    );
  });

  it('does not let shared pages pass for memory that was used', () => {
    const headOf = (sharedBytes) => {
      const story = new Story();
      for (let id = 1; id <= 21; id++)
        story.spawn(id, 'worker').use(id, { rssBytes: 101e6 }).resources(id, { sharedBytes });
      return renderText(story.tick().summary(), { width: 200, color: false }).split('\n')[1];
    };
    assert.match(headOf(100e6), /peak RSS 2.1 GB, most of it shared: about 121 MB counted once$/);
    assert.match(headOf(5e6), /peak RSS 2.1 GB$/);

    const build = new Story();
    for (let id = 1; id <= 10; id++)
      build.spawn(id, 'worker').use(id, { rssBytes: 100e6 }).resources(id, { sharedBytes: 98e6 });
    build.tick();
    for (let id = 1; id <= 10; id++) build.exit(id);
    assert.equal(build.spawn(11, 'ld').use(11, { rssBytes: 1.2e9 }).tick(1000).summary().repeatedRssBytes, 0);
  });

  it('copes with a capture of nothing', () => {
    assert.doesNotMatch(renderText(new Story().summary(), { width: 80, color: false }), /NaN|Infinity|undefined/);
  });

  it('rounds without saying more than is known', () => {
    assert.deepEqual([0, 0.0001, 0.9996, 1, null].map(formatPercent), ['0%', '<0.1%', '99.9%', '100%', '-']);
    assert.deepEqual([0.44, 999.6, 61_000, 9e6].map(formatMs), ['0.4 ms', '1.00 s', '61.0 s', '2.5 h']);
    assert.deepEqual([999_999, 92e6, 5.5e9].map(formatBytes), ['1.0 MB', '92 MB', '5.5 GB']);
  });
});

describe('a frame of top', () => {
  it('names the call of a spin at 80 columns, and leaves unknown memory blank', () => {
    const story = new Story().spawn(1, 'provider');
    story.add({ type: 'syscalls', id: 1, calls: [{ name: 'epoll_wait', error: null, atOnce: true, count: 9 }] });
    story.during(4000, () => story.use(1, { kernelMs: 100 }));
    const [first, last] = [0, -1].map((at) => ({ ...story.reading(), sample: story.events.sample.at(at) }));
    const { head, rows } = topFrame(last, first, story.summary().findings, { folded: true, sort: 'cpu' }, 80);
    assert.match(head[1], /^! kernel-spin in epoll_wait {2}provider/);
    assert.doesNotMatch(rows.join(), /0 kB/);
  });

  /** The kernel figure of the status line, then each row's role, CPU, kernel and bar, after a second of `act`. */
  function frameAfter(act) {
    const story = new Story().spawn(1, 'a').tick();
    const before = story.reading();
    act(story).tick(1000);
    const { head, rows } = topFrame(story.reading(), before, [], { folded: true, sort: 'cpu' }, 80);
    const cells = (row) => /^(\S+) +\S* +(\S+%) +(\S+) +([█▒░]*)·/.exec(row).slice(1).join(' ').trim();
    return [/kernel (\S+)/.exec(head[0])[1], ...rows.map(cells)];
  }

  it('gives no kernel figure where the split is unknown, and marks one that rests on a part of the time', () => {
    const using = (time) => frameAfter((story) => story.use(1, time));
    assert.deepEqual(using({ unsplitMs: 200 }), ['-', 'a 20% - ░░░░']);
    assert.deepEqual(using({ unsplitMs: 190, userMs: 10 }), ['-', 'a 20% - ░░░░']);
    assert.deepEqual(using({ unsplitMs: 100, userMs: 50, kernelMs: 50 }), ['~10%', 'a 20% ~10% ██▒▒']);
    assert.deepEqual(using({ userMs: 200 }), ['0%', 'a 20% 0% ████']);
    assert.deepEqual(using({}), ['0%', 'a 0% 0%']);
  });

  it('gives none for brief processes whose split was never read', () => {
    const brief = (story) => story.spawn(2, 'b').use(2, { unsplitMs: 200 }).exit(2);
    assert.deepEqual(frameAfter(brief), ['-', '(ended) 20% - ░░░░', 'a 0% 0%']);
  });
});
