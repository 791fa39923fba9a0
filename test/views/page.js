/* global document, getComputedStyle, innerWidth */
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { isDeepStrictEqual } = require('node:util');
const axe = require('axe-core');
const { replay } = require('../..');
const { NOTHING_SPENT } = require('../../dist/model/records');
const { readTimeline } = require('../../dist/recording/timeline');
const { readPageAssets } = require('../../dist/render/page-files');
const { render } = require('../../dist/render/render');
const { roleTable, threadTable, totals } = require('../../dist/report/content');
const { renderCapturePage } = require('../../dist/report/html');
const t = require('../support');
const { launchBrowser, openPage } = require('../support/browser');
const { Story } = require('../support/story');

const HOSTILE = '</script><img src=x onerror=alert(1)>';
const REAL = path.join(t.ROOT, 'test', 'fixtures', 'version-1.ndjson');

const scratchFile = (name) => path.join(t.scratchFolder(), name);

function save(name, text) {
  const file = scratchFile(name);
  fs.writeFileSync(file, text);
  return file;
}

const logLine = (ms, text) => `${new Date(Date.UTC(2026, 0, 5, 9) + ms).toISOString()} ${text}\n`;

/** A minute under a quota, with a spin from 20 s to 30 s and a task from 40 s to 45 s. */
function recordSpin(kernelMs = 80) {
  const story = new Story({ command: ['tool', HOSTILE] }).spawn(1, 'tool').spawn(2, HOSTILE, { parentId: 1 });
  story.cgroup(1, { quotaCores: 1.5 });
  for (let id = 3; id < 63; id++) story.spawn(id, 'helper', { parentId: 1 }).use(id, { rssBytes: 1e6 });
  story.during(60_000, (sample) => {
    const { timeMs } = story;
    story.use(1, { userMs: 2, rssBytes: 9e8 });
    if (sample >= 200 && sample < 300) story.use(2, { userMs: 20, kernelMs, readBytes: 0, pageFaults: 0 });
    if (sample === 400) {
      story.spawn(70, 'sh', { parentId: 1 }).add({ type: 'mark', name: `link ${HOSTILE}`, timeMs });
      story.add({ type: 'task', id: 1, name: `build ${HOSTILE}`, pid: 70, timeMs, processIds: [70], ...NOTHING_SPENT });
    }
    if (sample === 420) story.exec(70, 'ld');
    if (sample >= 400 && sample < 450) story.use(70, { userMs: 50, rssBytes: 5e7 });
    if (sample === 450)
      story.exit(70, { exitCode: 3 }).add({ type: 'taskEnd', id: 1, timeMs, exitCode: 3, exitSignal: null });
  });
  return story.save(scratchFile('capture'));
}

/** A thousand compilers of ten roles. Each lives for 5 ms, within a sample of 10 ms. */
function recordBuild() {
  const story = new Story({ command: ['make'] }).spawn(1, 'make').tick();
  for (let unit = 0; unit < 1000; unit++) {
    const [id, role] = [5000 + unit, `cc ${'abcdefghij'[unit % 10]}`];
    story.spawn(id, role, { parentId: 1, argv: [...role.split(' '), `unit${unit}.c`] });
    story.use(id, { userMs: unit === 777 ? 9 : 2 }).exit(id, { timeMs: story.timeMs + 5, exitCode: unit % 2 });
    story.tick();
  }
  return story.save(scratchFile('capture'));
}

async function becomes(read, expected) {
  const holds = (value) => (expected instanceof RegExp ? expected.test(value) : isDeepStrictEqual(value, expected));
  let value;
  await t
    .until(async () => holds((value = await read())))
    .catch((error) => {
      (expected instanceof RegExp ? assert.match : assert.deepEqual)(value, expected);
      throw error;
    });
}

describe('the page', function () {
  this.timeout(90_000);
  let browser, page, problems;
  before(async function () {
    browser = await launchBrowser(this);
  });
  after(() => browser?.close());

  async function show(html, options) {
    ({ page, problems } = await openPage(browser, save('page.html', html), options));
    const own = problems;
    t.afterTest(() => assert.deepEqual(own, []));
  }
  const open = async (file, report, options) => show(await render(file, { format: 'html', ...report }), options);

  const text = (selector) => () => page.locator(selector).first().textContent();
  const grid = (name) => page.locator(`.grid[aria-label="${name}"]`);
  const rows = (name) =>
    grid(name)
      .locator('[role=rowgroup] > *')
      .evaluateAll((all) => all.map((row) => [...row.children].map((cell) => cell.textContent)));
  const names = (name) => async () => (await rows(name)).map(([first]) => first);
  const button = (name, within = page) => within.getByRole('button', { name, exact: true });
  const range = () => page.locator('.seconds').evaluateAll((fields) => fields.map(({ value }) => Number(value)));
  const legend = (chart) => async () => (await page.locator('.legend').nth(chart).innerText()).replace(/\s+/g, ' ');
  const settled = () => page.locator('.figures[aria-busy=false]').waitFor();
  const goTo = (fragment) => page.evaluate((hash) => void (document.location.hash = hash), fragment);

  /** Whether a chart's canvas is painted at these shares of its plot's width and height. */
  const isPainted = (chart, x, y) =>
    page
      .locator('.plot')
      .nth(chart)
      .evaluate(
        (plot, [x, y]) => {
          const { offsetLeft, offsetTop, offsetWidth, offsetHeight } = plot.querySelector('.u-over');
          const copy = Object.assign(document.createElement('canvas'), { width: 2000, height: 200 }).getContext('2d');
          copy.drawImage(plot.querySelector('canvas'), 0, 0);
          return copy.getImageData(offsetLeft + x * offsetWidth, offsetTop + (1 - y) * offsetHeight, 1, 1).data[3] > 0;
        },
        [x, y],
      );

  async function assertAccessible() {
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate(() => globalThis.axe.run({ preload: false, resultTypes: [] }));
    assert.deepEqual(
      violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
      [],
    );
  }

  it('has the figures of report --from --to for a range, and says so', async () => {
    for (const [file, ranges] of [
      [
        recordSpin(),
        [
          [15_050, 25_000],
          [0, 41_000],
          [44_000, undefined],
        ],
      ],
      [REAL, [[100, 400]]],
    ]) {
      await open(file);
      for (const [from, to] of ranges) {
        await goTo(`from=${from}&to=${to ?? ''}`);
        const summary = await replay(file, { from, to });
        const span = `${(from / 1000).toFixed(3)} s to ${((to ?? 60_000) / 1000).toFixed(3)} s`;
        await becomes(text('.totals'), `${span}: ${totals(summary).join(' · ')}`);
        const roles = roleTable(summary, Infinity).rows.map((cells) => cells.slice(0, -1));
        assert.deepEqual(await rows('Roles'), roles);
        assert.deepEqual((await rows('Busiest threads'))[0], threadTable(summary, Infinity).rows[0]);
        assert.equal(await page.locator('h2', { hasText: 'Roles' }).textContent(), `Roles from ${span}`);

        // The same processes, under the same roles.
        assert.match(await text('.processes h2')(), new RegExp(`^Processes ${summary.processes.total} process`));
        const counts = summary.roles.map(({ name, total }) => `${name} ×${total}`);
        assert.deepEqual((await names('Processes')()).sort(), counts.sort());
        assert.match(await legend(2)(), new RegExp(` ${summary.processes.peak}$`));
      }
    }
  });

  it('has them too in a page of a window, with the limits that it was made with', async () => {
    const file = recordSpin();
    const flags = ['--from', '41s', '--limit', 'cpuMs=1s', '--format', 'html'];
    await show((await t.cli(['report', file, ...flags])).stdout, { fragment: '#from=500&to=8000' });
    const summary = await replay(file, { from: 41_500, to: 49_000 });
    await becomes(text('.totals'), `0.500 s to 8.000 s: ${totals(summary).join(' · ')}`);
    assert.deepEqual((await rows('Tasks'))[0].slice(1, 3), ['500 ms', '3.50 s']);
    assert.match(await text('.range-findings')(), /limit.*A time within these messages counts from 0\.500 s/);

    await goTo('process=1');
    await becomes(text('.totals b'), 'Whole window:');
    assert.match(await text('.details')(), /In the whole window: 0\.000 s to 19\.000 s · 380 ms of CPU/);
    assert.doesNotMatch(await text('main')(), /whole run/i);
  });

  it('shows no figures for a range that it cannot analyse, and says why', async () => {
    const file = recordSpin();
    await open(file, {}, { fragment: '#from=1010&to=1050' });
    await becomes(text('.totals'), /fewer than two samples/);
    assert.equal(await grid('Roles').isVisible(), false);

    const held = { fromMs: 2000, toMs: null, pieces: null };
    const timeline = await readTimeline(file, { from: 2000 });
    await show(renderCapturePage(timeline, held, 'large', undefined, readPageAssets()), { fragment: '#to=5000' });
    assert.match(await text('.totals')(), /too large .* use procscope report --from 2000ms --to 7000ms\.$/);
    assert.equal(await text('.totals code')(), 'procscope report --from 2000ms --to 7000ms');
    assert.equal(await page.locator('h2', { hasText: 'Roles' }).textContent(), 'Roles in the whole window');
  });

  it('finds one process among 1,000, sorts them, and draws only the rows in view', async () => {
    await open(recordBuild());
    await button('As a list').click();
    await becomes(async () => (await names('Processes')())[0], 'cc h unit777.c');
    assert.equal(await grid('Processes').getAttribute('aria-rowcount'), '1002');
    assert.ok((await rows('Processes')).length < 30);
    await button('PID', grid('Processes')).click();
    await becomes(async () => (await names('Processes')())[0], 'cc j unit999.c');
    await grid('Processes').evaluate((box) => box.scrollTo(0, 1e6));
    await becomes(async () => (await names('Processes')()).at(-1), 'make');

    await button('By role').click();
    await page.keyboard.press('/');
    await page.keyboard.type('UNIT641.c');
    await becomes(names('Processes'), ['cc b ×1', 'cc b unit641.c']);
    assert.deepEqual((await rows('Processes'))[1].slice(1, 7), ['5641', '6.420 s', '5.0 ms', '2.0 ms', '-', 'exit 1']);
    assert.match(await text('.processes h2')(), /1 of 1,001 processes seen in the whole run match/);
    assert.deepEqual(await names('Roles')(), ['cc b']);

    await button('1 process found in the whole run').waitFor();
    await page.keyboard.press('Enter');
    assert.equal(await page.evaluate(() => document.activeElement.ariaLabel), 'Processes');

    const ruler = await grid('Processes').locator('.ruler').boundingBox();
    const bar = await grid('Processes').locator('.bar').boundingBox();
    t.assertBetween((bar.x - ruler.x) / ruler.width, 0.635, 0.647, 'where its bar starts');
    await page.getByLabel('Filter').fill('5123');
    await becomes(names('Processes'), ['cc d ×1', 'cc d unit123.c']);
    await goTo('to=1000&filter=5123');
    await becomes(text('.processes h2'), /0 of 101 processes .* match, and 1 at other times/);

    await goTo('filter=exit 1');
    await becomes(text('.processes h2'), /^Processes 500 of 1,001/);
    const statuses = (await rows('Costliest processes')).flat().filter((cell) => cell.startsWith('exit'));
    assert.deepEqual([...new Set(statuses)], ['exit 1']);
    await goTo('filter=PID 1');
    await becomes(names('Processes'), ['make ×1', 'make']);
  });

  it('stacks the roles past the seventh as other, and counts processes that no sample met', async () => {
    await open(recordBuild());
    assert.match(await legend(1)(), /other \(3\) 6%$/);
    assert.match(await text('.totals')(), /at least 1,001 processes, at least 2 at once/);
    assert.match(await legend(2)(), /alive, as seen 2$/);
  });

  it('marks a finding and opens its process and thread, in a URL that gives the same again', async () => {
    await open(recordSpin());
    await page.locator('.finding').first().click();
    const assertSelected = async () => {
      await becomes(range, [19, 31]);
      await settled();
      assert.equal(await text('.chip')(), 'Marked: 20.000 s to 30.000 s');
      assert.equal(await text('.details h3')(), `${HOSTILE}, pid 2`);
      await becomes(text('.processes [aria-selected=true] > *'), `thread ${HOSTILE}`);
      const [track, band] = await Promise.all(
        ['.over', '.over .marked'].map((s) => page.locator(s).first().boundingBox()),
      );
      t.assertBetween((band.x - track.x) / track.width, 0.08, 0.087, 'where the mark starts');
    };
    await assertSelected();
    await page.waitForURL(/#from=19000&to=31000&start=20000&end=30000&process=2&thread=2$/);
    await page.reload();
    await assertSelected();
    await page.goBack();
    await becomes(range, [0, 60]);
    await goTo('from=9e99&to=-4&process=no&start=x&role=%');
    await becomes(range, [59.99, 60]);
  });

  it('tells apart two processes with one pid', async () => {
    const story = new Story({ command: ['make'] }).spawn(1, 'make');
    for (const [id, role, ms] of [
      [2, 'long', 5000],
      [3, 'short', 1000],
    ]) {
      story.spawn(id, role, { pid: 9, parentId: 1 }).during(ms, () => story.use(id, { userMs: 50 }));
      story.exit(id).tick();
    }
    await open(story.save(scratchFile('capture')));
    await grid('Busiest threads').getByText('short').click();
    await becomes(text('.details h3'), 'short, pid 9');
    assert.equal(await grid('Costliest processes').locator('[aria-selected=true]').count(), 1);
  });

  it('gives the time and the values under the pointer, and ends a drag at the edge', async () => {
    await open(recordSpin());
    const { x, y, width } = await page.locator('.over').first().boundingBox();
    await page.mouse.move(x + (width * 25) / 60, y + 30);
    await becomes(legend(0), /at 2[45]\.\d{3} s all CPU 102% .* quota of \/job 150%$/);
    await page.mouse.down();
    await page.mouse.move(x + width + 20, y - 60, { steps: 2 });
    await page.mouse.up();
    await becomes(async () => (await range()).map(Math.round), [25, 60]);
    assert.equal((await range())[1], 60);
  });

  it('draws averages as steps, and the quota as a line', async () => {
    await open(recordSpin(), {}, { fragment: '#from=19900&to=20100' });
    // The axis ends at 105% of the quota.
    const painted = async (x, percent) => isPainted(0, x, percent / 157.5);
    const look = () => Promise.all([painted(0.48, 30), painted(0.52, 90), painted(0.52, 120)]);
    await becomes(look, [false, true, false]);
    const dashes = await Promise.all([0.101, 0.106, 0.111].map((x) => painted(x, 150)));
    assert.ok(dashes.includes(true));

    assert.equal(await page.locator('.steps').count(), 0);
    await goTo('from=19950&to=20010');
    await becomes(text('.steps'), /steps of 100 ms\. Those in view cover 19\.900 s to 20\.100 s/);
  });

  it('shows tasks, marks, the costliest processes and the wall time, with names as text', async () => {
    await open(recordSpin());
    assert.deepEqual((await rows('Tasks'))[0].slice(0, 4), [`build ${HOSTILE}`, '40.0 s', '5.00 s', '2.50 s']);
    assert.deepEqual(await names('Marks')(), [`link ${HOSTILE}`]);
    assert.deepEqual((await rows('Costliest processes')).map(([, pid]) => pid).slice(0, 3), ['2', '70', '1']);
    assert.ok((await names('Wall time')()).some((name) => name.includes(HOSTILE)));
    assert.equal(await page.locator('.flag', { hasText: `link ${HOSTILE}` }).count(), 1);

    await grid('Tasks').getByText('build').click();
    await becomes(range, [39.5, 45.5]);
    await settled();
    assert.equal((await rows('Tasks'))[0][1], '40.0 s');
    assert.equal(await page.locator('img').count(), 0);
    await button('Whole run').click();
    await button('RSS', grid('Roles')).click();
    await becomes(names('Roles'), ['tool', 'helper', 'ld', HOSTILE]);
  });

  it('names brief children, and marks estimates', async () => {
    const story = new Story().spawn(1, HOSTILE).spawn(2, 'cc', { parentId: 1 });
    story.during(2000, () => story.brief(1, { userMs: 30 }).use(2, { userMs: 20 }));
    await open(story.exit(2, { estimatedMs: 300 }).tick().save(scratchFile('capture')));
    assert.ok((await legend(1)()).includes(`brief children of ${HOSTILE} 30% cc (estimate)`));
    assert.deepEqual((await names('Roles')()).slice(0, 2), [`brief children of ${HOSTILE}`, 'cc']);
    assert.equal((await rows('Processes'))[0][4], '~400 ms');
    assert.match(await text('footer')(), /CPU with ~ is an estimate/);
  });

  it('reaches and filters every line of long logs, and goes to the time of one', async () => {
    const lines = Array.from({ length: 5000 }, (_, i) => logLine(10 * i, `step ${i}.`));
    const log = [save('a.log', lines.join('')), save('b.log', logLine(21_000, `${HOSTILE} ${'long '.repeat(50)}end`))];
    const file = recordSpin();
    await open(file, { log });
    assert.match(await text('.log')(), /5,001 lines.*a\.log: Placed 5,000 of 5,000 lines.*b\.log: Placed 1 of 1 line/);
    await grid('Log').press('End');
    await becomes(async () => (await rows('Log')).at(-1), ['49.990 s', 'a.log: step 4999.']);
    assert.ok((await rows('Log')).length < 30);

    await page.getByLabel('Filter').fill('b.log');
    await grid('Log').getByText('onerror').click();
    await becomes(legend(0), /at 21\.000 s all CPU 102%/);
    await becomes(text('.uncut'), /<img .* long end$/);
    await page.locator('.chip').click();
    await page.getByLabel('Filter').fill('');
    await becomes(text('.log h2'), 'Log 202 of 5,001 lines');
    assert.deepEqual(await range(), [20, 22]);

    await open(file, { log: log[0], from: 30_000, to: 31_000 });
    assert.deepEqual((await rows('Log'))[0], ['0.000 s', 'step 3000.']);
    assert.equal(await text('.log h2')(), 'Log 101 lines');
  });

  it('can be used with the keyboard alone', async () => {
    await open(recordSpin());
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const focused = () => page.evaluate(() => document.activeElement.getAttribute('aria-label'));
    const tabTo = async (label) => {
      for (let stops = 0; (await focused()) !== label; stops++) {
        assert.ok(stops < 60, `Tab does not reach ${label}`);
        await press('Tab');
      }
    };
    await press('+', 'ArrowRight');
    await becomes(range, [22.5, 52.5]);
    await tabTo('Time cursor');
    await press('Home');
    await becomes(() => page.getByRole('slider').getAttribute('aria-valuetext'), /^at 22\.550 s: all CPU 102%/);
    await press('0');
    await becomes(range, [0, 60]);

    await tabTo('Processes');
    await press('End', 'ArrowRight', 'End', 'ArrowRight', 'End', 'Enter');
    await becomes(text('.details h3'), 'helper, pid 62');
    assert.deepEqual((await names('Processes')()).slice(-2), ['helper', 'thread helper']);

    await tabTo('Tasks');
    await press('ArrowDown', 'Enter');
    await becomes(range, [39.5, 45.5]);
    await settled();
    assert.equal(await focused(), 'Tasks');
    await press('Escape');
    await page.locator('.details').waitFor({ state: 'detached' });
  });

  for (const [colorScheme, width, paper] of [
    ['light', 1280, 'rgb(255, 255, 255)'],
    ['dark', 400, 'rgb(17, 21, 26)'],
  ]) {
    it(`passes the accessibility checker and fits, ${colorScheme} and ${width} px wide`, async () => {
      const title = `${'a-long-title/'.repeat(200)}end`;
      const [log, viewport] = [save('log', logLine(21_000, 'polling')), { width, height: 800 }];
      await open(recordSpin(), { title, log }, { colorScheme, viewport });
      await page.locator('.finding').first().click();
      await becomes(range, [19, 31]);
      await settled();
      await assertAccessible();
      assert.equal(await text('h1')(), title);
      const look = () => [
        document.documentElement.scrollWidth <= innerWidth,
        getComputedStyle(document.body).backgroundColor,
      ];
      assert.deepEqual(await page.evaluate(look), [true, paper]);

      await button('STATUS', grid('Processes')).focus();
      for (const [step, heading] of 'RSS CPU WALL START PID START WALL CPU RSS STATUS'.split(' ').entries()) {
        await page.keyboard.press(step < 5 ? 'Shift+Tab' : 'Tab');
        const onTop = await page.evaluate(() => {
          const { right, top, height } = document.activeElement.getBoundingClientRect();
          return document.elementFromPoint(right - 2, top + height / 2)?.textContent;
        });
        assert.equal(onTop, heading);
      }
    });
  }

  it('shows what is between backticks as code', async () => {
    const story = new Story({ command: ['sh'] }).spawn(1, 'sh');
    story.during(2000, () => story.brief(1, { userMs: 80 }));
    await open(story.save(scratchFile('capture')));
    assert.equal(await text('footer code')(), 'procscope run --trace');
    assert.doesNotMatch(await page.locator('main').innerText(), /`/);
  });

  it('opens for a capture with one sample and no process', async () => {
    await open(new Story().tick(0).save(scratchFile('capture')));
    await button('Zoom in').click();
    assert.doesNotMatch(await page.locator('main').innerText(), /NaN|undefined|Infinity/);
  });

  it('puts compared runs side by side, on one range', async () => {
    await show((await t.cli(['compare', recordSpin(), recordSpin(0), '--format', 'html'])).stdout);
    const boxes = await page
      .locator('.plot')
      .evaluateAll((all) => all.map((plot) => plot.getBoundingClientRect().toJSON()));
    assert.equal(boxes.length, 8);
    boxes.slice(0, 4).forEach((left, i) => assert.ok(left.top === boxes[4 + i].top && left.right <= boxes[4 + i].left));
    assert.equal((await names('Roles')())[0], HOSTILE);
    await goTo('from=21000&to=29000');
    await becomes(legend(4), /all CPU 22%/);
    assert.match(await legend(0)(), /all CPU 102%/);
    await assertAccessible();
  });

  it('has no values for a compared run after its end', async () => {
    const brief = new Story().spawn(1, 'tool');
    brief.during(1000, () => brief.use(1, { userMs: 50 }));
    const files = [recordSpin(), brief.save(scratchFile('capture'))];
    await show((await t.cli(['compare', ...files, '--format', 'html'])).stdout, { fragment: '#from=5000&to=6000' });
    assert.match(await legend(4)(), /all CPU - /);
    assert.equal(await page.locator('.steps').count(), 0);
  });

  it('comes from run --html, which leaves no recording behind', async () => {
    const [file, TMPDIR] = [scratchFile('page.html'), t.scratchFolder()];
    await t.cli(['run', '--html', file, t.SUBJECT, 'as-job', 'burn', '50'], { env: { ...process.env, TMPDIR } });
    await show(fs.readFileSync(file));
    assert.deepEqual([await names('Processes')(), fs.readdirSync(TMPDIR)], [['subject as-job ×1'], []]);
  });
});
