// Runs the contract suite and the Windows tests in Windows' node.exe, under Wine. Arguments go to mocha.
// Needs Debian's wine64, wine and g++-mingw-w64-x86-64-posix, and micromamba.
const { execFileSync, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { MINGW, buildWindows } = require('./build-windows');
const { ROOT, compile } = require('../test/support/programs');

const TOOLS = path.join(os.tmpdir(), 'procscope-tools');
const NODE = path.join(TOOLS, 'node-win');
const PACKAGE = path.join(ROOT, '.cache', 'package-win32');
const WINE = '/usr/lib/wine';
const env = {
  ...process.env,
  // Wine's drive Z: is the root of this machine's files.
  ...(process.env.PROCSCOPE_COUNTS && { PROCSCOPE_COUNTS: `Z:${process.env.PROCSCOPE_COUNTS}` }),
  LANG: 'C.UTF-8',
  LC_ALL: 'C.UTF-8',
  WINEPREFIX: path.join(TOOLS, 'wine'),
  WINEARCH: 'win64',
  WINEDEBUG: '-all',
  WINEDLLOVERRIDES: 'mscoree,mshtml=;winemenubuilder.exe=d',
};
const wine = (args, stdio = 'ignore') => spawnSync(`${WINE}/wine64`, args, { cwd: PACKAGE, env, stdio });

function installTools() {
  if (!fs.existsSync(path.join(NODE, 'node.exe'))) {
    const spec = ['--platform', 'win-64', '-c', 'conda-forge', 'nodejs=20.20', '--no-deps'];
    execFileSync('micromamba', ['create', '-q', '-y', '-p', NODE, ...spec], { stdio: 'inherit' });
  }
  if (!fs.existsSync(env.WINEPREFIX)) wine(['wineboot', '-i']);
  // Node refuses the version of Windows that Wine claims by default.
  wine(['winecfg', '-v', 'win10']);
}

async function assemblePackage() {
  for (const part of ['package.json', '.mocharc.js', 'dist', 'test', 'examples']) {
    fs.rmSync(path.join(PACKAGE, part), { recursive: true, force: true });
    fs.cpSync(path.join(ROOT, part), path.join(PACKAGE, part), { recursive: true, preserveTimestamps: true });
  }
  fs.rmSync(path.join(PACKAGE, 'node_modules'), { force: true });
  fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(PACKAGE, 'node_modules'));
  await buildWindows(path.join(PACKAGE, 'build', 'Release'));

  const programs = path.join(PACKAGE, '.cache', 'win32');
  fs.rmSync(programs, { recursive: true, force: true });
  for (const source of ['test/programs/subject.cc', 'examples/incidents/plugin.cc']) {
    const name = `${path.basename(source, '.cc')}.exe`;
    fs.cpSync(compile(name, [source], ['-O1', '-static', '-s'], `${MINGW}-g++-posix`), path.join(programs, name));
  }
}

async function main() {
  await assemblePackage();
  installTools();
  // Wine cannot use a pipe as a standard stream.
  const log = path.join(PACKAGE, 'mocha.log');
  const output = fs.openSync(log, 'w');
  const suites = ['test/contract/*.test.js', 'test/windows/*.test.js'];
  const mocha = [
    path.join(NODE, 'node.exe'),
    'node_modules/mocha/bin/mocha.js',
    '--no-color',
    ...suites,
    ...process.argv.slice(2),
  ];
  process.exitCode = wine(mocha, ['ignore', output, output]).status ?? 1;
  spawnSync(`${WINE}/wineserver64`, ['-k'], { env });
  process.stdout.write(fs.readFileSync(log));
}

main();
