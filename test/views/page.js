const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const t = require('../support');
const { openPage } = require('../support/browser');
const { Story } = require('../support/story');

const HOSTILE = '</script><img src=x onerror=alert(1)>';

/** A minute, with a spin from 20 s to 30 s. */
function recordSpin(file, kernelMs = 80) {
  const story = new Story({ command: ['tool', HOSTILE] }).spawn(1, 'tool').spawn(2, HOSTILE, { parentId: 1 });
  for (let id = 3; id < 63; id++) story.spawn(id, 'helper', { parentId: 1 }).use(id, { rssBytes: 1e6 });
  story.during(60_000, (sample) => {
    story.use(1, { userMs: 2, rssBytes: 9e8 });
    if (sample >= 200 && sample < 300) story.use(2, { userMs: 20, kernelMs, readBytes: 0, pageFaults: 0 });
  });
  return story.save(file);
}

async function openReport(test, toArgs, options) {
  const inFolder = path.join.bind(null, t.scratchFolder());
  const { stdout, stderr } = await t.cli([...toArgs(inFolder), '--format', 'html']);
  assert.equal(stderr, '');
  fs.writeFileSync(inFolder('page.html'), stdout);
  return openPage(test, inFolder('page.html'), options);
}

const range = (page) => page.locator('.range').textContent();
const looks = (page, selector) =>
  page.locator(selector).evaluateAll((canvases) => canvases.map((canvas) => canvas.toDataURL()));

describe('the page', function () {
  this.timeout(90_000);

  it('names brief children as text, and marks estimates', async function () {
    const story = new Story().spawn(1, HOSTILE).spawn(2, 'cc', { parentId: 1 });
    story.during(2000, () => story.brief(1, { userMs: 30 }).use(2, { userMs: 20 }));
    story.exit(2, { estimatedMs: 300 }).tick();
    const { page, problems } = await openReport(this, (inFolder) => ['report', story.save(inFolder('capture'))]);
    const shown = await page.locator('body').innerText();
    const times = (part) => shown.split(part).length - 1;
    const parts = [`brief children of ${HOSTILE}`, '~400 ms', 'cc (estimate)', 'CPU with ~ is an estimate'];
    assert.deepEqual([parts.map(times), problems], [[2, 2, 1, 1], []]);
  });

  it('zooms every chart and the log, by a finding, the keys or a drag, offline and without an error', async function () {
    const { page, problems } = await openReport(this, (inFolder) => {
      fs.writeFileSync(inFolder('log'), `2026/01/05 10:00:02 early\n2026-01-05T09:00:21Z ${HOSTILE}\n`);
      return ['report', recordSpin(inFolder('capture')), '--log', inFolder('log')];
    });
    assert.equal(await range(page), '0.00 s to 60.00 s');
    assert.match(await page.locator('.log').textContent(), /2\.000 s {2}early\n {2}21\.000 s {2}<\/script>/);
    const before = await looks(page, '.plot canvas');

    await page.locator('.finding').click();
    assert.equal(await range(page), '19.00 s to 31.00 s');
    assert.doesNotMatch(await page.locator('.log').textContent(), /early/);
    (await looks(page, '.plot canvas')).forEach((look, chart) => assert.notEqual(look, before[chart]));
    await page.keyboard.press('+');
    await page.keyboard.press('ArrowRight');
    assert.equal(await range(page), '23.50 s to 29.50 s');
    await page.keyboard.press('0');

    const { x, y, width } = await page.locator('.u-over').first().boundingBox();
    await page.mouse.move(x + width / 4, y + 30);
    await page.mouse.down();
    await page.mouse.move(x + width / 2, y + 30, { steps: 4 });
    await page.mouse.up();
    assert.match(await range(page), /^1[45]\.\d\d s to (29|30)\.\d\d s$/);
    assert.deepEqual(problems, []);
  });

  it('unfolds and sorts by keyboard, in the dark, and keeps a name like a tag as text', async function () {
    const { page, problems } = await openReport(this, (inFolder) => ['report', recordSpin(inFolder('capture'))], {
      colorScheme: 'dark',
    });
    const rows = () => page.locator('.tree .name:visible').allTextContents();
    const press = (name) => page.getByRole('button', { name }).first().press('Enter');
    assert.deepEqual(await rows(), ['tool', HOSTILE, 'helper']);
    await press(/helper ×60/);
    assert.equal((await rows()).length, 53);
    await press(/Show more/);
    await press(/62 helper/);
    assert.deepEqual((await rows()).slice(-2), ['62 helper', 'thread 62 helper']);
    await press(/helper ×60/);
    assert.equal((await rows()).length, 3);

    const roles = () => page.locator('.scrolls').first().locator('td:first-child').allTextContents();
    assert.deepEqual(await roles(), [HOSTILE, 'tool', 'helper']);
    await press('RSS');
    assert.deepEqual(await roles(), ['tool', 'helper', HOSTILE]);
    await press('RSS');
    assert.deepEqual(await roles(), [HOSTILE, 'helper', 'tool']);

    assert.equal(await page.locator('img').count(), 0);
    assert.equal(
      await page.locator('body').evaluate((body) => globalThis.getComputedStyle(body).backgroundColor),
      'rgb(17, 21, 26)',
    );
    assert.deepEqual(problems, []);
  });

  it('puts compared runs side by side', async function () {
    const { page, problems } = await openReport(this, (inFolder) => [
      'compare',
      recordSpin(inFolder('a')),
      recordSpin(inFolder('b'), 0),
    ]);
    const [left, right] = await page
      .locator('.runs section')
      .evaluateAll((runs) => runs.map((run) => run.getBoundingClientRect().toJSON()));
    assert.ok(left.top === right.top && left.right <= right.left);
    assert.equal(await page.locator('.plot canvas').count(), 8);
    assert.deepEqual([await page.locator('.scrolls td').first().textContent(), problems], [HOSTILE, []]);
  });

  it('comes from run --html, which leaves no recording behind', async function () {
    const [folder, TMPDIR] = [t.scratchFolder(), t.scratchFolder()];
    const file = path.join(folder, 'page.html');
    await t.cli(['run', '--html', file, t.SUBJECT, 'as-job', 'burn', '50'], { env: { ...process.env, TMPDIR } });
    const { page, problems } = await openPage(this, file);
    assert.deepEqual(
      [await page.locator('.tree .name').allTextContents(), problems, fs.readdirSync(TMPDIR)],
      [['subject as-job'], [], []],
    );
  });
});
