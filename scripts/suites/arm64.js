// Runs the contract suite and test/targets on the arm64 binaries that ship, on Debian's arm64 kernels in QEMU.
// Arguments go to mocha. Needs Debian's qemu-system-arm, g++-aarch64-linux-gnu and cpio, and micromamba.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, compile } = require('../../test/support/programs');
const { SUITES, assemblePackage } = require('../../test/targets/assemble');
const { CANNOT_HOLD, QUICK } = require('../../test/targets/emulated');
const { NOT_IN_BUN, addGuestMuslHost } = require('../../test/targets/musl-host');

const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;
const anyOf = (titles) => titles.map((title) => title.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')).join('|');

function runInGuest(cwd, pages, host, choice) {
  const args = process.argv.length > 2 ? process.argv.slice(2) : choice;
  const command = `${host} ${[...SUITES, '--no-color', '--timeout', '300000', ...args].map(quote).join(' ')}`;
  const script = path.join(ROOT, 'workloads', 'stock-kernel.sh');
  const { status, stdout } = spawnSync('bash', [script, `arm64-${pages}`, command, cwd], {
    cwd,
    env: { ...process.env, LIMIT: process.env.PROCSCOPE_LONG ? '3600' : '600' },
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  process.stdout.write(stdout);
  const count = (word) => Number(new RegExp(`^ +(\\d+) ${word}`, 'm').exec(stdout)?.[1] ?? 0);
  if (process.env.PROCSCOPE_COUNTS)
    fs.appendFileSync(process.env.PROCSCOPE_COUNTS, `${count('passing')} ${count('failing')}\n`);
  if (status !== 0 || count('passing') === 0 || count('pending') > 0) process.exitCode = 1;
}

async function main() {
  const subject = compile('subject-arm64', ['test/programs/subject.cc'], ['-O1', '-static'], 'aarch64-linux-gnu-g++');
  const glibc = await assemblePackage('linux-arm64', subject);
  if (!process.env.PROCSCOPE_LONG) return runInGuest(glibc, '16k', 'node', ['--grep', anyOf(QUICK)]);
  runInGuest(glibc, '16k', 'node', ['--invert', '--grep', anyOf(CANNOT_HOLD)]);
  const musl = await assemblePackage('linux-arm64-musl', subject);
  runInGuest(musl, '4k', addGuestMuslHost(musl), ['--invert', '--grep', anyOf([...CANNOT_HOLD, NOT_IN_BUN])]);
}

main();
