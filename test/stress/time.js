// Where the time of a real make went.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { capabilities, launch } = require('../..');
const t = require('../support');

const SLEEP_MS = 1000;
/** A slice at each end, and as much for a sample that comes late. */
const EDGES_MS = 400;

function makeFolder() {
  const folder = t.scratchFolder();
  const rules = `all: link\n\tsleep ${SLEEP_MS / 1000}\nlink: a b\n\t${t.SUBJECT} as-ld burn 700\na b:\n\t${t.SUBJECT} as-cc burn 150\n`;
  fs.writeFileSync(path.join(folder, 'Makefile'), rules);
  return folder;
}

const overlap = (a, b) => Math.min(a.startMs + a.durationMs, b.startMs + b.durationMs) - Math.max(a.startMs, b.startMs);
const longest = (stretches) => stretches.toSorted((a, b) => b.durationMs - a.durationMs)[0];

describe('the wall time of a make file', () => {
  t.sideBySide((it) => {
    for (const processEvents of [true, false]) {
      it(`has its serial step and its sleep, ${processEvents ? 'with' : 'without'} process events`, async () => {
        const options = { cwd: makeFolder(), intervalMs: 10, processEvents };
        const { stretches, stretchTotals, costliest, durationMs, usableCores } = await launch('make', ['-sj2'], options)
          .done;
        const [ld] = costliest;
        assert.equal(ld.role, 'subject as-ld');
        const [step] = stretches.toSorted((a, b) => overlap(b, ld) - overlap(a, ld));
        assert.equal(step.running[0].pid, ld.pid);
        // Where others take most of its core, nothing shows that it ran alone.
        if (ld.durationMs < 1.2 * ld.cpuMs) {
          assert.match(step.kind, usableCores >= 2 ? /serial/ : /serial|full/);
          t.assertBetween(step.durationMs, ld.durationMs - EDGES_MS, ld.durationMs + EDGES_MS, 'the serial step');
        }
        const sleep = longest(stretches.filter(({ kind }) => kind === 'idle'));
        t.assertBetween(
          sleep.durationMs,
          SLEEP_MS - EDGES_MS,
          durationMs - ld.startMs - ld.durationMs + EDGES_MS,
          'the sleep',
        );
        assert.equal(sleep.waiting.role, 'sleep');
        t.assertWithin(
          0.01,
          Object.values(stretchTotals).reduce((a, b) => a + b),
          durationMs,
        );
      });
    }
  });

  it('is measured against the cores that taskset leaves it', async function () {
    t.requires(this, capabilities().sources.cpuClock, 'CPU clocks');
    const [, core] = /^Cpus_allowed_list:\s*(\d+)/m.exec(fs.readFileSync('/proc/self/status', 'utf8'));
    const args = ['-c', core, 'make', '-sj2', 'a', 'b'];
    const { usableCores, stretches } = await launch('taskset', args, { cwd: makeFolder(), intervalMs: 10 }).done;
    assert.deepEqual([usableCores, longest(stretches).usableCores], [1, 1]);
  });
});
