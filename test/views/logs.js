// --log on the commands that capture. How lines are read is tested in test/unit/log.test.js.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const t = require('../support');

const read = (cwd, name) => fs.readFileSync(path.join(cwd, name), 'utf8');

describe('--log during a capture', () => {
  it('reads what the command wrote, and keeps its report and status if a log is missing', async () => {
    const cwd = t.scratchFolder();
    const script = 'fs.writeFileSync("a.log", `${Date.now()} hello`); setTimeout(() => process.exit(3), 200)';
    const flags = ['--log', 'a.log', '--log', 'absent.log', '--markdown', 'report.md'];
    const { status, stderr } = await t.cli(['run', ...flags, '--', process.execPath, '-e', script], { cwd });
    assert.equal(status, 3);
    for (const report of [stderr, read(cwd, 'report.md')])
      assert.match(report, /Placed 1 of 1 line[^]+Placed no line, as the log cannot be read: no such file/);
  });

  it('refuses a folder, or the file of an output, before the command starts', async () => {
    for (const [flags, message] of [
      [['--log', '.'], /ordinary file/],
      [['--log', 'a', '--json', 'a'], /would overwrite the log/],
    ]) {
      const cwd = t.scratchFolder();
      const { status, stderr } = await t.cli(['run', ...flags, '--', 'touch', 'started'], { cwd });
      assert.deepEqual([status, fs.readdirSync(cwd)], [125, []]);
      assert.match(stderr, message);
    }
  });

  it('counts the times of lines from the start of attach', async () => {
    const cwd = t.scratchFolder();
    // A line for every 100 ms of the next minute, which says when it is.
    const now = Date.now();
    const times = Array.from({ length: 600 }, (_, i) => now + 100 * i);
    fs.writeFileSync(path.join(cwd, 'log'), times.map((ms) => `${ms} at${ms}`).join('\n'));
    const flags = ['--duration', '1.5s', '--limit', 'durationMs=200ms', '--log', 'log', '--json', 'json'];
    const { stdout } = await t.cli(['attach', t.start('hold').pid, ...flags], { cwd });
    const originMs = Date.parse(JSON.parse(read(cwd, 'json')).startedAt);
    const lines = [...stdout.matchAll(/(-?[\d.]+) s +at(\d+)/g)];
    assert.equal(lines.length, 5);
    for (const [, seconds, ms] of lines) assert.equal(Math.round(1000 * seconds), ms - originMs);
  });
});
