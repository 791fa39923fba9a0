const { spawnSync } = require('node:child_process');
const { pathToFileURL } = require('node:url');
const { chromium } = require('playwright-core');
const t = require('.');

const QUIET = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--no-first-run',
];

/** Opens a file in Chromium. `problems` collects console errors and any request beyond the file itself. */
async function openPage(test, file, options = {}) {
  const executablePath =
    process.env.CHROMIUM ?? spawnSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).stdout.trim();
  t.requires(test, executablePath, 'chromium on the PATH, or in CHROMIUM');
  const browser = await chromium.launch({ executablePath, args: QUIET });
  t.afterTest(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  const url = pathToFileURL(file).href;
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => problems.push(message.text()));
  page.on('request', (request) => request.url() !== url && !request.url().startsWith('blob:') && problems.push(request.url()));
  const startMs = performance.now();
  await page.goto(url);
  return { page, problems, startMs };
}

module.exports = { openPage };
