const fs = require('node:fs');
const path = require('node:path');
const { ROOT } = require('../binaries/gyp');

/** Puts all that the tests need into `folder`, but for the binaries, which are then those of another system. */
function copyForTests(folder) {
  for (const part of ['package.json', 'package-lock.json', '.mocharc.js', 'dist', 'scripts', 'test', 'examples']) {
    fs.rmSync(path.join(folder, part), { recursive: true, force: true });
    fs.cpSync(path.join(ROOT, part), path.join(folder, part), { recursive: true, preserveTimestamps: true });
  }
  fs.rmSync(path.join(folder, 'node_modules'), { force: true });
  fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(folder, 'node_modules'));
  return folder;
}

module.exports = { copyForTests };
