// Builds the binaries that go into the tarball: `npm pack` runs it. Needs MinGW and micromamba.
// With --clean, removes them again, so that a checkout always builds its own.
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { buildWindows } = require('./windows');
const { runtimeUnits } = require('./cxx-runtime');
const { ROOT, cppFiles, gypTargets, inParallel, run } = require('./gyp');
const { condaTool } = require('../tools');
const { unify } = require('./unity');

const PREBUILDS = path.join(ROOT, 'prebuilds');

/** A thread has 128 KiB of stack on musl, hence the bound on frames. */
const linux = (triple, ...compile) => ({
  system: 'linux',
  triple,
  compile: ['-D_FILE_OFFSET_BITS=64', '-Wframe-larger-than=32768', ...compile],
  link: ['-lunwind'],
});

/** Otherwise they call the compiler's own library. Zig passes the flag on only in this form. */
const INLINE_ATOMICS = ['-Xarch_host', '-mno-outline-atomics'];

/**
 * What Zig builds, by the name of its folder in prebuilds/. `system` is gyp's. `compile` has flags for `zig c++`, and
 * `link` for `zig build-lib` and `zig build-exe`.
 */
const TARGETS = {
  'linux-x64': linux('x86_64-linux-gnu.2.28'),
  'linux-x64-musl': linux('x86_64-linux-musl'),
  'linux-arm64': linux('aarch64-linux-gnu.2.28', ...INLINE_ATOMICS),
  'linux-arm64-musl': linux('aarch64-linux-musl', ...INLINE_ATOMICS),
  'darwin-arm64': { system: 'mac', triple: 'aarch64-macos.13.0' },
  'darwin-x64': { system: 'mac', triple: 'x86_64-macos.13.0' },
};

const COMPILE = `-O2 -g0 -fPIC -ffunction-sections -fdata-sections -fvisibility=hidden
  -fvisibility-global-new-delete=force-hidden -D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES`.split(/\s+/);
/** `zig cc` would link musl statically, and compile all of it first. */
const LINK = '-O ReleaseFast -dynamic -lc -fPIC -fstrip -fno-compiler-rt --gc-sections'.split(' ');

function digestOfInputs() {
  const recipes = [__filename, ...['./cxx-runtime', './gyp', './unity'].map((name) => require.resolve(name))];
  const hash = createHash('sha256');
  for (const file of ['binding.gyp', 'package-lock.json', ...recipes, ...cppFiles('native').sort()]) {
    hash.update(fs.readFileSync(path.resolve(ROOT, file)));
  }
  return hash.digest('hex');
}

/** Zig keeps what it has compiled, so only the units that changed take time. */
async function build({ system, triple, compile = [], link = [] }, work, folder) {
  const zigRoot = condaTool('zig', '0.14');
  const zig = (command, args) => run(path.join(zigRoot, 'bin', 'zig'), [command, '-target', triple, ...args]);
  const objectOf = (source) => path.join(work, `${path.basename(source)}.o`);
  const own = ['-std=c++17', '-Wall', '-Wextra', ...(process.env.CI ? ['-Werror'] : [])];
  const binaries = gypTargets(system).map(({ name, sources, flags }) => ({
    name,
    sources: unify(sources),
    flags: [...own, ...flags],
  }));
  const runtime = runtimeUnits(zigRoot, work);
  await inParallel(
    [...binaries, runtime].flatMap(({ sources, flags }) =>
      sources.map(
        (source) => () => zig('c++', [...COMPILE, ...flags, ...compile, '-c', source, '-o', objectOf(source)]),
      ),
    ),
  );
  for (const { name, sources } of binaries) {
    const [command, file, ...kind] =
      name === 'procscope' ? ['build-lib', 'procscope.node', '-fallow-shlib-undefined'] : ['build-exe', name, '-fPIE'];
    const objects = [...sources, ...runtime.sources].map(objectOf);
    await zig(command, [
      ...LINK,
      ...kind,
      ...link,
      ...objects,
      '--name',
      name,
      `-femit-bin=${path.join(folder, file)}`,
    ]);
  }
}

/** Gives a folder in .cache/ with a target's binaries, and builds them if their sources have changed. */
async function buildTarget(name) {
  const work = path.join(ROOT, '.cache', 'targets', name);
  const [folder, stamp] = [path.join(work, 'binaries'), path.join(work, 'inputs')];
  const digest = digestOfInputs();
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, 'utf8') === digest) return folder;
  fs.rmSync(work, { recursive: true, force: true });
  fs.mkdirSync(folder, { recursive: true });
  await build(TARGETS[name], work, folder);
  fs.writeFileSync(stamp, digest);
  return folder;
}

async function fillPrebuilds() {
  for (const name of Object.keys(TARGETS)) {
    fs.cpSync(await buildTarget(name), path.join(PREBUILDS, name), { recursive: true });
  }
  await buildWindows(path.join(PREBUILDS, 'win32-x64'));
}

module.exports = { TARGETS, buildTarget };
if (require.main === module) {
  fs.rmSync(PREBUILDS, { recursive: true, force: true });
  if (!process.argv.includes('--clean')) fillPrebuilds();
}
