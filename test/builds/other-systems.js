// Builds for systems whose own compilers are not here. Slow, so not part of `npm test`.
const assert = require('node:assert/strict');
const { execFileSync, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const { syscallName } = require('../../dist/sampling/syscalls/names');
const { MINGW } = require('../../scripts/binaries/windows');
const { gypTargets } = require('../../scripts/binaries/gyp');
const t = require('../support');
const { compile } = require('../support/programs');

describe('the Windows snapshot', () => {
  it("has its fields where MinGW's winternl.h has them", () => {
    const offsets = {
      SYSTEM_PROCESS_INFORMATION: {
        NumberOfThreads: 4,
        CreateTime: 32,
        UserTime: 40,
        KernelTime: 48,
        'ImageName.Length': 56,
        'ImageName.Buffer': 64,
        UniqueProcessId: 80,
        InheritedFromUniqueProcessId: 88,
        HandleCount: 96,
        'VirtualMemoryCounters.PageFaultCount': 128,
        'VirtualMemoryCounters.PeakWorkingSetSize': 136,
        'VirtualMemoryCounters.WorkingSetSize': 144,
        'VirtualMemoryCounters.PagefileUsage': 184,
        'IoCounters.ReadOperationCount': 208,
        'IoCounters.ReadTransferCount': 232,
      },
      SYSTEM_THREADS: {
        UserTime: 8,
        CreateTime: 16,
        'ClientId.UniqueThread': 48,
        ContextSwitchCount: 64,
        State: 68,
        WaitReason: 72,
      },
      PROCESS_BASIC_INFORMATION: { InheritedFromUniqueProcessId: 40 },
    };
    const checks = Object.entries(offsets).flatMap(([type, fields]) =>
      Object.entries(fields).map(([field, offset]) => `static_assert(offsetof(${type}, ${field}) == ${offset});`),
    );
    const input = `#include <winternl.h>\n#include "windows/snapshot.h"\n${checks.join('\n')}
      static_assert(sizeof(SYSTEM_PROCESS_INFORMATION) == procscope::ProcessEntry::kSize);
      static_assert(sizeof(SYSTEM_THREADS) == procscope::ThreadEntry::kSize);`;
    const args = ['-std=c++17', '-fsyntax-only', '-Inative', '-xc++', '-'];
    const { status, stderr } = spawnSync(`${MINGW}-g++-posix`, args, { input, cwd: t.ROOT, encoding: 'utf8' });
    assert.equal(status, 0, stderr);
  });
});

describe('arm64', () => {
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

describe("binding.gyp's branch for other systems, built here", () => {
  it('builds and imports, and throws a coded error on use', async () => {
    const [{ sources, flags }, ...others] = gypTargets('freebsd');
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
  }).timeout(900_000);
});
