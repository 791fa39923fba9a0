// Builds what later suites would build for themselves, so that CI can do it while a core is idle.
const { buildBinaries, buildLiveCaptures } = require('../test/sanitizers/build');
const { commandFor } = require('../workloads/faults');
const macos = require('./test-macos');
const windows = require('./test-windows');

async function precompile() {
  await windows.assemblePackage();
  await macos.assemblePackage();
  for (const language of ['cpp', 'go']) commandFor(language, 'runtime_spin');
  await buildLiveCaptures('thread');
  await buildLiveCaptures('address,undefined');
  await buildBinaries('address,undefined');
}

precompile();
