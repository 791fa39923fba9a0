// Cross-compiles the addon and the launcher for Windows x64 with MinGW, from the sources that binding.gyp gives MSVC.
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, compileObjects, gypTargets, run } = require('./gyp');
const { unify } = require('./unity');

const MINGW = 'x86_64-w64-mingw32';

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
  fs.mkdirSync(folder, { recursive: true });
  const compiler = `${MINGW}-g++-posix`;
  const build = async ({ sources, flags }, output, ...rest) => {
    const target = { sources: unify(sources), flags };
    const objects = await compileObjects('mingw', compiler, target, ['-O2', '-DNAPI_EXTERN=']);
    await run(compiler, ['-static', '-s', ...objects, ...rest, '-o', path.join(folder, output)]);
  };
  const [addon, launcher] = gypTargets('win');
  await build(launcher, 'procscope-launcher.exe');
  const imports = path.join(ROOT, '.cache', 'mingw', 'host-imports.cc');
  fs.writeFileSync(imports, hostImports());
  await build(addon, 'procscope.node', '-shared', imports);
}

module.exports = { MINGW, buildWindows };
