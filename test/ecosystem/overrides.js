// Follows the recipe of docs/install.md, in a project that has the originals through its dependencies.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const t = require('../support');

const [, recipe] = fs.readFileSync(path.join(t.ROOT, 'docs', 'install.md'), 'utf8').split('### When a dependency');
const [manifest, shim, additions] = Array.from(recipe.matchAll(/^```\w+\n([^]*?)^```/gm), ([, code]) => code);

function isAlive(pid) {
  try {
    return t.statFields(pid)[0] !== 'Z';
  } catch {
    return false;
  }
}

describe('npm overrides', function () {
  this.timeout(90_000);

  it("swap both drop-ins in, and npm-run-all2 ends a task's tree through ours", async () => {
    const cwd = t.scratchFolder();
    const write = (file, text) => {
      fs.mkdirSync(path.dirname(path.join(cwd, file)), { recursive: true });
      fs.writeFileSync(path.join(cwd, file), text);
    };
    const run = async (file, ...args) => {
      const { status, stdout, stderr } = await t.finished(t.spawnOwned(file, args, { cwd }));
      assert.equal(status, 0, stderr);
      return stdout;
    };

    for (const name of ['pidtree', 'pidusage']) {
      write(`shims/${name}/package.json`, manifest.replaceAll('pidtree', name));
      write(`shims/${name}/index.js`, shim.replaceAll('pidtree', name));
    }
    write('monitor/package.json', '{ "name": "monitor", "version": "1.0.0", "dependencies": { "pidusage": "^4" } }');
    write('monitor/index.js', "module.exports = require('pidusage');");
    await run('npm', 'pack', './monitor');
    const project = JSON.parse(additions);
    Object.assign(project.dependencies, { 'npm-run-all2': '8.0.4', monitor: 'file:monitor-1.0.0.tgz' });
    project.scripts = {
      tree: `"${t.SUBJECT}" repeat 2 [ fork [ say pid fork [ say pid hold ] hold ] ] hold`,
      fail: 'until [ -e go ]; do sleep 0.02; done; exit 3',
    };
    write('package.json', JSON.stringify(project));
    await run('npm', 'install', '--ignore-scripts', '--prefer-offline', '--no-audit');
    fs.symlinkSync(t.ROOT, path.join(cwd, 'node_modules', 'procscope'));

    write(
      'same.mjs',
      `import monitor from 'monitor';
      import whole, { pidtree } from 'pidtree';
      import { clear } from 'pidusage';
      import ourTree from 'procscope/pidtree';
      import ourUsage from 'procscope/pidusage';
      console.log(monitor === ourUsage, clear === ourUsage.clear, whole === ourTree, pidtree === ourTree);`,
    );
    assert.equal(await run(process.execPath, 'same.mjs'), 'true true true true\n');

    // The original needs ps. This one fails, so only ours can find the tree.
    write('node_modules/.bin/ps', '#!/bin/sh\nexit 1\n');
    fs.chmodSync(path.join(cwd, 'node_modules/.bin/ps'), 0o755);
    const env = { ...process.env, PATH: `${path.join(cwd, 'node_modules/.bin')}:${process.env.PATH}` };
    const runner = t.converse(t.spawnOwned('run-p', ['--silent', 'tree', 'fail'], { cwd, env }));
    await t.until(() => runner.lines.length === 4);
    const pids = runner.lines.map(([, pid]) => Number(pid));
    assert.ok(pids.every(isAlive));
    write('go', '');
    await t.until(() => !pids.some(isAlive) && runner.exitCode !== null);
    assert.equal(runner.exitCode, 1);
  });
});
