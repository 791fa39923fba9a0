// usage: npm run suite -- NAME [MOCHA ARGUMENTS...]
// The suites beyond `npm test`. Without a name, it says when to run each.
const { spawnSync } = require('node:child_process');
const path = require('node:path');

const mocha = (...args) => [process.execPath, require.resolve('mocha/bin/mocha.js'), ...args];
const node = (script) => [process.execPath, `scripts/suites/${script}`];

/** By what has changed: each suite's command, what it checks, and what it needs beyond what `npm test` does. */
const SUITES = {
  'native/': {
    native: [mocha('test/native/native.test.js'), 'parsers, accounts, and Windows on a made-up system'],
    simulator: [mocha('test/simulator/*.test.js'), 'the Linux source and killTree on a simulated kernel'],
    plain: [mocha('--require', 'test/support/plain.js', 'test/contract/*.test.js'), 'every optional source off'],
    stress: [mocha('test/stress/*.js'), 'races, pressure, kills, and input past each limit', 'root'],
    sanitizers: [mocha('test/sanitizers/sanitizers.js'), 'memory errors, data races and undefined behaviour', 'root'],
    fuzz: [mocha('test/fuzz/fuzzers.js'), 'the native parsers under libFuzzer', 'Clang'],
    builds: [mocha('test/builds/*.js'), 'clang-tidy, and the settings for other compilers', 'Clang, MinGW'],
  },
  'lib/': {
    properties: [mocha('test/properties/*.js'), 'random recordings, logs and histories'],
    workloads: [mocha('test/workloads/*.js'), 'findings on faulty and healthy real programs', 'root, micromamba'],
    views: [mocha('test/views/*.js'), 'the page, top, and logs', 'Chromium, tmux'],
    ecosystem: [mocha('test/ecosystem/*.js'), 'the docs, the released API, drop-ins and metrics', 'root, Prometheus'],
  },
  'what one platform does': {
    kernels: [mocha('test/kernels/cases.js'), "Debian's own kernels, also without root", 'QEMU, BusyBox, cpio'],
    gvisor: [['bash', 'scripts/suites/gvisor.sh'], 'an emulated /proc, like that of WSL 1', 'root, runsc'],
    windows: [node('windows.js'), 'node.exe under Wine', 'Wine, MinGW, micromamba'],
    macos: [node('macos.js'), 'the macOS source on a stand-in for libproc'],
    musl: [node('musl.js'), 'the shipped binaries for musl, in Bun', 'root, musl, micromamba'],
    arm64: [node('arm64.js'), 'the shipped binaries for arm64', 'QEMU, g++ for arm64, micromamba'],
  },
  'packaging or tests': {
    package: [mocha('test/package/*.js'), 'the tarball in other runtimes and bundlers', 'micromamba, Wine, musl'],
    hog: [['bash', 'scripts/suites/hog.sh'], 'npm test ten times, beside a program that takes a core'],
  },
};

function list() {
  console.log('usage: npm run suite -- NAME [MOCHA ARGUMENTS...]');
  for (const [changed, suites] of Object.entries(SUITES)) {
    console.log(`\nAfter a change to ${changed}`);
    for (const [name, [, checks, needs]] of Object.entries(suites))
      console.log(`  ${name.padEnd(11)} ${checks}${needs ? ` (needs ${needs})` : ''}`);
  }
}

const [name, ...more] = process.argv.slice(2);
const [file, ...args] = Object.assign({}, ...Object.values(SUITES))[name]?.[0] ?? [];
if (file) {
  const options = { cwd: path.join(__dirname, '..'), stdio: 'inherit' };
  process.exitCode = spawnSync(file, [...args, ...more], options).status ?? 1;
} else {
  list();
  if (name !== undefined) process.exitCode = 2;
}
