// The package as users get it. Needs MinGW, Wine, musl, LLVM and micromamba, and the last commit for the git install.
const assert = require('node:assert/strict');
const { execFileSync, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { promisify } = require('node:util');
const { TARGETS } = require('../../scripts/binaries/prebuild');
const { condaTool, npmTool } = require('../../scripts/tools');
const { nodeExe, runInWine } = require('../../scripts/suites/wine');
const t = require('../support');
const { BUN_VERSION, muslHost } = require('../targets/musl-host');

const JOB = `launch(process.execPath, ['-e', 'for (let i = 0; i < 1e8; i++);']).done
  .then(({ exitCode, cpuMs, gaps }) => console.log(exitCode, cpuMs > 0, gaps.some(({ reason }) => reason === 'no-launcher')))`;
const DONE = /^0 true false\s*$/;

function run(file, args, options) {
  const { status, stdout, stderr } = spawnSync(file, args, { encoding: 'utf8', ...options });
  assert.equal(status, 0, stdout + stderr);
  return stdout + stderr;
}

describe('the package', function () {
  this.timeout(600_000);
  let folder, tarball, project;

  const prebuild = (...parts) => path.join(project, 'node_modules', 'procscope', 'prebuilds', ...parts);

  function newProject(name) {
    const cwd = path.join(folder, name);
    fs.mkdirSync(cwd);
    fs.writeFileSync(path.join(cwd, 'package.json'), '{}');
    fs.writeFileSync(path.join(cwd, 'job.mjs'), `import { launch } from 'procscope';\n${JOB}`);
    fs.writeFileSync(path.join(cwd, 'job.cjs'), `const { launch } = require('procscope');\n${JOB}`);
    return cwd;
  }

  function install(name, ...args) {
    const cwd = newProject(name);
    run('npm', ['install', ...args], { cwd });
    return cwd;
  }

  before(function () {
    t.requires(
      this,
      spawnSync('micromamba', ['--version']).status === 0 && fs.existsSync('/usr/lib/wine'),
      'micromamba and Wine',
    );
    folder = fs.mkdtempSync(path.join(os.tmpdir(), 'procscope-package-'));
    run('npm', ['pack', '--pack-destination', folder], { cwd: t.ROOT });
    tarball = path.join(folder, fs.readdirSync(folder)[0]);
    project = install('from-tarball', '--ignore-scripts', tarball);
  });

  after(() => folder && fs.rmSync(folder, { recursive: true, force: true }));

  it('passes publint and are-the-types-wrong', () => {
    run('npx', ['--no', '--', 'publint', '--strict', tarball], { cwd: t.ROOT });
    run('npx', ['--no', '--', 'attw', tarball], { cwd: t.ROOT });
  });

  it('has the binaries of every target, in under 6 MB', () => {
    assert.deepEqual(fs.readdirSync(prebuild()), [...Object.keys(TARGETS), 'win32-x64'].sort());
    t.assertBetween(fs.statSync(tarball).size, 1e6, 6e6, "the tarball's size");
  });

  for (const target of Object.keys(TARGETS).filter((name) => name.startsWith('linux-'))) {
    it(`needs only its C library on ${target}, and exports only the addon's entry points`, () => {
      const isArm = target.includes('arm64');
      for (const file of ['procscope.node', 'procscope-launcher']) {
        const elf = execFileSync('readelf', ['-W', '-h', '-l', '-d', '--dyn-syms', prebuild(target, file)]).toString();
        assert.match(elf, isArm ? /Machine: +AArch64/ : /Machine: .*X86-64/);
        const libraries = elf.match(/(?<=Shared library: \[)[^\]]+/g);
        if (target.endsWith('-musl')) {
          assert.deepEqual(libraries, ['libc.so']);
        } else {
          for (const name of libraries) assert.match(name, /^(lib(c|m|dl|pthread|rt)\.so|ld-linux)/);
          t.assertBetween(Math.max(...elf.match(/(?<=GLIBC_2\.)\d+/g)), 2, 28, 'the newest glibc');
        }
        // Of the C++ library, the unwinder, or the compiler's own helpers.
        assert.doesNotMatch(
          elf,
          / UND (_Z|_Unwind|__gxx|__cxa_(?!atexit|finalize|thread_atexit_impl)|__aarch64|__\w+[td][fi]\d)/,
        );
        // arm64 kernels have pages of up to 64 KiB.
        for (const align of elf.match(/(?<=^ +LOAD .* )0x\w+$/gm))
          assert.ok(align >= (isArm ? 0x10000 : 0x1000), align);
        if (file === 'procscope.node') {
          assert.deepEqual(elf.match(/(?<=(GLOBAL|WEAK) +\w+ +\d+ )\S+/g).sort(), [
            'napi_register_module_v1',
            'node_api_module_get_api_version_v1',
          ]);
        }
      }
    });
  }

  for (const target of ['darwin-arm64', 'darwin-x64']) {
    it(`needs only Apple's system library and Node-API on ${target}`, () => {
      for (const file of ['procscope.node', 'procscope-launcher'].map((name) => prebuild(target, name))) {
        const wanted = run('llvm-objdump', ['--macho', '--bind', '--lazy-bind', file]).match(/^__DATA.*/gm);
        assert.ok(wanted.length > 20);
        for (const line of wanted) assert.match(line, / libSystem +\S+$| flat-namespace +_napi_\w+$/);
        const headers = run('llvm-objdump', ['--macho', '--private-headers', file]);
        // Apple silicon runs nothing that is not signed.
        assert.match(headers, target === 'darwin-arm64' ? /ARM64[^]+LC_CODE_SIGNATURE/ : /X86_64/);
      }
    });
  }

  it("has a test subject that compiles against Apple's headers", () => {
    const args = ['c++', '-target', TARGETS['darwin-arm64'].triple, '-std=c++17', '-Wall', '-Wextra', '-Werror', '-c'];
    const files = ['test/programs/subject.cc', '-o', path.join(t.scratchFolder(), 'subject.o')];
    run(path.join(condaTool('zig', '0.14'), 'bin', 'zig'), [...args, ...files], { cwd: t.ROOT });
  });

  for (const version of ['20', '22', '24']) {
    it(`runs from the tarball with no scripts and no compiler, on Node ${version}`, () => {
      const bin = path.join(condaTool('nodejs', version), 'bin');
      // npx needs a shell, and nothing else.
      const shell = t.scratchFolder();
      fs.symlinkSync('/bin/sh', path.join(shell, 'sh'));
      const options = { cwd: project, env: { ...process.env, PATH: `${bin}:${shell}` } };
      for (const job of ['job.mjs', 'job.cjs']) assert.match(run('node', [job], options), DONE);
      assert.match(
        run('npx', ['--no', '--', 'procscope', 'run', '--', 'node', '-e', '0'], options),
        /· exit 0 ·[^]+^ROLE/m,
      );
    });
  }

  it('passes the CPU and tree suites with its own Linux binaries', () => {
    const env = {
      ...process.env,
      PROCSCOPE_COUNTS: '',
      PROCSCOPE_BINARIES: prebuild('linux-x64'),
    };
    run('npx', ['--no', '--', 'mocha', 'test/contract/cpu.test.js', 'test/contract/tree.test.js'], {
      cwd: t.ROOT,
      env,
    });
  });

  it('runs in Bun', () => {
    const bun = path.join(npmTool('@oven/bun-linux-x64', BUN_VERSION), 'bin', 'bun');
    const env = { ...process.env, DO_NOT_TRACK: '1' };
    for (const job of ['job.mjs', 'job.cjs']) assert.match(run(bun, [job], { cwd: project, env }), DONE);
  });

  it('runs in Deno', () => {
    const deno = path.join(npmTool('@deno/linux-x64-glibc', '2.9.10'), 'deno');
    const env = { ...process.env, DENO_NO_UPDATE_CHECK: '1', DENO_DIR: t.scratchFolder(), NO_COLOR: '1' };
    assert.match(run(deno, ['run', '--allow-all', 'job.mjs'], { cwd: project, env }), DONE);
  });

  it('runs when pnpm has installed it, with no script', () => {
    const cwd = newProject('by-pnpm');
    const pnpm = path.join(npmTool('pnpm', '10.34.10'), 'bin', 'pnpm.cjs');
    const flags = ['--ignore-scripts', '--config.update-notifier=false', '--store-dir', t.scratchFolder()];
    run(process.execPath, [pnpm, 'add', ...flags, tarball], { cwd });
    assert.match(run(process.execPath, ['job.mjs'], { cwd }), DONE);
    const command = path.join(cwd, 'node_modules', '.bin', 'procscope');
    assert.match(run(command, ['run', '--', 'true']), /· exit 0 ·/);
  });

  it('runs in a bundle by webpack, which first says what it lacks', async () => {
    const output = { path: t.scratchFolder() };
    const webpack = promisify(require(npmTool('webpack', '5.114.4')));
    const stats = await webpack({ mode: 'production', target: 'node', context: project, entry: './job.mjs', output });
    assert.deepEqual([...stats.compilation.errors, ...stats.compilation.warnings], []);
    const bundle = [path.join(output.path, 'main.js')];
    assert.match(
      spawnSync(process.execPath, bundle, { encoding: 'utf8' }).stderr,
      /the native addon for linux-x64 did not load\. .*Tried: .* set PROCSCOPE_BINARIES to a copy of the package's prebuilds\/linux-x64 /,
    );
    const env = { ...process.env, PROCSCOPE_BINARIES: prebuild('linux-x64') };
    assert.match(run(process.execPath, bundle, { env }), DONE);
  });

  it('on musl, takes the binaries for musl, compiles nothing, and names them if they are missing', () => {
    const { bun, env } = muslHost();
    assert.match(run(bun, ['job.mjs'], { cwd: project, env }), DONE);
    run(bun, ['scripts/install.js'], { cwd: prebuild('..'), env: { ...env, PATH: '' } });

    fs.renameSync(prebuild('linux-x64-musl'), prebuild('away'));
    t.afterTest(() => fs.renameSync(prebuild('away'), prebuild('linux-x64-musl')));
    assert.match(
      spawnSync(bun, ['job.mjs'], { cwd: project, env, encoding: 'utf8' }).stderr,
      /the native addon for linux-x64-musl did not load\. .*prebuilds\/linux-x64-musl\/procscope\.node.*npm rebuild procscope/,
    );
  });

  it('runs from the tarball under Wine, in a host that is not called node.exe', () => {
    fs.copyFileSync(nodeExe(), path.join(project, 'other-host.exe'));
    assert.match(runInWine(['other-host.exe', 'job.cjs'], project).output, DONE);
  });

  it('compiles nothing when its install script finds binaries that suit', () => {
    const installed = path.join(project, 'node_modules', 'procscope');
    run(process.execPath, ['scripts/install.js'], { cwd: installed });
    assert.equal(fs.existsSync(path.join(installed, 'build')), false);
  });

  it('builds from source from a git URL', () => {
    const cwd = install('from-git', `git+file://${t.ROOT}`);
    assert.equal(fs.existsSync(path.join(cwd, 'node_modules', 'procscope', 'prebuilds')), false);
    for (const version of ['20', '22', '24'])
      assert.match(run(path.join(condaTool('nodejs', version), 'bin', 'node'), ['job.mjs'], { cwd }), DONE);
  });
});
