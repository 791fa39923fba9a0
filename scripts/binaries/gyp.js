// Builds the sources of binding.gyp with other compilers and flags than node-gyp's.
const { execFile, execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { promisify } = require('node:util');

const ROOT = path.join(__dirname, '..', '..');
const run = (file, args) => promisify(execFile)(file, args, { cwd: ROOT });

/** The targets of binding.gyp, as gyp itself evaluates them for another system. */
function gypTargets(system) {
  const program = `
import json, sys
sys.path.insert(0, sys.argv[1])
import gyp.input
data = eval(open('binding.gyp').read())
variables = {'OS': sys.argv[2], 'target_arch': 'x64', 'werror': 0}
gyp.input.ProcessVariablesAndConditionsInDict(data, gyp.input.PHASE_EARLY, variables, 'binding.gyp')
print(json.dumps(data))`;
  const library = path.join(path.dirname(require.resolve('node-gyp/package.json')), 'gyp', 'pylib');
  const data = JSON.parse(execFileSync('python3', ['-B', '-c', program, library, system], { cwd: ROOT }));
  const defaults = data.target_defaults;
  return data.targets.map((target) => ({
    name: target.target_name,
    sources: target.sources,
    flags: [
      ...[...(defaults.defines ?? []), ...(target.defines ?? [])].map((define) => `-D${define}`),
      ...defaults.include_dirs.map((folder) => `-I${folder}`),
      ...[require('node-api-headers').include_dir, ...(target.include_dirs ?? [])].flatMap((folder) => [
        '-isystem',
        folder,
      ]),
    ],
  }));
}

async function inParallel(jobs) {
  const queue = [...jobs];
  const work = async () => {
    while (queue.length > 0) await queue.shift()();
  };
  await Promise.all(Array.from({ length: os.availableParallelism() }, work));
}

/** Compiles the sources that have changed into .cache/`folder`. Gives the objects of all. */
async function compileObjects(folder, compiler, { sources, flags }, moreFlags) {
  fs.mkdirSync(path.join(ROOT, '.cache', folder), { recursive: true });
  const objectOf = (source) => path.join(ROOT, '.cache', folder, `${source.replaceAll('/', '-')}.o`);
  const changedMs = (file) => fs.statSync(path.resolve(ROOT, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const headers = cppFiles('native', 'test').filter((file) => file.endsWith('.h'));
  const inputsMs = Math.max(...['binding.gyp', ...headers].map(changedMs));
  const args = ['-std=c++17', '-Wall', '-Wextra', ...(process.env.CI ? ['-Werror'] : []), ...flags, ...moreFlags];
  await inParallel(
    sources
      .filter((source) => changedMs(objectOf(source)) < Math.max(inputsMs, changedMs(source)))
      .map((source) => () => run(compiler, [...args, '-c', source, '-o', objectOf(source)])),
  );
  return sources.map(objectOf);
}

/** The C++ files below some folders. */
const cppFiles = (...folders) =>
  folders.flatMap((folder) =>
    fs
      .readdirSync(path.join(ROOT, folder), { recursive: true })
      .filter((file) => /\.(cc|h)$/.test(file))
      .map((file) => path.join(folder, file)),
  );

module.exports = { ROOT, compileObjects, cppFiles, gypTargets, inParallel, run };
