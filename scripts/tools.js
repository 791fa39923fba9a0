const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const TOOLS = path.join(os.tmpdir(), 'procscope-tools');

/** The folder of a conda-forge package, which is installed on first use. */
function condaTool(name, version, platform) {
  const folder = path.join(TOOLS, [name, version, platform].filter(Boolean).join('-'));
  if (!fs.existsSync(path.join(folder, 'conda-meta'))) {
    const foreign = platform ? ['--platform', platform, '--no-deps'] : [];
    execFileSync(
      'micromamba',
      ['create', '-q', '-y', '-p', folder, '-c', 'conda-forge', ...foreign, `${name}=${version}`],
      { stdio: ['ignore', 2, 2] },
    );
  }
  return folder;
}

module.exports = { TOOLS, condaTool };
