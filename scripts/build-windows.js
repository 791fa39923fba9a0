// Cross-compiles the addon and the launcher for Windows x64 with MinGW, from the sources that binding.gyp gives MSVC.
const { execFile, execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { promisify } = require('node:util');

const ROOT = path.join(__dirname, '..');
const MINGW = 'x86_64-w64-mingw32';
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

async function buildWindows(folder) {
  const objects = path.join(ROOT, '.cache', 'mingw');
  for (const each of [folder, objects]) fs.mkdirSync(each, { recursive: true });
  const warnings = ['-Wall', '-Wextra', ...(process.env.CI ? ['-Werror'] : [])];
  const objectOf = (source) => path.join(objects, `${source.replaceAll('/', '-')}.o`);
  const changedMs = (file) => fs.statSync(path.resolve(ROOT, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const headers = fs.readdirSync(path.join(ROOT, 'native'), { recursive: true }).filter((file) => file.endsWith('.h'));
  const inputsMs = Math.max(changedMs('binding.gyp'), ...headers.map((file) => changedMs(path.join('native', file))));

  const [addon, launcher] = gypTargets('win');
  await inParallel(
    [addon, launcher].flatMap(({ sources, flags }) =>
      sources
        .filter((source) => changedMs(objectOf(source)) < Math.max(inputsMs, changedMs(source)))
        .map(
          (source) => () =>
            run(`${MINGW}-g++-posix`, [
              '-std=c++17',
              '-O2',
              ...warnings,
              ...flags,
              '-c',
              source,
              '-o',
              objectOf(source),
            ]),
        ),
    ),
  );
  const nodeLibrary = path.join(objects, 'libnode.a');
  await run(`${MINGW}-dlltool`, ['-d', require('node-api-headers').def_paths.node_api_def, '-l', nodeLibrary]);
  const link = ({ sources }, output, ...rest) =>
    run(`${MINGW}-g++-posix`, ['-static', '-s', ...sources.map(objectOf), ...rest, '-o', path.join(folder, output)]);
  await link(addon, 'procscope.node', '-shared', nodeLibrary);
  await link(launcher, 'procscope-launcher.exe');
}

module.exports = { MINGW, buildWindows, gypTargets, inParallel, run };
