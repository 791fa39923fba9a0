// Runs the contract suite and test/targets on the musl binaries that ship, in Bun. Arguments go to mocha.
// Needs Debian's musl, and micromamba.
const { spawnSync } = require('node:child_process');
const { SUBJECT } = require('../../test/support/programs');
const { SUITES, assemblePackage } = require('../../test/targets/assemble');
const { NOT_IN_BUN, muslHost } = require('../../test/targets/musl-host');

assemblePackage('linux-x64-musl', SUBJECT).then((cwd) => {
  const { bun, env } = muslHost();
  const args = process.argv.length > 2 ? process.argv.slice(2) : ['--invert', '--fgrep', NOT_IN_BUN];
  process.exitCode = spawnSync(bun, [...SUITES, ...args], { cwd, env, stdio: 'inherit' }).status ?? 1;
});
