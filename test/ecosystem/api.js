const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { buildSync } = require('esbuild');
const { apiReport } = require('../../scripts/api-report');
const t = require('../support');

const read = (file) => fs.readFileSync(path.join(t.ROOT, file), 'utf8');
const node = (args, options) => t.finished(t.spawnOwned(process.execPath, args, options));

describe('the public API', function () {
  this.timeout(90_000);

  it('is what docs/api-report.md says (npm run api), and every export has TSDoc', () => {
    assert.deepEqual(apiReport(), { text: read('docs/api-report.md'), undocumented: [] });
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
