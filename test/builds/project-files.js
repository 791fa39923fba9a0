// What gyp would hand to MSBuild and to Xcode's compiler, made as node-gyp makes it: with Node's common.gypi.
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const path = require('node:path');
const t = require('../support');

const NODE = path.join(process.execPath, '..', '..');
const NODE_GYP = path.dirname(require.resolve('node-gyp/package.json'));
// Away from Windows, gyp can neither find an SDK nor write these files.
const PRINT_PROJECTS = `
import json, os, sys
sys.path.insert(0, sys.argv[1])
import gyp, gyp.easy_xml as xml, gyp.generator.msvs as msvs
msvs._ConfigWindowsTargetPlatformVersion = lambda *_: '10.0'
files = {}
xml.WriteXmlIfChanged = lambda content, name, **_: files.update({os.path.basename(name): xml.XmlToString(content)})
gyp.main(sys.argv[2:])
print(json.dumps(files))`;

const PRINT_XCODE_SETTINGS = `
import json, sys
sys.path.insert(0, sys.argv[1])
import gyp, gyp.generator.gypd as gypd
gypd.GenerateOutput = lambda names, targets, *_: print(json.dumps([
  {**targets[name].get('xcode_settings', {}), **targets[name]['configurations']['Release'].get('xcode_settings', {})} for name in names]))
gyp.main(sys.argv[2:])`;

function runGyp(program, OS, ...format) {
  const includes = ['build/config.gypi', `${NODE_GYP}/addon.gypi`, `${NODE}/include/node/common.gypi`];
  const variables = {
    OS,
    library: 'shared_library',
    node_root_dir: NODE,
    node_gyp_dir: NODE_GYP,
    node_lib_file: 'node.lib',
    module_root_dir: t.ROOT,
    node_engine: 'v8',
  };
  const args = [
    ...['binding.gyp', ...format, '--depth=.', '--no-parallel'],
    ...['--generator-output', t.scratchFolder()],
    ...includes.flatMap((file) => ['-I', file]),
    ...Object.entries(variables).map(([name, value]) => `-D${name}=${value}`),
  ];
  const library = path.join(NODE_GYP, 'gyp', 'pylib');
  const output = execFileSync('python3', ['-B', '-c', program, library, ...args], { cwd: t.ROOT });
  return JSON.parse(output.toString().trim().split('\n').at(-1));
}

describe("MSVC's project files", () => {
  it('have /EHsc in each configuration of the addon and the launcher', () => {
    const files = runGyp(PRINT_PROJECTS, 'win', '-f', 'msvs', '-G', 'msvs_version=2022');
    for (const name of ['procscope.vcxproj', 'procscope-launcher.vcxproj']) {
      assert.deepEqual(files[name].match(/(?<=<ExceptionHandling>)\w+/g), ['Sync', 'Sync'], name);
      assert.doesNotMatch(files[name], /_HAS_EXCEPTIONS=0/, name);
    }
  });
});

describe("Xcode's settings", () => {
  it('have exceptions and C++17 for the addon and the launcher', () => {
    const targets = runGyp(PRINT_XCODE_SETTINGS, 'mac', '-f', 'gypd');
    assert.equal(targets.length, 2);
    for (const settings of targets) {
      assert.equal(settings.GCC_ENABLE_CPP_EXCEPTIONS, 'YES');
      assert.match(settings.CLANG_CXX_LANGUAGE_STANDARD, /\+\+(17|2\d)$/);
    }
  });
});
