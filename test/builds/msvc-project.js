// The project files that gyp would hand to MSBuild, made as node-gyp makes them: with Node's common.gypi.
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

function projects() {
  const includes = ['build/config.gypi', `${NODE_GYP}/addon.gypi`, `${NODE}/include/node/common.gypi`];
  const variables = {
    OS: 'win',
    library: 'shared_library',
    node_root_dir: NODE,
    node_gyp_dir: NODE_GYP,
    node_lib_file: 'node.lib',
    module_root_dir: t.ROOT,
    node_engine: 'v8',
  };
  const args = [
    ...['binding.gyp', '-f', 'msvs', '-G', 'msvs_version=2022', '--depth=.', '--no-parallel'],
    ...['--generator-output', t.scratchFolder()],
    ...includes.flatMap((file) => ['-I', file]),
    ...Object.entries(variables).map(([name, value]) => `-D${name}=${value}`),
  ];
  const library = path.join(NODE_GYP, 'gyp', 'pylib');
  const output = execFileSync('python3', ['-B', '-c', PRINT_PROJECTS, library, ...args], { cwd: t.ROOT });
  return JSON.parse(output.toString().trim().split('\n').at(-1));
}

describe("MSVC's project files", () => {
  it('have /EHsc in each configuration of the addon and the launcher', () => {
    const files = projects();
    for (const name of ['procscope.vcxproj', 'procscope-launcher.vcxproj']) {
      assert.deepEqual(files[name].match(/(?<=<ExceptionHandling>)\w+/g), ['Sync', 'Sync'], name);
      assert.doesNotMatch(files[name], /_HAS_EXCEPTIONS=0/, name);
    }
  });
});
