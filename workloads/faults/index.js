// The same faults in five languages, for Linux.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { condaTool } = require('../../scripts/tools');
const { ROOT, compile } = require('../../test/support/programs');

const NAMES = [
  'runtime_spin',
  'broken_pipe',
  'accept_loop',
  'stat_polling',
  'user_loop',
  'crashes',
  'restarts',
  'zombies',
  'leak_memory',
  'leak_threads',
  'leak_files',
  'deadlock',
  'shared_memory',
  'memory_spike',
  'memory_hog',
  'nested_storm',
  'healthy_sender',
  'healthy_pool',
];
const without = (...missing) => NAMES.filter((name) => !missing.includes(name));

const FAULTS = {
  cpp: NAMES,
  node: without('shared_memory'),
  python: NAMES,
  go: NAMES,
  bash: without('accept_loop', 'leak_threads'),
};

const source = (extension) => path.join(__dirname, `faults.${extension}`);

function compileGo() {
  const output = path.join(ROOT, '.cache', process.platform, 'faults-go');
  if (fs.statSync(output, { throwIfNoEntry: false })?.mtimeMs > fs.statSync(source('go')).mtimeMs) return output;
  const go = path.join(condaTool('go-nocgo', '1.26.3'), 'bin', 'go');
  const settings = { CGO_ENABLED: '0', GOCACHE: path.join(ROOT, '.cache', 'go'), GOPROXY: 'off', GOTOOLCHAIN: 'local' };
  execFileSync(go, ['build', '-o', output, source('go')], {
    env: { ...process.env, ...settings },
    stdio: ['ignore', 2, 2],
  });
  return output;
}

const PROGRAMS = {
  cpp: () => [compile('faults-cpp', ['workloads/faults/faults.cc'], ['-O1'])],
  node: () => [process.execPath, source('js')],
  // The one on the PATH may be a version manager's script, with children of its own.
  python: () => ['/usr/bin/python3', source('py')],
  go: () => [compileGo()],
  bash: () => ['bash', source('sh')],
};

function commandFor(language, name, seconds = 12) {
  if (!FAULTS[language]?.includes(name)) throw new Error(`there is no ${name} in ${language}`);
  return [...PROGRAMS[language](), name, String(seconds)];
}

module.exports = { FAULTS, commandFor };
