// The package as users get it. Needs MinGW, Wine and micromamba, and the last commit for the git install.
const assert = require('node:assert/strict');
const { execFileSync, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { condaTool } = require('../../scripts/tools');
const { nodeExe, runInWine } = require('../../scripts/wine');
const t = require('../support');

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

  function install(name, ...args) {
    const cwd = path.join(folder, name);
    fs.mkdirSync(cwd);
    fs.writeFileSync(path.join(cwd, 'package.json'), '{}');
    fs.writeFileSync(path.join(cwd, 'job.mjs'), `import { launch } from 'procscope';\n${JOB}`);
    fs.writeFileSync(path.join(cwd, 'job.cjs'), `const { launch } = require('procscope');\n${JOB}`);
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

  it('needs no glibc newer than 2.28, and no C++ library', () => {
    for (const file of ['procscope.node', 'procscope-launcher']) {
      const headers = execFileSync('objdump', [
        '-p',
        path.join(project, 'node_modules/procscope/prebuilds/linux-x64', file),
      ]).toString();
      t.assertBetween(Math.max(...headers.match(/(?<=GLIBC_2\.)\d+/g)), 2, 28, 'the newest glibc');
      assert.doesNotMatch(headers, /libstdc\+\+/);
    }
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
      PROCSCOPE_BINARIES: path.join(project, 'node_modules/procscope/prebuilds/linux-x64'),
    };
    run('npx', ['--no', '--', 'mocha', 'test/contract/cpu.test.js', 'test/contract/tree.test.js'], {
      cwd: t.ROOT,
      env,
    });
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
