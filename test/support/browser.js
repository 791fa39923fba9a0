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

function launchBrowser(test) {
  const executablePath =
    process.env.CHROMIUM ?? spawnSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).stdout.trim();
  t.requires(test, executablePath, 'chromium on the PATH, or in CHROMIUM');
  return chromium.launch({ executablePath, args: QUIET });
}

/** `problems` collects console errors and any request beyond the file itself and its worker. */
async function openPage(browser, file, { fragment = '', ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  t.afterTest(() => page.close());
  const url = pathToFileURL(file).href;
  const isOwn = (address) => address.split('#')[0] === url || address.startsWith('blob:');
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => problems.push(message.text()));
  page.on('request', (request) => isOwn(request.url()) || problems.push(request.url()));
  const startMs = performance.now();
  await page.goto(url + fragment);
  await page.locator('.plot canvas').first().waitFor();
  return { page, problems, startMs };
}

module.exports = { launchBrowser, openPage };
