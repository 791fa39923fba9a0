// What differs in the analysis of a whole machine.
const assert = require('node:assert/strict');
const { kernelThreadRole } = require('../../dist/analysis/roles/kernel');
const { renderText } = require('../../dist/report/text');
const { topFrame } = require('../../dist/report/top-frame');
const { Story } = require('../support/story');

const machine = () => new Story({ wholeMachine: true });
const found = (story) => story.summary().findings.map(({ kind, severity, role }) => `${severity} ${kind} ${role}`);
const QUIET = { readBytes: 0, writeBytes: 0, readCalls: 0, writeCalls: 0, pageFaults: 0 };

function crowd(story, count, fields) {
  for (let i = 0; i < count; i++) story.spawn(1000 + i, 'plugin', { ppid: 10, parentId: 10, ...fields?.(i) });
  return story.during(7000, () => {});
}

describe('a whole machine', () => {
  it("names the kernel's threads without their processors and devices", () => {
    const names = ['kworker/0:1-events', 'kworker/u8:2', 'irq/24-nvme0q1', 'jbd2/vda1-8', 'kswapd0', 'scsi_eh_12'];
    assert.equal(names.map(kernelThreadRole).join(''), '[kworker][kworker][irq][jbd2][kswapd][scsi_eh]');
  });

  it('takes a kernel thread at work for no spin, and a program under its name for one', () => {
    const story = machine().spawn(2, '[kthreadd]', { ppid: 0, born: false });
    story.spawn(30, '[kworker]', { ppid: 2, parentId: 2, born: false }).spawn(40, '[kswapd]', { born: false });
    story.during(7000, () => [30, 40].forEach((id) => story.use(id, { kernelMs: 100, ...QUIET })));
    assert.deepEqual(found(story), ['warning kernel-spin [kswapd]']);
    // That flag is refused beside --all.
    assert.match(story.summary().findings[0].message, /Run `procscope attach --syscalls 40` to name the call\./);
  });

  it('notes a loop that is a small part of a busy machine', () => {
    const story = machine().spawn(10, 'loop').spawn(11, 'database');
    story.during(7000, (i) => {
      story
        .use(10, { userMs: 100, ...QUIET })
        .use(11, { userMs: 300, ...QUIET, readBytes: 1e8 * i, readCalls: 1e3 * i });
    });
    assert.deepEqual(found(story), ['note busy-loop loop']);
  });

  it('warns of a crowd only if it grows under one parent', () => {
    const parent = () => machine().spawn(10, 'parent', { born: false });
    assert.deepEqual(found(crowd(parent(), 300)), ['warning process-storm plugin']);
    assert.deepEqual(found(crowd(parent(), 600, () => ({ born: false }))), ['note process-storm plugin']);
    assert.deepEqual(found(crowd(parent(), 600, (i) => ({ ppid: 20 + (i % 50), parentId: null }))), []);
  });

  it('warns of zombies only while they grow in number', () => {
    const story = machine().spawn(10, 'parent', { born: false }).resources(10, { zombies: 150 });
    assert.deepEqual(found(story.during(6000, () => {})), ['note zombies parent']);
    assert.deepEqual(found(story.resources(10, { zombies: 160 }).during(1000, () => {})), ['warning zombies parent']);
  });

  it('gives no all-clear for what it could not see', () => {
    const report = (unseenCores, ...gaps) => {
      const story = machine().spawn(10, 'server');
      for (const reason of gaps) story.add({ type: 'gap', reason });
      story.during(12_000, () =>
        story.add({ type: 'load', timeMs: story.timeMs, idleMs: (4 - unseenCores) * story.timeMs }),
      );
      return renderText(story.summary(), { width: 1000, color: false });
    };
    assert.match(report(0.02), /Checked: kernel spins, busy loops,/);
    assert.match(
      report(1),
      /Not fully checked: .*kernel spins, busy loops.* \(part of the machine's busy time was not seen\)/,
    );
    assert.match(report(0, 'hidden'), /found\. Not fully checked: .*the rest \(other users' processes are hidden\)/);
  });

  it('says how much of the busy time was not seen, in all and in each frame', () => {
    const story = machine().spawn(10, 'server');
    const second = (usedMs, idleMs) =>
      story
        .use(10, { userMs: usedMs })
        .add({ type: 'load', timeMs: story.timeMs + 1000, idleMs })
        .tick(1000)
        .reading();
    // What was used while the processes were being found comes with the second sample.
    second(0, 48_000);
    assert.deepEqual(second(2000, 50_000).summary.machine, { durationMs: 0, busyMs: null, unseenMs: null });
    const [before, now] = [second(1000, 53_000), second(500, 55_000)];
    assert.deepEqual(now.summary.machine, { durationMs: 2000, busyMs: 3000, unseenMs: 1500 });
    assert.match(renderText(now.summary, { width: 200, color: false }), /4 cores 38% busy, about 50% of that unseen/);
    const { head } = topFrame(now, before, [], { folded: true, sort: 'cpu' }, 100);
    assert.equal(head[1], 'Machine: 4 cores 50% busy, about 75% of that unseen');
    assert.equal(new Story().tick().summary().machine, null);
  });
});
