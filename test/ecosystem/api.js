const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { buildSync } = require('esbuild');
const { apiReport } = require('../../scripts/api-report');
const t = require('../support');

const read = (file) => fs.readFileSync(path.join(t.ROOT, file), 'utf8');
const node = (args, options) => t.finished(t.spawnOwned(process.execPath, args, options));

const GAP_TYPES = `import type { Gap, GapReason } from 'procscope';
const any: Gap = { reason: String(1), message: '' };
const known: GapReason = 'events-lost';
// @ts-expect-error
const unknown: GapReason = 'events-found';
`;

describe('the public API', function () {
  this.timeout(90_000);

  it('is what docs/api-report.md says (npm run api), and every export has TSDoc', () => {
    assert.deepEqual(apiReport(), { text: read('docs/api-report.md'), undocumented: [] });
  });

  it('has examples in its docs that compile and run', async function () {
    const cwd = t.scratchFolder();
    fs.mkdirSync(path.join(cwd, 'node_modules'));
    fs.symlinkSync(t.ROOT, path.join(cwd, 'node_modules', 'procscope'));
    for (const name of ['@types', '@opentelemetry', 'prom-client'])
      fs.symlinkSync(path.join(t.ROOT, 'node_modules', name), path.join(cwd, 'node_modules', name));
    fs.writeFileSync(path.join(cwd, 'Makefile'), 'all:\n\t@true\n');
    const examples = ['README.md', 'docs/api.md', 'docs/fleet.md'].flatMap((page) => [
      ...read(page).matchAll(/^```js\n([^]*?)^```/gm),
    ]);
    const files = examples.map(([, code], i) => (fs.writeFileSync(path.join(cwd, `${i}.mts`), code), `${i}.mts`));
    assert.ok(files.length >= 5);
    fs.writeFileSync(path.join(cwd, 'gaps.mts'), GAP_TYPES);
    files.push('gaps.mts');

    const flags = ['--strict', '--skipLibCheck', '--module', 'node16', '--target', 'es2023', '--types', 'node'];
    execFileSync(process.execPath, [require.resolve('typescript/bin/tsc'), ...flags, ...files], {
      cwd,
      stdio: 'inherit',
    });
    // Those that end processes come last, and run in a PID namespace.
    const kills = (file) => /kill/.test(fs.readFileSync(path.join(cwd, file), 'utf8'));
    for (const file of files.toSorted((a, b) => kills(a) - kills(b))) {
      if (kills(file)) t.requiresNamespaces(this);
      const [program, ...args] = [...(kills(file) ? t.IN_PID_NAMESPACE : []), process.execPath];
      const { status, stderr } = await t.finished(
        t.spawnOwned(program, [...args, file.replace('.mts', '.mjs')], { cwd }),
      );
      assert.equal(status, 0, stderr);
    }
  });

  it('is embedded by the task runner, which prints costs and warns of a spin', async () => {
    const { stdout, stderr } = await node([path.join(t.ROOT, 'examples', 'task-runner.mjs')]);
    assert.match(stdout, /^build: exit 0, \d+\.\d s of CPU.*\ndeploy: exit 0, .* in \d+ processes\n$/);
    assert.match(stderr, /^kernel-spin: "plugin provider /m);
  });

  it('tells a bundled host how to point at the binaries, and then loads (case 27)', async () => {
    const outfile = path.join(t.scratchFolder(), 'host.js');
    const contents =
      "require('.').launch('true').done.then(({ gaps, exitCode }) => console.log(exitCode, gaps.some(({ reason }) => reason === 'no-launcher')))";
    buildSync({ stdin: { contents, resolveDir: t.ROOT }, bundle: true, platform: 'node', outfile, logLevel: 'error' });
    assert.match(
      (await node([outfile])).stderr,
      /Tried: .*procscope\.node.*npm rebuild procscope.*set PROCSCOPE_BINARIES/,
    );
    const env = { ...process.env, PROCSCOPE_BINARIES: path.join(t.ROOT, 'build', 'Release') };
    assert.equal((await node([outfile], { env })).stdout, '0 false\n');
  });
});
