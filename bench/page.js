// The page for a made-up capture of an hour at 100 Hz, in which 5,000 processes of 8 threads come and go.
const fs = require('node:fs');
const path = require('node:path');
const { cli, scratchFolder } = require('../test/support');
const { openPage } = require('../test/support/browser');
const { Story } = require('../test/support/story');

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

module.exports = async () => {
  const folder = scratchFolder();
  const [recording, file] = [path.join(folder, 'hour.ndjson'), path.join(folder, 'hour.html')];
  recordHour(recording);
  const beforeMs = performance.now();
  fs.writeFileSync(file, (await cli(['report', recording, '--format', 'html'])).stdout);
  const writeSeconds = (performance.now() - beforeMs) / 1000;

  const { page, problems, startMs } = await openPage(null, file);
  await page.keyboard.press('+');
  await page.locator('.range', { hasText: '900.00 s' }).waitFor();
  await page.evaluate(() => new Promise(globalThis.requestAnimationFrame));
  const [megabytes, usableSeconds] = [fs.statSync(file).size / 1e6, (performance.now() - startMs) / 1000];
  console.log(`written in ${writeSeconds.toFixed(1)} s`);
  return [
    [`under 10 MB: ${megabytes.toFixed(1)} MB`, megabytes < 10],
    [`open and zoomed within 2 s: ${usableSeconds.toFixed(2)} s`, usableSeconds < 2 && problems.length === 0],
  ];
};
