// Compiles the C++ that tests and benchmarks use, when it is out of date.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { unify } = require('../../scripts/binaries/unity');

const ROOT = path.join(__dirname, '..', '..');
const OUT = path.join(ROOT, '.cache', process.platform);

/** The C++ that needs neither Node, nor Windows, nor a real /proc. */
const PORTABLE_SOURCES = [
  'core/accounts',
  'core/capture',
  'core/shares',
  'core/tracker',
  'linux/kernel/proc/parse',
  'linux/kernel/events/perf_records',
  'linux/kernel/timing',
  'windows/features',
  'windows/killer',
  'windows/listings',
  'windows/process',
  'windows/snapshot',
  'windows/source',
  'windows/threads',
].map((name) => `native/${name}.cc`);

function newestChange(folder) {
  const files = fs.readdirSync(path.join(ROOT, folder), { recursive: true });
  return Math.max(...files.map((file) => fs.statSync(path.join(ROOT, folder, file)).mtimeMs));
}

function compile(name, sources, flags = [], compiler = process.env.CXX ?? 'g++') {
  const output = path.join(OUT, name);
  const folders = new Set(sources.map((source) => (source.startsWith('native/') ? 'native' : path.dirname(source))));
  if (fs.statSync(output, { throwIfNoEntry: false })?.mtimeMs > Math.max(...[...folders].map(newestChange))) {
    return output;
  }
  fs.mkdirSync(OUT, { recursive: true });
  const warnings = ['-Wall', '-Wextra', ...(process.env.CI ? ['-Werror'] : [])];
  const args = ['-std=c++17', '-pthread', '-Inative', ...warnings, ...unify(sources), ...flags, '-o', output];
  execFileSync(compiler, args, { cwd: ROOT, stdio: ['ignore', 'inherit', 'inherit'] });
  return output;
}

/** The environment in which test/programs/faults.cc makes the system misbehave. */
function withFault(FAULT, place = (file) => file) {
  const library = place(compile('faults.so', ['test/programs/faults.cc'], ['-shared', '-fPIC', '-ldl']));
  // A sanitizer's library must stay first.
  return { FAULT, LD_PRELOAD: [process.env.LD_PRELOAD, library].filter(Boolean).join(' ') };
}

module.exports = {
  PORTABLE_SOURCES,
  ROOT,
  compile,
  withFault,
  // Static, so that a thousand of them start quickly. macOS has no such programs.
  SUBJECT: compile(
    process.platform === 'win32' ? 'subject.exe' : 'subject',
    ['test/programs/subject.cc'],
    ['-O1', ...(process.platform === 'darwin' ? [] : ['-static'])],
  ),
};
