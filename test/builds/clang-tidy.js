// The checks of .clang-tidy, and Clang's warnings, on each branch of binding.gyp.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const { MINGW } = require('../../scripts/binaries/windows');
const { gypTargets, inParallel, run } = require('../../scripts/binaries/gyp');
const { standInFlags } = require('../../scripts/suites/macos');
const { unify } = require('../../scripts/binaries/unity');
const { scaled } = require('../support');

/** These see only the main file, and are left to a long run. The others spend their time in the standard headers, and so get whole units. */
const OF_MAIN_FILE = /^clang-analyzer-|^misc-unused-/;

describe('clang-tidy', () => {
  const version = fs.readdirSync(`/usr/lib/gcc/${MINGW}`).find((folder) => folder.endsWith('posix'));
  const library = `/usr/lib/gcc/${MINGW}/${version}/include/c++`;
  const strict = ['-std=c++17', '-Wall', '-Wextra', '-Werror'];
  // Standard C++, with no narrowing that MSVC would warn of.
  const asForWindows = [
    ...[`--target=${MINGW}`, '-pedantic-errors', '-Wshorten-64-to-32'],
    ...['-nostdinc++', '-isystem', library, '-isystem', `${library}/${MINGW}`],
  ];
  const done = new Set();
  let checks;
  before(async () => (checks = (await run('clang-tidy', ['--list-checks'])).stdout.match(/(?<=^ +)\S+/gm)));

  for (const [system, more] of Object.entries({ win: asForWindows, linux: [], mac: standInFlags(), freebsd: [] })) {
    it(`finds nothing in binding.gyp's ${system} branch`, async () => {
      const failures = [];
      const jobs = gypTargets(system).flatMap(({ sources, flags }) => {
        const tidy = (isAlone) => (source) => () => {
          const others = checks.filter((check) => OF_MAIN_FILE.test(check) !== isAlone).map((check) => `-${check}`);
          return run('clang-tidy', ['--quiet', `--checks=${others}`, source, '--', ...strict, ...more, ...flags]).catch(
            ({ stdout, message }) => failures.push(stdout || message),
          );
        };
        const fresh = sources.filter((source) => !done.has(source) && done.add(source));
        return [...unify(fresh).map(tidy(false)), ...scaled([], fresh).map(tidy(true))];
      });
      assert.ok(jobs.length > 0);
      await inParallel(jobs);
      assert.equal(failures.length, 0, failures.join('\n'));
    }).timeout(900_000);
  }
});
