// A Node-API host on musl: Bun's own build for Alpine, with Debian's musl and C++ library.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT } = require('../../scripts/binaries/gyp');
const { npmTool } = require('../../scripts/tools');

const BUN_VERSION = '1.5.0';
/** This test holds a dead child's standard input open, in a way that only Node allows. */
const NOT_IN_BUN = 'leaves the command running when its host is killed';

const bunFor = (processor) => path.join(npmTool(`@oven/bun-linux-${processor}-musl`, BUN_VERSION), 'bin', 'bun');
const buildMissing = (compiler, output) =>
  execFileSync(compiler, ['-shared', '-fPIC', '-nostdlib', path.join(__dirname, 'musl-host.c'), '-o', output]);

/** Gives the program for this machine, and the environment that it needs. */
function muslHost() {
  const libraries = path.join(ROOT, '.cache', 'musl-host');
  fs.rmSync(libraries, { recursive: true, force: true });
  fs.mkdirSync(libraries, { recursive: true });
  for (const name of ['libstdc++.so.6', 'libgcc_s.so.1']) {
    fs.symlinkSync(`/usr/lib/x86_64-linux-gnu/${name}`, path.join(libraries, name));
  }
  buildMissing('gcc', path.join(libraries, 'ld-linux-x86-64.so.2'));
  return { bun: bunFor('x64'), env: { ...process.env, LD_LIBRARY_PATH: libraries, DO_NOT_TRACK: '1' } };
}

/** Puts it into a folder for the arm64 guest, and gives the start of a shell command. */
function addGuestMuslHost(folder) {
  fs.copyFileSync(bunFor('aarch64'), path.join(folder, 'bun'));
  buildMissing('aarch64-linux-gnu-gcc', path.join(folder, 'missing.so'));
  return 'LD_LIBRARY_PATH=/usr/lib/aarch64-linux-gnu LD_PRELOAD="$PWD/missing.so" ./bun';
}

module.exports = { BUN_VERSION, NOT_IN_BUN, addGuestMuslHost, muslHost };
