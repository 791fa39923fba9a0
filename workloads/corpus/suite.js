/* global describe, it */
const assert = require('node:assert/strict');
const { execFileSync, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs/promises');
const http = require('node:http');
const { setTimeout: delay } = require('node:timers/promises');
const zlib = require('node:zlib');

const users = (length) => Array.from({ length }, (_, id) => ({ id, name: `user ${id}` }));

describe(__filename, () => {
  it('packs and unpacks', () => {
    const packed = zlib.gzipSync(JSON.stringify(users(20_000)));
    assert.deepEqual(JSON.parse(zlib.gunzipSync(packed)), users(20_000));
  });

  it('saves and loads', async () => {
    for (const { id, name } of users(50)) {
      await fs.writeFile(`${id}.txt`, name);
      assert.equal(await fs.readFile(`${id}.txt`, 'utf8'), name);
    }
  });

  it('answers requests', async () => {
    const server = http.createServer((request, response) => response.end(request.url));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    for (const { id } of users(10)) {
      const response = await fetch(`http://127.0.0.1:${server.address().port}/${id}`);
      assert.equal(await response.text(), `/${id}`);
    }
    server.close();
  });

  it('waits', () => delay(40));

  it('runs a command', () => assert.equal(execFileSync('basename', ['a/b'], { encoding: 'utf8' }), 'b\n'));

  it('sees a command fail', () => assert.notEqual(spawnSync('ls', [`${__filename}.missing`]).status, 0));
});
