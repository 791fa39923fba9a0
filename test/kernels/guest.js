// Turns a table of cases into tests, with one boot of each kernel.
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const t = require('../support');

const LIMIT_SECONDS = 400;
/** busybox has lesser programs of these names, so cases give the whole path. */
const TOOLS = ['/usr/bin/setpriv'];

/** What each case printed, and how it ended. */
async function runInGuest(series, cases) {
  const root = t.copyPackage();
  const [bin, inside, table] = ['bin', 'inside.js', 'cases.json'].map((name) => path.join(root, name));
  fs.mkdirSync(bin);
  fs.writeFileSync(path.join(bin, 'procscope'), `#!/bin/sh\nexec node ${root}/dist/cli/main.js "$@"\n`, {
    mode: 0o755,
  });
  fs.copyFileSync(t.SUBJECT, path.join(bin, 'subject'));
  fs.copyFileSync(path.join(__dirname, 'inside.js'), inside);
  fs.copyFileSync(path.join(__dirname, 'machine-events.js'), path.join(root, 'machine-events.js'));
  fs.writeFileSync(table, JSON.stringify({ env: { PATH: `${bin}:/bin`, PACKAGE: root }, cases }));

  const script = path.join(t.ROOT, 'workloads', 'stock-kernel.sh');
  const { status, stdout, stderr } = await t.finished(
    t.spawnOwned('bash', [script, series, `node ${inside} ${table}`, root, ...TOOLS], {
      cwd: root,
      env: { ...process.env, LIMIT: String(LIMIT_SECONDS) },
    }),
  );
  assert.equal(status, 0, `${stderr}${stdout.slice(-2000)}`);
  return stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

function hasEmulator() {
  const tools = ['qemu-system-x86_64', 'busybox', 'cpio', 'apt-get'];
  return process.arch === 'x64' && tools.every((tool) => !spawnSync(tool, ['--help']).error);
}

function describeKernel(series, table) {
  const titleOf = ({ plainUser, title }) => `${plainUser ? 'as a plain user' : 'as root'}, ${title}`;
  // --grep would leave the guest all of its work.
  const cases = table.filter((entry) => new RegExp(process.env.CASES ?? '').test(`${series} ${titleOf(entry)}`));
  describe(`on Debian's Linux ${series}`, function () {
    // The first test waits for the guest, and perhaps for its kernel to be downloaded.
    this.timeout((LIMIT_SECONDS + 200) * 1000);
    let outcomes;
    cases.forEach((entry, index) =>
      it(titleOf(entry), async function () {
        t.requires(this, outcomes ?? hasEmulator(), 'Debian on x64, with QEMU, busybox and cpio');
        const outcome = (await (outcomes ??= runInGuest(series, cases)))[index];
        this.test.title += ` (${(outcome.durationMs / 1000).toFixed(1)} s in the guest)`;
        assert.equal(outcome.status, entry.status ?? 0, `${outcome.stderr}${outcome.stdout}`);
        entry.check(outcome.stdout === '' ? undefined : JSON.parse(outcome.stdout), outcome);
      }),
    );
  });
}

module.exports = { describeKernel };
