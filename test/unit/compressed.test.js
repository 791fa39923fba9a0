const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { gunzipSync, gzipSync } = require('node:zlib');
const { replay } = require('../..');
const { RecordingWriter } = require('../../dist/recording/writer');
const t = require('../support');
const { Story } = require('../support/story');

function fileOf(contents, name = 'capture.ndjson.gz') {
  const file = path.join(t.scratchFolder(), name);
  fs.writeFileSync(file, contents);
  return file;
}

describe('a compressed recording', () => {
  let story, packed, plain;
  beforeEach(() => {
    story = new Story().spawn(2, 'job');
    story.during(20_000, (i) => story.use(2, { userMs: i % 7 })).add({ type: 'end', exitCode: 0, exitSignal: null });
    const file = fileOf('');
    const packer = new RecordingWriter(file);
    for (const record of story.records) {
      packer.add(record);
      packer.flush();
    }
    packer.close();
    [packed, plain] = [fs.readFileSync(file), fs.readFileSync(story.save(fileOf('')))];
  });

  it('is the plain one in gzip, and either opens under any name', async () => {
    assert.deepEqual(gunzipSync(packed), plain);
    assert.ok(packed.length < plain.length / 4);
    for (const file of [fileOf(packed), fileOf(packed, 'renamed'), fileOf(plain)])
      assert.deepEqual(await replay(file), story.summary());
  });

  it('opens wherever it is cut after its header', async () => {
    let lastMs = 0;
    for (
      let length = gzipSync(plain.subarray(0, plain.indexOf('\n') + 1)).length;
      length < packed.length - 30;
      length += 23
    ) {
      const { gaps, durationMs } = await replay(fileOf(packed.subarray(0, length)));
      assert.equal(gaps[0].reason, 'recording-cut');
      assert.ok(durationMs >= lastMs);
      lastMs = durationMs;
    }
    assert.ok(lastMs > 15_000);
  });

  it('is refused if it is damaged', async () => {
    packed[packed.length - 6] ^= 1;
    await assert.rejects(replay(fileOf(packed)), { name: 'ProcscopeError', message: /cannot be unpacked/ });
  });

  it('is refused early if it unpacks to gigabytes', async () => {
    const header = gzipSync(plain.subarray(0, plain.indexOf('\n') + 1));
    const cases = [
      ['x', /longer than 1 MiB/],
      ['\n', /blank/],
      [`["${'x'.repeat(99_995)}"]\n`, /times its size/],
    ];
    for (const [fill, message] of cases) {
      const bomb = Buffer.concat([header, ...Array(2000).fill(gzipSync(Buffer.alloc(1e6, fill)))]);
      await assert.rejects(replay(fileOf(bomb)), { code: 'ERR_RECORDING_DAMAGED', message });
    }
  });
});
