// Builds the binaries that go into the tarball: `npm pack` runs it. Needs MinGW and micromamba.
// With --clean, removes them again, so that a checkout always builds its own.
const fs = require('node:fs');
const path = require('node:path');
const { buildWindows } = require('./build-windows');
const { gypTargets, inParallel, run } = require('./gyp');
const { condaTool } = require('./tools');
const { unify } = require('./unity');

const PREBUILDS = path.join(__dirname, '..', 'prebuilds');

/** Zig's compiler links against the symbols of an older glibc, and puts the C++ library inside. */
async function buildLinux(folder) {
  fs.mkdirSync(folder, { recursive: true });
  const zig = path.join(condaTool('zig', '0.14'), 'bin', 'zig');
  const common = [
    'c++',
    '-target',
    'x86_64-linux-gnu.2.28',
    '-std=c++17',
    '-O2',
    '-s',
    '-fvisibility=hidden',
    '-D_FILE_OFFSET_BITS=64',
  ];
  const [addon, launcher] = gypTargets('linux');
  const link =
    ({ sources, flags }, output, ...rest) =>
    () =>
      run(zig, [...common, ...flags, ...unify(sources), ...rest, '-o', path.join(folder, output)]);
  await inParallel([link(addon, 'procscope.node', '-shared', '-fPIC'), link(launcher, 'procscope-launcher')]);
}

fs.rmSync(PREBUILDS, { recursive: true, force: true });
if (!process.argv.includes('--clean')) {
  buildLinux(path.join(PREBUILDS, 'linux-x64')).then(() => buildWindows(path.join(PREBUILDS, 'win32-x64')));
}
