// The package's install script: builds from source, unless it came with binaries that suit this machine.
const { spawnSync } = require('node:child_process');
const { existsSync } = require('node:fs');
const path = require('node:path');

const binary = path.join(__dirname, '..', 'prebuilds', `${process.platform}-${process.arch}`, 'procscope.node');
// musl can load a binary that was built for glibc, and fail later.
const suits = () => process.platform !== 'linux' || process.report.getReport().header.glibcVersionRuntime;
const loads = () => spawnSync(process.execPath, ['-e', 'require(process.argv[1])', binary]).status === 0;
// From a git URL, npm installs in a clone, packs that without build/, and then installs the pack.
const isClone = process.env._PACOTE_NO_PREPARE_ && process.env.INIT_CWD === process.cwd();

if (!isClone && !(existsSync(binary) && suits() && loads())) {
  process.exitCode = spawnSync('node-gyp rebuild --jobs max', { shell: true, stdio: 'inherit' }).status ?? 1;
}
