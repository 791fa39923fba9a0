const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const TOOLS = path.join(os.tmpdir(), 'procscope-tools');

/** The folder of a conda-forge package, which is installed on first use. */
function condaTool(name, version, platform) {
  const folder = path.join(TOOLS, [name, version, platform].filter(Boolean).join('-'));
  if (!fs.existsSync(path.join(folder, 'conda-meta'))) {
    const foreign = platform ? ['--platform', platform, ...(platform === 'win-64' ? ['--no-deps'] : [])] : [];
    execFileSync(
      'micromamba',
      ['create', '-q', '-y', '-p', folder, '-c', 'conda-forge', ...foreign, `${name}=${version}`],
      { stdio: ['ignore', 2, 2] },
    );
  }
  return folder;
}

/** The folder of an npm package, which is installed on first use, whichever system it is meant for. */
function npmTool(name, version) {
  const prefix = path.join(TOOLS, `${name.replace(/^@.*\//, '')}-${version}`);
  if (!fs.existsSync(path.join(prefix, 'package-lock.json'))) {
    const flags = ['--force', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
    execFileSync('npm', ['install', '--prefix', prefix, ...flags, `${name}@${version}`], { stdio: ['ignore', 2, 2] });
  }
  return path.join(prefix, 'node_modules', name);
}

module.exports = { TOOLS, condaTool, npmTool };
