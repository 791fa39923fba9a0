const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { replay } = require('../..');
const t = require('../support');

describe('the whole machine', () => {
  it('has the processes that were there and those that start, and not procscope', async () => {
    await t.start('as-early say ready hold').heard('ready');
    const file = path.join(t.scratchFolder(), 'machine.ndjson');
    const child = t.startCli(['attach', '--all', '--output', file]);
    const recorded = () => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '');
    await t.until(() => recorded().includes('as-early'));
    await t.start('as-late burn 300 say done hold').heard('done');
    // The sample that has this one has all of that time, and is whole once a later one is there.
    for (const role of ['as-next', 'as-last']) {
      t.start(`${role} hold`);
      await t.until(() => recorded().includes(role));
    }
    const outcome = t.finished(child);
    child.kill();
    await outcome;
    const summary = await replay(file);
    t.roleNamed(summary, 'subject as-early');
    t.assertBetween(t.roleNamed(summary, 'subject as-late').cpuMs, 250, 500, 'its CPU time');
    assert.ok(summary.machine);
    const pids = Array.from(recorded().matchAll(/"pid":(\d+)/g), ([, pid]) => Number(pid));
    assert.deepEqual([pids.includes(process.pid), pids.includes(child.pid)], [true, false]);
  });
});
