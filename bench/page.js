// The page for two made-up captures: how large it is for a long one, and how quickly it answers for a crowded one.
/* global document, requestAnimationFrame */
const fs = require('node:fs');
const path = require('node:path');
const { afterTest, cli, scratchFolder } = require('../test/support');
const { launchBrowser, openPage } = require('../test/support/browser');
const { Story } = require('../test/support/story');

const PROCESSES = 20_000;
const MOST_MS = 100;

/** An hour at 100 Hz, in which 5,000 processes of 8 threads come and go. */
function recordHour(file) {
  const story = new Story({ command: ['build'] }).spawn(1, 'build');
  const samplesApart = 72;
  for (let sample = 0, id = 1; sample < 360_000; sample++) {
    if (sample % samplesApart === 0) {
      const argv = [`/usr/lib/compiler-${++id % 12}`, ...Array.from({ length: 20 }, (_, i) => `-Isource/folder/${i}`)];
      story.spawn(id, `compiler ${'abcdefghijkl'[id % 12]}`, { parentId: 1, argv });
      for (let n = 1; n < 8; n++)
        story.add({
          type: 'threadInfo',
          id: n * 10_000 + id,
          processId: id,
          tid: n * 10_000 + id,
          name: `worker-${n}`,
          waitingIn: null,
        });
      if (id > 51) story.exit(id - 50);
    }
    story.use(id, { userMs: (sample * 7) % 11, kernelMs: sample % 3, rssBytes: 1e6 * (sample % 500) }).tick();
    story.events.sample.length = 0;
  }
  story.save(file);
}

/** A build of 200 s, with a line of log for each process. */
function recordCrowd(file) {
  const story = new Story({ command: ['build'] }).spawn(1, 'build');
  const lines = [];
  for (let id = 2; id <= PROCESSES; id++) {
    const role = `compiler ${'abcdefghijkl'[id % 12]}`;
    const argv = [...role.split(' '), ...Array.from({ length: 20 }, (_, i) => `-Isource/folder/${i}`), `unit${id}.c`];
    story.spawn(id, role, { parentId: 1, argv }).use(id, { userMs: (id * 7919) % 31, rssBytes: 1e6 * (id % 500) });
    if (id > 51) story.exit(id - 50);
    lines.push(`${new Date(Date.UTC(2026, 0, 5, 9) + story.timeMs).toISOString()} compiling source unit${id}.c`);
    story.tick().events.sample.length = 0;
  }
  fs.writeFileSync(`${file}.log`, lines.join('\n'));
  story.save(file);
  return ['--log', `${file}.log`];
}

async function open(browser, record) {
  const recording = path.join(scratchFolder(), 'capture');
  const [file, flags = []] = [`${recording}.html`, record(recording)];
  const beforeMs = performance.now();
  fs.writeFileSync(file, (await cli(['report', recording, '--format', 'html', ...flags])).stdout);
  const megabytes = fs.statSync(file).size / 1e6;
  console.log(`${megabytes.toFixed(1)} MB, written in ${((performance.now() - beforeMs) / 1000).toFixed(1)} s`);
  return { ...(await openPage(browser, file)), megabytes };
}

/** From a key going down until the page has changed and drawn that, and until it has the range's figures. */
async function timeKey(page, key) {
  await page.evaluate(() => {
    const drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const state = () =>
      `${document.querySelector('.totals').textContent} ${document.querySelector('.processes h2').textContent}`;
    const before = state();
    globalThis.timing = new Promise((pressed) => document.addEventListener('keydown', pressed, { once: true })).then(
      async ({ timeStamp }) => {
        do await drawn();
        while (state() === before && document.activeElement.type !== 'search');
        const answerMs = performance.now() - timeStamp;
        while (document.querySelector('[aria-busy=true]')) await drawn();
        return { answerMs, figuresMs: performance.now() - timeStamp };
      },
    );
  });
  await page.keyboard.press(key);
  return page.evaluate(() => globalThis.timing);
}

async function timeKeys(page, what, keys) {
  const times = [];
  for (const key of keys) times.push(await timeKey(page, key));
  const answers = times.map(({ answerMs }) => Math.round(answerMs)).sort((a, b) => a - b);
  const figuresMs = Math.round(Math.max(...times.map(({ figuresMs }) => figuresMs)));
  console.log(
    `${what}: median ${answers[answers.length >> 1]} ms; all figures are there after ${figuresMs} ms at most`,
  );
  return [`${what} within ${MOST_MS} ms: the slowest took ${answers.at(-1)} ms`, answers.at(-1) < MOST_MS];
}

async function hour(browser) {
  const { page, problems, startMs, megabytes } = await open(browser, recordHour);
  await page.keyboard.press('+');
  await page.locator('.totals', { hasText: '900.000 s' }).waitFor();
  await page.evaluate(() => new Promise(requestAnimationFrame));
  const usableSeconds = (performance.now() - startMs) / 1000;
  await page.locator('.figures[aria-busy=false]').waitFor();
  console.log(`after ${((performance.now() - startMs) / 1000).toFixed(1)} s: ${await page.textContent('.totals')}`);
  await page.close();
  return [
    [`under 10 MB: ${megabytes.toFixed(1)} MB`, megabytes < 10],
    [`open and zoomed within 2 s: ${usableSeconds.toFixed(2)} s`, usableSeconds < 2 && problems.length === 0],
  ];
}

async function crowd(browser) {
  const { page, problems } = await open(browser, recordCrowd);
  const zooms = ['+', 'ArrowRight', '+', '-', 'ArrowLeft', '0'];
  const typing = [...'source unit123', ...Array(14).fill('Backspace')];
  const targets = [];
  for (const grouping of ['By role', 'As a tree', 'As a list']) {
    await page.getByRole('button', { name: grouping }).click();
    await page.getByLabel('Filter').focus();
    targets.push(await timeKeys(page, `${grouping}, a keystroke`, typing));
    // This filter lets every process through, and opens every role.
    await page.getByLabel('Filter').fill('i');
    await page.getByLabel('Filter').blur();
    targets.push(await timeKeys(page, `${grouping}, a zoom with all rows open`, zooms));
    await page.getByLabel('Filter').fill('');
  }
  return [...targets, ['no error on the page', problems.length === 0]];
}

module.exports = async () => {
  const browser = await launchBrowser(null);
  afterTest(() => browser.close());
  return [...(await hour(browser)), ...(await crowd(browser))];
};
