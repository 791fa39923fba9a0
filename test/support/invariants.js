// What holds of every capture, whatever its tree did.
const assert = require('node:assert/strict');
const { replay } = require('../..');
const { assertBetween, assertNeverFalls } = require('.');

/** `seen` has the events by name, and `alive` is the number of processes at the end. */
function assertSound(seen, summary, alive) {
  assertNeverFalls(seen.sample);
  const spawns = new Map(seen.spawn.map((event) => [event.id, event]));
  assert.equal(spawns.size, seen.spawn.length, 'a process started twice');
  assert.equal(new Set(seen.exit.map(({ id }) => id)).size, seen.exit.length, 'a process ended twice');
  for (const { id, timeMs } of seen.exit) assert.ok(spawns.get(id)?.timeMs <= timeMs, `process ${id} ended unborn`);
  assert.deepEqual([summary.processes.total, spawns.size - seen.exit.length], [spawns.size, alive]);

  const { cpuMs, userMs, kernelMs, unattributedMs, roles } = summary;
  // Each figure is rounded to a microsecond.
  const slackMs = 0.002 * (spawns.size + 2);
  const ownedMs = roles.reduce((sum, role) => sum + role.cpuMs, 0);
  assertBetween(ownedMs + unattributedMs, cpuMs - slackMs, cpuMs + slackMs, 'the sum of the parts');
  const briefMs = summary.briefChildren.reduce((sum, row) => sum + row.cpuMs, 0);
  assertBetween(briefMs, 0, unattributedMs + slackMs + 0.001 * seen.sample.length, 'the time of brief children');
  assertBetween(userMs + kernelMs, 0, cpuMs + slackMs, 'the split');
}

async function assertReplays(file, seen, summary) {
  const samples = [];
  assert.deepEqual(await replay(file, { onSample: (sample) => samples.push(sample) }), summary);
  assert.deepEqual(samples, seen.sample);
}

module.exports = { assertReplays, assertSound };
