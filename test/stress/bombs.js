// Small compressed files that unpack to 4 GB, read under a cap on memory.
const assert = require('node:assert/strict');
const { randomBytes } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { gzipSync } = require('node:zlib');
const t = require('../support');
const { Story } = require('../support/story');

const CAP_MB = 300;
/** Unlike a limit on the heap, this counts buffers too. A sanitizer's library could not start under it. */
const capped = (capMb, ...args) =>
  t.finished(
    t.spawnOwned('prlimit', [`--data=${capMb * 1e6}`, process.execPath, ...args], {
      env: { ...process.env, LD_PRELOAD: '' },
    }),
  );

const noise = (bytes) => randomBytes(bytes).toString('base64');
const record = (value) => `${JSON.stringify(value)}\n`;
const megabyteOf = (unit) => unit.repeat(1e6 / unit.length);

/** The start of a true recording, and then `text` again and again. Gzip's members can be joined. */
function bomb(text) {
  const file = new Story().spawn(1, 'a').tick().save(path.join(t.scratchFolder(), 'bomb.gz'));
  const start = fs.readFileSync(file, 'utf8').replace(/.*\n$/, '');
  fs.writeFileSync(file, Buffer.concat([gzipSync(start), ...Array(Math.ceil(4e9 / text.length)).fill(gzipSync(text))]));
  return file;
}

const PLAIN = {
  zeros: [megabyteOf('\0'), /longer than 1 MiB/],
  'one endless line': [megabyteOf('x'), /longer than 1 MiB/],
  'line ends': [megabyteOf('\n'), /is blank/],
  'blank lines': [megabyteOf(' \t\r\n'), /is blank/],
  samples: [megabyteOf(record(['s', null, 1000]).padStart(5000)), /over 200 times/],
};

/** These are made to be held in memory. Noise keeps all but the first from shrinking 200 times. */
const mark = (name, more) => record({ type: 'mark', timeMs: 0, name: noise(5000) + name, more });
const CRAFTED = {
  'one endless sample': [megabyteOf(record(['p', 1, 0])), /its sample does not end/],
  'samples with long marks': [mark('✓'.padEnd(9e5)) + record(['s', null, 1000]), /over 20 times/],
  'fields that we do not know': [mark('', Array(3e5).fill({})), /over 20 times/],
  'long command lines': [
    record({ type: 'exec', id: 1, timeMs: 0, name: noise(5000), role: 'a', argv: Array(3e5).fill('') }),
    /over 20 times/,
  ],
};

function refuses(capMb, bombs) {
  it(`is too much for a program that keeps it, with ${capMb} MB`, async () => {
    const keep = `const kept = [];
      fs.createReadStream(process.argv[1]).pipe(zlib.createGunzip({ chunkSize: 1 << 20 })).on('data', (chunk) => {
        if (kept.push(chunk) > ${capMb}) process.exit(0);
      })`;
    const { stderr } = await capped(capMb, '-e', keep, bomb(megabyteOf('x')));
    assert.match(stderr, /allocation failed|out of memory|bad_alloc/i);
  });

  for (const [what, [text, message]] of Object.entries(bombs)) {
    it(`of ${what} is refused as a recording, with ${capMb} MB`, async () => {
      const { status, stderr } = await capped(capMb, t.CLI, 'report', bomb(text));
      assert.match(stderr, message);
      assert.equal(status, 2);
    });
  }
}

describe('a small file that unpacks to 4 GB', function () {
  this.timeout(t.scaled(30_000, 300_000));

  refuses(CAP_MB, PLAIN);
  if (t.scaled(false, true)) refuses(1500, CRAFTED);

  it(`is not unpacked as a log, and the report says so, with ${CAP_MB} MB`, async () => {
    const file = new Story().tick(1000).save(path.join(t.scratchFolder(), 'capture.ndjson'));
    const texts = ['\0', 'x', '\n', '2026-01-05T10:00:00.500+01:00 a line\n'].map(megabyteOf);
    await t.each(texts, async (text) => {
      const { status, stderr } = await capped(CAP_MB, t.CLI, 'report', file, '--log', bomb(text));
      assert.match(stderr, /Placed 0 of .* Unpack it/);
      assert.equal(status, 0);
    });
  });
});
