// Builds the addon, the launcher and a program without Node, with sanitizers.
const path = require('node:path');
const { compileObjects, gypTargets, ROOT, run } = require('../../scripts/binaries/gyp');
const { unify } = require('../../scripts/binaries/unity');

const [ADDON, LAUNCHER] = gypTargets('linux');
const isGlue = (source) => source.includes('/node/');
// Both programs have these units, which are then compiled once.
const CORE = unify(ADDON.sources.filter((source) => !isGlue(source)));

async function build(sanitizers, target, output, ...rest) {
  const flags = [
    `-fsanitize=${sanitizers}`,
    '-fno-sanitize-recover=all',
    '-D_GLIBCXX_ASSERTIONS',
    '-D_FILE_OFFSET_BITS=64',
    '-g1',
    '-fPIC',
  ];
  const folder = sanitizers.split(',')[0];
  const objects = await compileObjects(folder, 'g++', target, flags);
  await run('g++', [...flags, ...objects, ...rest, '-pthread', '-o', path.join(ROOT, '.cache', folder, output)]);
  return path.join(ROOT, '.cache', folder, output);
}

const buildLiveCaptures = (sanitizers) =>
  build(sanitizers, { ...ADDON, sources: ['test/programs/live_captures.cc', ...CORE] }, 'live-captures');

/** Gives the addon. The launcher is beside it. */
async function buildBinaries(sanitizers) {
  await build(sanitizers, { ...LAUNCHER, sources: unify(LAUNCHER.sources) }, 'procscope-launcher');
  return build(
    sanitizers,
    { ...ADDON, sources: [...ADDON.sources.filter(isGlue), ...CORE, 'test/sanitizers/vptr.cc'] },
    'procscope.node',
    '-shared',
    '-Wl,--wrap=__ubsan_handle_dynamic_type_cache_miss_abort',
  );
}

module.exports = { buildBinaries, buildLiveCaptures };
