const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const t = require('../support');

describe('the whole machine', () => {
  it('has the processes that were there and those that start, and not procscope', async () => {
    await t.start('as-early say ready hold').heard('ready');
    const file = path.join(t.scratchFolder(), 'machine.ndjson');
    const child = t.startCli(['attach', '--all', '--duration', '3s', '--output', file, '--json', '-']);
    const outcome = t.finished(child);
    await t.until(() => fs.existsSync(file) && fs.readFileSync(file, 'utf8').includes('as-early'));
    t.start('as-late burn 300 hold');
    const summary = JSON.parse((await outcome).stdout);
    t.roleNamed(summary, 'subject as-early');
    t.assertBetween(t.roleNamed(summary, 'subject as-late').cpuMs, 250, 500, 'its CPU time');
    assert.ok(summary.machine && summary.durationMs >= 3000);
    const pids = Array.from(fs.readFileSync(file, 'utf8').matchAll(/"pid":(\d+)/g), ([, pid]) => Number(pid));
    assert.deepEqual([pids.includes(process.pid), pids.includes(child.pid)], [true, false]);
  });
});
