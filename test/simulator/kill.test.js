// killTree on a simulated Linux kernel. kill_world.h and kill_main.cc say what each history must show.
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { compileObjects, ROOT, run } = require('../../scripts/binaries/gyp');
const t = require('../support');

const HISTORIES = 10_000;
const SOURCE = 'native/posix/killer.cc';
const FOLDER = path.join(ROOT, '.cache', 'kill-simulator');
const TARGET = { sources: ['test/simulator/kill_main.cc', SOURCE], flags: ['-Inative'] };

async function runHistories(name, inputs, first, count) {
  const program = path.join(FOLDER, name);
  await run('g++', ['-std=c++17', ...TARGET.flags, ...inputs, '-o', program]);
  return spawnSync(program, [first, count].map(String), { encoding: 'utf8' });
}

describe('killTree on a simulated kernel', function () {
  this.timeout(t.scaled(900_000, 3_600_000));
  let objects;
  before(async () => (objects = await compileObjects('kill-simulator', 'g++', TARGET, ['-O1'])));

  it('signals only the tree, leaves nothing stopped, and lets nothing that it knew survive', async () => {
    const [first, count] = t.scaled([0, HISTORIES], [Date.now(), 500_000]);
    const { status, stdout, stderr } = await runHistories('kill', objects, first, count);
    assert.equal(status, 0, stdout + stderr);
  });

  describe('the same histories catch a fault that is put back:', () => {
    const faults = {
      'a pidfd is opened after the check': [/stranger was signalled/, 'held.get()', 'control_->hold(member.pid).get()'],
      'a parent id is believed': [/stranger was signalled/, 'presence = check(parent)', 'presence = Presence::Here'],
      'ancestors are not protected': [/ancestor was signalled/, 'ancestors_->count({standing.start, pid}) != 0', '0'],
      'a fork that is under way is not awaited': [/one survived/, 'awaitStop(*member, sinceMs);', ''],
      'tags are not followed': [/one survived/, 'if (tags_.count(standing.tag) != 0) return true;', ''],
      "a tag is left on a pid's next owner": [/left tagged/, 'control_->swapTag(member.pid, *before);', ''],
      'a step that fails continues nothing': [/left stopped/, 'resume();\n  throw;', 'throw;'],
    };
    for (const [fault, [message, before, after]] of Object.entries(faults)) {
      it(fault, async () => {
        const text = fs.readFileSync(path.join(ROOT, SOURCE), 'utf8');
        assert.ok(text.includes(before), `${SOURCE} no longer has "${before}"`);
        const copy = path.join(FOLDER, 'faulty.cc');
        fs.writeFileSync(copy, text.replace(before, after));
        assert.match((await runHistories('faulty', [objects[0], copy], 0, HISTORIES)).stdout, message);
      });
    }
  });
});
