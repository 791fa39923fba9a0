// Where the time of a real make went.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { capabilities, launch } = require('../..');
const t = require('../support');

function makeFolder() {
  const folder = t.scratchFolder();
  const rules = `all: link\n\tsleep 0.8\nlink: a b\n\t${t.SUBJECT} as-ld burn 700\na b:\n\t${t.SUBJECT} as-cc burn 150\n`;
  fs.writeFileSync(path.join(folder, 'Makefile'), rules);
  return folder;
}

const longest = (stretches) => stretches.toSorted((a, b) => b.durationMs - a.durationMs)[0];

describe('the wall time of a make file', () => {
  t.sideBySide((it) => {
    for (const processEvents of [true, false]) {
      it(`has its serial step and its sleep, ${processEvents ? 'with' : 'without'} process events`, async () => {
        const options = { cwd: makeFolder(), intervalMs: 10, processEvents };
        const { stretches, stretchTotals, costliest, durationMs } = await launch('make', ['-sj2'], options).done;
        const [ld] = costliest;
        assert.equal(ld.role, 'subject as-ld');
        // Other tests can take its core.
        const inside = stretches.filter((each) => each.running[0]?.pid === ld.pid);
        const aloneMs = inside.reduce((sum, each) => sum + (/serial|starved|full/.test(each.kind) ? each.durationMs : 0), 0);
        t.assertBetween(aloneMs, ld.durationMs - 300, ld.durationMs + 300, 'the serial step');
        const sleep = longest(stretches.filter(({ kind }) => kind === 'idle'));
        t.assertBetween(sleep.durationMs, 550, 1100, 'the sleep');
        assert.equal(sleep.waiting.role, 'sleep');
        t.assertWithin(0.01, Object.values(stretchTotals).reduce((a, b) => a + b), durationMs);
      });
    }
  });

  it('is measured against the cores that taskset leaves it', async function () {
    t.requires(this, capabilities().sources.cpuClock, 'CPU clocks');
    const [, core] = /^Cpus_allowed_list:\s*(\d+)/m.exec(fs.readFileSync('/proc/self/status', 'utf8'));
    const args = ['-c', core, 'make', '-sj2', 'a', 'b'];
    const { usableCores, stretchTotals } = await launch('taskset', args, { cwd: makeFolder(), intervalMs: 10 }).done;
    assert.deepEqual([usableCores, stretchTotals.serial], [1, 0]);
  });
});
