// Runs clang-format, with this script's arguments, on all the project's C++.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const files = ['native', 'test', 'bench', 'examples'].flatMap((folder) =>
  fs
    .readdirSync(folder, { recursive: true })
    .filter((file) => /\.(cc|h)$/.test(file))
    .map((file) => path.join(folder, file)),
);
const { status, error } = spawnSync('clang-format', [...process.argv.slice(2), ...files], { stdio: 'inherit' });
if (error) throw error;
process.exitCode = status;
