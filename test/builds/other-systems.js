// Builds for systems whose own compilers are not here. Slow, so not part of `npm test`.
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { syscallName } = require('../../dist/sampling/syscall-names');
const { MINGW, gypTargets, inParallel, run } = require('../../scripts/build-windows');
const t = require('../support');
const { compile } = require('../support/programs');

describe("binding.gyp's Windows branch", () => {
  it('is standard C++17, with no narrowing that MSVC would warn of', async () => {
    const version = fs.readdirSync(`/usr/lib/gcc/${MINGW}`).find((folder) => folder.endsWith('posix'));
    const library = `/usr/lib/gcc/${MINGW}/${version}/include/c++`;
    const strict = [
      `--target=${MINGW}`,
      '-std=c++17',
      '-fsyntax-only',
      '-pedantic-errors',
      '-Wall',
      '-Wextra',
      '-Wshorten-64-to-32',
      '-Werror',
    ];
    const headers = ['-nostdinc++', '-isystem', library, '-isystem', `${library}/${MINGW}`];
    const jobs = gypTargets('win').flatMap(({ sources, flags }) =>
      sources.map((source) => () => run('clang++', [...strict, ...headers, ...flags, source])),
    );
    assert.ok(jobs.length > 10);
    await inParallel(jobs);
  }).timeout(300_000);
});

describe('arm64', () => {
  it('compiles the launcher and the Linux source', async () => {
    const jobs = gypTargets('linux').flatMap(({ sources, flags }) =>
      sources.map(
        (source) => () =>
          run('aarch64-linux-gnu-g++', [
            '-std=c++17',
            '-fsyntax-only',
            '-Wall',
            '-Wextra',
            '-Werror',
            ...flags,
            source,
          ]),
      ),
    );
    assert.ok(jobs.length > 10);
    await inParallel(jobs);
  }).timeout(300_000);

  for (const [arch, compiler] of Object.entries({ x64: 'x86_64-linux-gnu-g++', arm64: 'aarch64-linux-gnu-g++' })) {
    it(`has the names of the kernel's ${arch} headers for system calls`, () => {
      const preprocess = (input, ...flags) =>
        execFileSync(compiler, ['-E', ...flags, '-xc', '-'], { input: `#include <asm/unistd.h>\n${input}` }).toString();
      const names = preprocess('', '-dM').match(/(?<=define __NR_)(?!syscalls|arch_specific)\w+/g);
      const pairs = [
        ...preprocess(names.map((name) => `"${name}" __NR_${name}`).join('\n'), '-P').matchAll(/"(\w+)" (\d+)/g),
      ];
      assert.ok(pairs.length > 300);
      for (const [, name, number] of pairs) assert.equal(syscallName(Number(number), arch), name);
      assert.equal(syscallName(400, arch), 'syscall_400');
    });
  }
});

describe("binding.gyp's macOS branch, built here", () => {
  it('builds and imports, and throws a coded error on use', async () => {
    const [{ sources, flags }, ...others] = gypTargets('mac');
    assert.deepEqual(others, []);
    const root = t.copyPackage();
    const built = compile('unsupported.node', sources, [...flags, '-shared', '-fPIC']);
    fs.copyFileSync(built, `${root}/build/Release/procscope.node`);

    const codes = await t.inNode(
      ({ capabilities, launch, snapshot, watch }) =>
        [() => watch(1), () => launch('true'), snapshot, capabilities].map((call) => {
          try {
            return call();
          } catch (error) {
            return `${error.name} ${error.code}`;
          }
        }),
      { root },
    );
    assert.deepEqual(codes, Array(4).fill('ProcscopeError ERR_UNSUPPORTED_PLATFORM'));
  }).timeout(120_000);
});
