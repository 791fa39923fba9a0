// Windows' node.exe under Debian's Wine.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { TOOLS, condaTool } = require('../tools');

const WINE = '/usr/lib/wine';
/** A program waits for ever if Wine's server has crashed. */
const DEADLINE = { timeout: 400_000, killSignal: 'SIGKILL' };
const env = {
  ...process.env,
  // Wine's drive Z: is the root of this machine's files.
  ...(process.env.PROCSCOPE_COUNTS && { PROCSCOPE_COUNTS: `Z:${process.env.PROCSCOPE_COUNTS}` }),
  LC_ALL: 'C.UTF-8',
  WINEPREFIX: path.join(TOOLS, 'wine'),
  WINEARCH: 'win64',
  WINEDEBUG: '-all',
  WINEDLLOVERRIDES: 'mscoree,mshtml=;winemenubuilder.exe=d',
};

const nodeExe = () => path.join(condaTool('nodejs', '20.20', 'win-64'), 'node.exe');

function runInWine(words, cwd) {
  // About one process in 5,000 dies as it starts, when Linux has put its heap at an address that Wine needs.
  const wine = (args, stdio = 'ignore') =>
    spawnSync('setarch', ['--addr-no-randomize', `${WINE}/wine64`, ...args], { cwd, env, stdio, ...DEADLINE });
  if (!fs.existsSync(env.WINEPREFIX)) {
    wine(['wineboot', '-i']);
    // The session that makes the prefix cannot start services.
    spawnSync(`${WINE}/wineserver64`, ['-w'], { env });
  }
  // Node refuses the version of Windows that Wine claims by default.
  wine(['winecfg', '-v', 'win10']);
  // Wine cannot use a pipe as a standard stream.
  const log = path.join(cwd, 'wine.log');
  const fd = fs.openSync(log, 'w');
  const { status } = wine(words, ['ignore', fd, fd]);
  fs.closeSync(fd);
  spawnSync(`${WINE}/wineserver64`, ['-k'], { env });
  return { status: status ?? 1, output: fs.readFileSync(log, 'utf8') };
}

module.exports = { nodeExe, runInWine };
