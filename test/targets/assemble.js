// A copy of the package and its tests, which can load only the binaries that ship for one target.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { buildTarget } = require('../../scripts/binaries/prebuild');
const { ROOT } = require('../support/programs');

/** `subject` is test/programs/subject.cc, built for that target's processor. */
async function assemblePackage(target, subject) {
  const root = path.join(ROOT, '.cache', `package-${target}`);
  const copy = (from, to) => fs.cpSync(from, path.join(root, to), { recursive: true, preserveTimestamps: true });
  fs.rmSync(root, { recursive: true, force: true });
  const needed = JSON.parse(execFileSync('npm', ['query', ':root .prod, #mocha, #mocha *'], { cwd: ROOT }));
  const parts = ['package.json', 'package-lock.json', '.mocharc.js', 'dist', 'scripts', 'test'];
  for (const part of [...parts, ...needed.map(({ location }) => location)]) copy(path.join(ROOT, part), part);
  copy(await buildTarget(target), 'build/Release');
  fs.cpSync(subject, path.join(root, '.cache', 'linux', 'subject'));
  return root;
}

/** Mocha's arguments. */
const SUITES = ['node_modules/mocha/bin/mocha.js', 'test/contract/*.test.js', 'test/targets/*.test.js'];

module.exports = { SUITES, assemblePackage };
