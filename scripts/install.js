// The package's install script: builds from source, unless it came with binaries that suit this machine.
const { spawnSync } = require('node:child_process');
const { existsSync } = require('node:fs');
const path = require('node:path');

const PREBUILDS = path.join(__dirname, '..', 'prebuilds');

function prebuildLoads() {
  // Only a tarball has prebuilds/, and it has dist/ too.
  if (!existsSync(PREBUILDS)) return false;
  const binary = path.join(PREBUILDS, require('../dist/sampling/prebuild-name').prebuildName(), 'procscope.node');
  return spawnSync(process.execPath, ['-e', `require(${JSON.stringify(binary)})`]).status === 0;
}

// From a git URL, npm installs in a clone, packs that without build/, and then installs the pack.
const isClone = process.env._PACOTE_NO_PREPARE_ && process.env.INIT_CWD === process.cwd();

if (!isClone && !prebuildLoads()) {
  process.exitCode = spawnSync('node-gyp rebuild --jobs max', { shell: true, stdio: 'inherit' }).status ?? 1;
}
