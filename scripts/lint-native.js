// Runs clang-format, with this script's arguments, on all the project's C++, and checks which way includes point.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { cppFiles } = require('./binaries/gyp');

/** Where each header may be included. Otherwise a folder may include its own, those of core, and the system's. */
const PLACES = [
  [/^"launcher\/journal_entry\.h$/, /^launcher\/|^linux\/kernel\//],
  [/^"linux\/kernel\/(kernel|control|features|proc\/parse|events\/\w+_records)\.h$/, /^linux\//],
  [/^"linux\/kernel\//, /^linux\/(kernel\/|machine\.cc$)/],
  [/^"linux\/(tree|schedule)\//, /^linux\/(?!kernel\/)/],
  [/^"linux\//, /^linux\/(?!kernel\/|tree\/|schedule\/)/],
  [/^"posix\//, /^posix\/|^macos\/|^linux\/(kernel\/control\.h|machine\.cc)$/],
  [/^<napi\.h$/, /^node\//],
  [/^<windows\.h$/, /^windows\/win32\.h$/],
  [/^"windows\/win32/, /^windows\/win32|^launcher\/windows\//],
];

for (const file of cppFiles('native')) {
  const name = path.relative('native', file);
  for (const [, opening, header] of fs.readFileSync(file, 'utf8').matchAll(/^#include (["<])(.*).$/gm)) {
    const place = PLACES.find(([pattern]) => pattern.test(opening + header))?.[1];
    // All that touches the system is behind kernel.h on Linux, and behind system.h on macOS.
    const systemIsNear =
      !header.endsWith('.h') || !/^linux\/(?!kernel\/)|^macos\/(?!system|timing|control)|^core\/|^posix\//.test(name);
    const isNear = opening === '<' ? systemIsNear : ['core', path.dirname(name)].includes(path.dirname(header));
    if (place ? place.test(name) : isNear) continue;
    console.error(`${file} must not include ${header}`);
    process.exitCode = 1;
  }
}

const files = cppFiles('native', 'test', 'bench', 'examples', 'workloads');
const { status, error } = spawnSync('clang-format', [...process.argv.slice(2), ...files], { stdio: 'inherit' });
if (error) throw error;
process.exitCode ||= status;
