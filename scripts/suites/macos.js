// Builds the macOS source on Linux, against the stand-in of test/macos, and runs the contract suite and the macOS tests
// on it. Arguments go to mocha.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, compileObjects, gypTargets, run } = require('../binaries/gyp');
const { copyForTests } = require('./package-copy');
const { unify } = require('../binaries/unity');

const PACKAGE = path.join(ROOT, '.cache', 'package-darwin');
const HEADERS = path.join(ROOT, '.cache', 'darwin-headers');

/** With these flags, each of Apple's own headers is empty, and darwin.h has what they declare. */
function standInFlags() {
  for (const header of ['libproc.h', 'mach/mach.h', 'mach/mach_time.h', 'sys/sysctl.h']) {
    fs.mkdirSync(path.dirname(path.join(HEADERS, header)), { recursive: true });
    fs.writeFileSync(path.join(HEADERS, header), '');
  }
  return ['-isystem', HEADERS, '-include', 'test/macos/darwin.h'];
}

async function assemblePackage() {
  const binaries = path.join(copyForTests(PACKAGE), 'build', 'Release');
  fs.mkdirSync(binaries, { recursive: true });
  const build = async ({ sources, flags }, output, more = [], ...rest) => {
    const target = { sources: unify([...sources, ...more]), flags: [...flags, ...standInFlags()] };
    const objects = await compileObjects('stand-in', 'g++', target, ['-O1', '-fPIC', '-fvisibility=hidden']);
    await run('g++', [...objects, ...rest, '-o', path.join(binaries, output)]);
  };
  const [addon, launcher] = gypTargets('mac');
  await build(launcher, 'procscope-launcher');
  await build(addon, 'procscope.node', ['test/macos/libproc.cc'], '-shared');
  fs.cpSync(require('../../test/support/programs').SUBJECT, path.join(PACKAGE, '.cache', 'darwin', 'subject'));
}

function runSuites() {
  const suites = ['test/contract/*.test.js', 'test/macos/*.test.js'];
  const env = { ...process.env, NODE_OPTIONS: `--require "${path.join(PACKAGE, 'test', 'macos', 'as-darwin.js')}"` };
  const mocha = ['node_modules/mocha/bin/mocha.js', ...suites, ...process.argv.slice(2)];
  process.exitCode = spawnSync(process.execPath, mocha, { cwd: PACKAGE, env, stdio: 'inherit' }).status ?? 1;
}

module.exports = { assemblePackage, standInFlags };
if (require.main === module) assemblePackage().then(runSuites);
