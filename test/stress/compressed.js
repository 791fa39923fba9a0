const assert = require('node:assert/strict');
const { randomBytes } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { gzipSync } = require('node:zlib');
const { replay } = require('../..');
const t = require('../support');
const { Story } = require('../support/story');

describe('a compressed recording', () => {
  const scratch = () => path.join(t.scratchFolder(), 'capture.ndjson.gz');

  it('is refused if it unpacks to gigabytes, though noise keeps it from shrinking 200 times', async () => {
    const file = scratch();
    const [header] = fs.readFileSync(new Story().save(scratch()), 'utf8').split('\n');
    const line = gzipSync(`["${randomBytes(5000).toString('base64')}${'x'.repeat(9e5)}"]\n`);
    fs.writeFileSync(file, Buffer.concat([gzipSync(`${header}\n`), ...Array(2500).fill(line)]));
    await assert.rejects(replay(file), { code: 'ERR_RECORDING_DAMAGED', message: /line 3\d\d: .* over 20 times/ });
  });

  it('opens after procscope was killed', async () => {
    const file = scratch();
    const watcher = t.startCli(['attach', t.start('hold').pid, '--output', file]);
    const lengthMs = () =>
      replay(file).then(
        ({ durationMs }) => durationMs,
        () => 0,
      );
    await t.until(async () => (await lengthMs()) > 0, 'two samples');
    watcher.kill('SIGKILL');
    await t.finished(watcher);
    const { gaps, processes } = await replay(file);
    assert.deepEqual([gaps.at(-1).reason, processes.total], ['recording-cut', 1]);
  });
});
