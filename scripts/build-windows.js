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

/** An import library would name node.exe. These jumps find Node-API in the host, whatever it is called. */
function hostImports() {
  const { symbols } = require('node-api-headers');
  const names = [...symbols.v8.js_native_api_symbols, ...symbols.v8.node_api_symbols];
  return `#include <windows.h>
extern "C" { FARPROC hostFunctions[${names.length}]; }
static const char* const names[] = {${names.map((name) => `"${name}"`)}};
__attribute__((constructor)) static void findInHost() {
  for (int i = 0; i < ${names.length}; ++i) hostFunctions[i] = GetProcAddress(GetModuleHandleW(nullptr), names[i]);
}
${names.map((name, i) => `asm(".text; .globl ${name}; ${name}: jmp *hostFunctions+${8 * i}(%rip)");`).join('\n')}
`;
}

async function buildWindows(folder) {
  const objects = path.join(ROOT, '.cache', 'mingw');
  for (const each of [folder, objects]) fs.mkdirSync(each, { recursive: true });
  const warnings = ['-Wall', '-Wextra', ...(process.env.CI ? ['-Werror'] : [])];
  const objectOf = (source) => path.join(objects, `${source.replaceAll('/', '-')}.o`);
  const changedMs = (file) => fs.statSync(path.resolve(ROOT, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const headers = fs.readdirSync(path.join(ROOT, 'native'), { recursive: true }).filter((file) => file.endsWith('.h'));
  const inputsMs = Math.max(
    changedMs('binding.gyp'),
    changedMs(__filename),
    ...headers.map((file) => changedMs(path.join('native', file))),
  );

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
              '-DNAPI_EXTERN=',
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
  const imports = path.join(objects, 'host-imports.cc');
  fs.writeFileSync(imports, hostImports());
  const link = ({ sources }, output, ...rest) =>
    run(`${MINGW}-g++-posix`, ['-static', '-s', ...sources.map(objectOf), ...rest, '-o', path.join(folder, output)]);
  await link(addon, 'procscope.node', '-shared', imports);
  await link(launcher, 'procscope-launcher.exe');
}

module.exports = { MINGW, buildWindows, gypTargets, inParallel, run };
