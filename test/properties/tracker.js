// Totals never fall, each process starts and ends once, and a replay equals the live run: on any order of readings,
// and on real trees of any shape.
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const path = require('node:path');
const fc = require('fast-check');
const { Decoder } = require('../../dist/sampling/decode/decoder');
const { checkOptions, WATCH_RULES } = require('../../dist/sampling/options');
const t = require('../support');
const { assertReplays, assertSound } = require('../support/invariants');
const { compile } = require('../support/programs');
const { Story } = require('../support/story');

const DRIVER = compile('tracker-driver', ['test/programs/tracker_driver.cc', 'native/core/tracker.cc'], ['-O0']);

const ms = fc.nat(5_000_000).map((micros) => micros / 1000);
const STEPS = fc.array(
  fc.record({
    kind: fc.constantFrom(
      ...'spawn spawn exec orphan exit read read read unowned thread read-thread exit-thread flush flush skip'.split(
        ' ',
      ),
    ),
    pick: fc.nat(),
    flag: fc.boolean(),
    name: fc.constantFrom('a', 'b', 'c'),
    cpu: fc.tuple(ms, ms, ms),
  }),
  { maxLength: 150, size: 'max' },
);

/** Keeps to the Tracker's one rule for its callers: nothing about what has ended. Readings may be any at all. */
function toScript(steps) {
  const [processes, threads, lines] = [[], [], []];
  let unownedMs = 0;
  for (const { kind, pick, flag, name, cpu } of steps) {
    const choose = (all) => all.filter(({ alive }) => alive).at(pick % all.filter(({ alive }) => alive).length);
    const [process, thread] = [choose(processes), choose(threads)];
    if (kind === 'spawn') {
      lines.push([kind, process?.index ?? -1, Number(flag), name]);
      processes.push({ index: processes.length, alive: true, baseMs: flag ? 0 : null, usedMs: 0 });
    } else if (kind === 'flush' || kind === 'skip') {
      lines.push([kind, 1 + (pick % 700)]);
    } else if (kind === 'unowned') {
      lines.push([kind, ...cpu]);
      unownedMs += cpu[0];
    } else if (kind.endsWith('-thread') && thread) {
      lines.push([kind, thread.index, ...(kind === 'read-thread' ? cpu : [])]);
      thread.alive = kind !== 'exit-thread';
    } else if (!kind.endsWith('-thread') && process) {
      lines.push([kind, process.index, ...({ exec: [name], read: [...cpu, pick] }[kind] ?? [])]);
      if (kind === 'read') process.usedMs = Math.max(process.usedMs, cpu[0] - (process.baseMs ??= cpu[0]));
      if (kind === 'thread') threads.push({ index: threads.length, alive: true, process });
      if (kind === 'exit') for (const each of [process, ...threads]) each.alive &&= (each.process ?? each) !== process;
    }
  }
  return {
    input: [...lines, ['flush', 1]].map((line) => line.join(' ')).join('\n'),
    total: processes.length,
    alive: processes.filter(({ alive }) => alive).length,
    cpuMs: processes.reduce((sum, { usedMs }) => sum + usedMs, unownedMs),
  };
}

/** A script for the subject, in which every child is waited for, and how many processes it starts. */
const { TREE } = fc.letrec((tie) => {
  const step = (script, count = 0) => ({ script, count });
  const around = (before, after, added) =>
    tie('TREE').map(({ script, count }) => step(`${before} [ ${script} ] ${after}`, count + added));
  return {
    STEP: fc.oneof(
      { maxDepth: 3, depthIdentifier: 'tree' },
      fc.tuple(fc.constantFrom('burn', 'sleep', 'spin'), fc.nat(12)).map((words) => step(words.join(' '))),
      around('fork', '', 1),
      around('spawn', 'reap', 1),
      around('fork [ thread', 'join ]', 1),
      around('fork [ exec', ']', 1),
    ),
    TREE: fc.array(tie('STEP'), { maxLength: 4, depthIdentifier: 'tree' }).map((steps) =>
      step(
        [...steps.map(({ script }) => script), 'reap'].join(' '),
        steps.reduce((sum, { count }) => sum + count, 0),
      ),
    ),
  };
});

describe('the rules of tracking', function () {
  this.timeout(t.scaled(60_000, 1_200_000));

  it('hold for any order of readings', async () => {
    const file = path.join(t.scratchFolder(), 'capture.ndjson');
    const property = fc.asyncProperty(STEPS, async (steps) => {
      const { input, total, alive, cpuMs } = toScript(steps);
      const words = new Float64Array(Uint8Array.from(execFileSync(DRIVER, { input })).buffer);
      let story;
      new Decoder(checkOptions({}, WATCH_RULES)).decode(
        words,
        (record) => (story = story?.add(record) ?? new Story(record)),
      );
      const summary = story.summary();
      assert.equal(summary.processes.total, total);
      t.assertBetween(summary.cpuMs, cpuMs - 0.002, cpuMs + 0.002, 'the total');
      assertSound(story.events, summary, alive);
      await assertReplays(story.save(file), story.events, summary);
    });
    await fc.assert(property, t.trials(300, 20_000));
  });

  it('hold for real trees, with process events and without', async () => {
    const output = path.join(t.scratchFolder(), 'capture.ndjson');
    const options = fc.record({ intervalMs: fc.constantFrom(1, 7, 100), processEvents: fc.boolean() });
    const property = fc.asyncProperty(TREE, options, async ({ script, count }, options) => {
      const sampler = t.launching(`${script} usage`, { ...options, output });
      const summary = await sampler.done;
      const [usageMs] = await sampler.heard('usage');
      assertSound(sampler.seen, summary, 0);
      t.assertBetween(summary.processes.total, summary.processes.complete ? count + 1 : 1, count + 1, 'processes');
      // The time of reaped children comes in two parts, each cut to a tick of 10 ms.
      t.assertBetween(summary.cpuMs, 0.98 * usageMs - 20, 1.02 * usageMs + 10, 'the total');
      await assertReplays(output, sampler.seen, summary);
    });
    await fc.assert(property, t.trials(40, 3000));
  });
});
