// Runs the contract suite and the Windows tests in Windows' node.exe, under Wine. Arguments go to mocha.
// Needs Debian's wine64, wine and g++-mingw-w64-x86-64-posix, and micromamba.
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, compile } = require('../../test/support/programs');
const { MINGW, buildWindows } = require('../binaries/windows');
const { copyForTests } = require('./package-copy');
const { nodeExe, runInWine } = require('./wine');

const PACKAGE = path.join(ROOT, '.cache', 'package-win32');

async function assemblePackage() {
  copyForTests(PACKAGE);
  await buildWindows(path.join(PACKAGE, 'build', 'Release'));

  const programs = path.join(PACKAGE, '.cache', 'win32');
  fs.rmSync(programs, { recursive: true, force: true });
  for (const source of ['test/programs/subject.cc', 'examples/incidents/plugin.cc']) {
    const name = `${path.basename(source, '.cc')}.exe`;
    fs.cpSync(compile(name, [source], ['-O1', '-static', '-s'], `${MINGW}-g++-posix`), path.join(programs, name));
  }
}

function runSuites() {
  const suites = ['test/contract/*.test.js', 'test/windows/*.test.js'];
  const mocha = [nodeExe(), 'node_modules/mocha/bin/mocha.js', '--no-color', ...suites, ...process.argv.slice(2)];
  const { status, output } = runInWine(mocha, PACKAGE);
  process.stdout.write(output);
  process.exitCode = status;
}

module.exports = { assemblePackage };
if (require.main === module) assemblePackage().then(runSuites);
