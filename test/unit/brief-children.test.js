// CPU time that no reading saw: whose children used it, and what is an estimate.
const assert = require('node:assert/strict');
const { EventEmitter } = require('node:events');
const path = require('node:path');
const { Registry } = require('prom-client');
const { compare, replay } = require('../..');
const { readTimeline } = require('../../dist/recording/timeline');
const { renderComparisonText } = require('../../dist/report/comparison');
const { renderText } = require('../../dist/report/text');
const { topFrame } = require('../../dist/report/top-frame');
const { renderTrace } = require('../../dist/report/chrome-trace');
const t = require('../support');
const { Story } = require('../support/story');

const text = (summary) => renderText(summary, { width: 120, color: false });
const save = (story) => story.save(path.join(t.scratchFolder(), 'capture'));
const times = ({ briefChildren }) => briefChildren.map((row) => [row.parentRole, row.cpuMs, row.userMs, row.kernelMs]);

/** make uses 10% of a core, its brief children `percent`, and nobody's children 5%. */
function build(percent = 40, story = new Story().spawn(1, 'make').tick(0)) {
  return story.during(4000, () => {
    story.use(1, { userMs: 10 }).brief(null, { userMs: 5 });
    story.brief(1, { userMs: 0.75 * percent, kernelMs: 0.25 * percent });
  });
}

/** Of the 400 ms of cc, 300 are an estimate. Of the 200 ms of ld, 2 are. */
function estimated(story = new Story()) {
  story.spawn(2, 'cc').spawn(3, 'ld').use(2, { unsplitMs: 400 }).use(3, { unsplitMs: 200 });
  return story.exit(2, { estimatedMs: 300 }).exit(3, { estimatedMs: 2 }).tick(1000);
}

/** As much of a Sampler as the exporters use. */
function asSampler(story) {
  const sampler = new EventEmitter();
  for (const name of ['spawn', 'exit', 'sample']) story.events[name].push = (event) => sampler.emit(name, event);
  return Object.assign(sampler, { tree: () => story.analysis.tree.snapshot(), summary: () => story.summary() });
}

describe('brief children', () => {
  it('are a part of the unattributed time, under the role that their parent had then', () => {
    const summary = build().exec(1, 'tar').brief(1, { userMs: 7 }).exit(1).tick().summary();
    assert.deepEqual(times(summary), [
      ['make', 1600, 1200, 400],
      ['tar', 7, 7, 0],
    ]);
    assert.equal(summary.unattributedMs, 1807);
    const overTime = summary.briefChildren[0].timeline.reduce((sum, ms) => sum + ms);
    t.assertWithin(0.01, overTime, 1600, 'their timeline');
  });

  it('have a row in the report, and the rows add up to the total', () => {
    const report = text(build().summary());
    assert.match(report, /^2\.20 s of CPU/m);
    assert.match(report, /^brief children of make +1\.60 s +25%.*\nmake .* 400 ms .*\n\(unattributed\) +200 ms /m);
  });

  it('stay in the unattributed row where they do not fit, and their names stay text', () => {
    const story = new Story();
    for (let id = 1; id <= 8; id++) story.spawn(id, `\x1b${id}`).brief(id, { userMs: 10 * id });
    const report = text(story.tick(1000).summary());
    assert.match(report, /^brief children of \\x1b4 +40 ms .*\n\(8 more roles\) .*\n\(unattributed\) +60 ms /m);
  });

  it('are the same in a replay, and a window has its part of them', async () => {
    const story = build();
    const file = save(story);
    assert.deepEqual(await replay(file), story.summary());
    const window = await replay(file, { from: 1000, to: 2000 });
    assert.deepEqual([times(window), window.unattributedMs], [[['make', 400, 300, 100]], 450]);
  });

  it('have a curve on the page and in a trace, beside the rest', async () => {
    const timeline = await readTimeline(save(build()), {});
    const curves = timeline.curves.roles.map(({ name, cpuPercent }) => `${name} ${cpuPercent[20]}`);
    assert.deepEqual(curves, ['brief children of make 40', 'make 10', '(unattributed) 5']);
    assert.match(renderTrace(timeline), /"CPU % of brief children of make"/);
  });

  it('have a row in top', () => {
    const story = build();
    const before = story.reading();
    const { rows } = topFrame(build(20, story).reading(), before, [], { folded: true, sort: 'cpu' }, 100);
    assert.match(rows.join('\n'), /^brief children of make +20% +5.*\nmake +1 +10% .*\n\(ended\) +5(\.0)?% /);
  });

  it('are compared, and the rows add up to the total', async () => {
    const comparison = await compare([build(20).summary(), build(80).summary()]);
    const { unattributed, roles, total } = comparison;
    assert.deepEqual(
      [...unattributed, ...roles, total].map(({ name, captures }) => [name, ...captures.map((c) => c.cpuPercent)]),
      [
        ['brief children of make', 20, 80],
        ['(unattributed)', 5, 5],
        ['make', 10, 10],
        ['(total)', 35, 95],
      ],
    );
    assert.match(renderComparisonText(comparison, ['a', 'b'], 120), /^brief children of make changed most: 20% → 80%/m);
  });

  it('are no change beside a Summary of release 0.1.0, which names no parents', async () => {
    const old = build().summary();
    for (const each of [old, ...old.roles]) delete each.estimatedMs;
    delete old.briefChildren;
    const { unattributed } = await compare([old, build().summary()]);
    assert.deepEqual(
      unattributed.map(({ name, changePercent }) => [name, changePercent]),
      [['(unattributed)', 0]],
    );
  });

  it('put a change in doubt if the other capture saw those processes', async () => {
    const traced = new Story({ sources: ['trace'] }).spawn(1, 'make').spawn(2, 'cc');
    traced.during(4000, () => traced.use(1, { userMs: 10 }).use(2, { userMs: 45 }));
    const report = renderComparisonText(await compare([build().summary(), traced.summary()]), ['a', 'b'], 120);
    assert.match(report, /^The whole tree stayed within its variation/m);
    assert.match(report, /^cc .* \+45%\? .*\nbrief children of make .* -40%\? /m);
  });

  it('are in the metrics under their parent, which add up to the total at each scrape', async () => {
    const story = new Story().spawn(1, 'ma"ke\n').tick(0);
    const registry = new Registry();
    require('procscope/prometheus').registerMetrics(asSampler(story), registry);
    for (const seconds of [2.2, 4.4]) {
      build(40, story);
      const { values } = await registry.getSingleMetric('procscope_cpu_seconds_total').get();
      const sum = (points) => points.reduce((total, { value }) => total + value, 0);
      t.assertWithin(0.001, sum(values), seconds, 'the total');
      const rest = values.filter(({ labels }) => labels.role === '(unattributed)' && !labels.parent_role);
      t.assertWithin(0.001, sum(rest), seconds / 11, 'the rest');
    }
    const series = String.raw`{role="(unattributed)",parent_role="ma\"ke\\n",mode="system"} 0.8`;
    assert.ok((await registry.metrics()).includes(series));
  });
});

describe('an estimate of CPU time', () => {
  it('is in the exit, the role and the Summary, and in a replay', async () => {
    const story = estimated();
    const summary = story.summary();
    assert.deepEqual(
      [...story.events.exit, ...summary.roles, summary].map(({ estimatedMs }) => estimatedMs),
      [300, 2, 300, 2, 302],
    );
    assert.deepEqual(await replay(save(story)), summary);
  });

  it('starts again in a window, also for a live process', async () => {
    const story = new Story().spawn(1, 'cc').use(1, { unsplitMs: 90, estimatedMs: 40 }).tick(100);
    story.use(1, { unsplitMs: 10, estimatedMs: 50 }).tick(100);
    assert.equal((await replay(save(story), { from: 100 })).estimatedMs, 10);
  });

  it('is marked and explained where it matters, and only there', async () => {
    const summary = estimated().summary();
    for (const report of [text(summary), renderComparisonText(await compare([summary, summary]), ['a', 'b'], 120)]) {
      assert.match(report, /^cc .* ~40.*\nld [^~]*$/m);
      assert.equal(report.match(/^CPU with ~ is an estimate/gm).length, 1);
    }
    assert.doesNotMatch(text(build().summary()), /estimate/);
  });

  it('is marked in a trace, and counted in the metrics', async () => {
    const story = new Story();
    const registry = new Registry();
    require('procscope/prometheus').registerMetrics(asSampler(story), registry);
    const trace = renderTrace(await readTimeline(save(estimated(story)), {}));
    for (const part of ['"estimated CPU % of cc"', '"CPU % of ld"', '"estimatedMs":300'])
      assert.ok(trace.includes(part));
    assert.match(await registry.metrics(), /^procscope_cpu_estimated_seconds_total{role="cc"} 0\.3$/m);
  });
});
