// Builds what later suites would build for themselves, so that CI can do it while a core is idle.
// With --shipped, that is the binaries of the tarball instead.
const { buildBinaries, buildLiveCaptures } = require('../../test/sanitizers/build');
const { commandFor } = require('../../workloads/faults');
const { TARGETS, buildTarget } = require('../binaries/prebuild');
const macos = require('./macos');
const windows = require('./windows');

async function precompile() {
  await windows.assemblePackage();
  await macos.assemblePackage();
  for (const language of ['cpp', 'go']) commandFor(language, 'runtime_spin');
  await buildLiveCaptures('thread');
  await buildLiveCaptures('address,undefined');
  await buildBinaries('address,undefined');
}

async function precompileShipped() {
  for (const name of Object.keys(TARGETS)) await buildTarget(name);
}

(process.argv.includes('--shipped') ? precompileShipped : precompile)();
