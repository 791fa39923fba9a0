// Input past each limit of docs/safety.md, in a host with a small heap. Each case must end within its time-out.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const t = require('../support');
const { unpackPage } = require('../support/page');
const { Story } = require('../support/story');

/** A recording's header, and then `toLines(i)` for each of `count`. */
function recording(count, toLines, start) {
  const file = new Story(start).save(path.join(t.scratchFolder(), 'large.ndjson'));
  const [header] = fs.readFileSync(file, 'utf8').split('\n');
  const lines = Array.from({ length: count }, (_, i) => toLines(i + 1)).flat();
  fs.writeFileSync(file, [header, ...lines.map((line) => JSON.stringify(line)), ''].join('\n'));
  return file;
}

const spawn = (id, role = 'a') => ({
  type: 'spawn',
  id,
  timeMs: 0,
  pid: id,
  ppid: 1,
  parentId: null,
  born: true,
  name: role,
  argv: null,
  role,
});
const exit = (id) => ({ type: 'exit', id, timeMs: 0, exitCode: 0, exitSignal: null });
const thread = (id) => ({ type: 'threadInfo', id, processId: 1, tid: id, name: '', waitingIn: null });
const tickAt = (i, every = 1000) => (i % every === 0 ? [['s', null, 1000]] : []);

const report = (file, ...flags) =>
  t.cli(['report', file, ...flags], { env: { ...process.env, NODE_OPTIONS: '--max-old-space-size=400' } });

describe('limits', function () {
  this.timeout(30_000);

  const refusals = {
    'a line with no end': [() => '/dev/zero', /is not a procscope recording/],
    'a line of 50 MB': [() => recording(1, () => [spawn(1, 'x'.repeat(25e6))]), /line 2: it is longer than 1 MiB/],
    'too many live processes': [() => recording(150_000, (i) => [spawn(i), ...tickAt(i)]), /over 100,000 processes/],
    'too many live threads': [
      () => recording(450_000, (i) => [i === 1 ? spawn(1) : thread(i), ...tickAt(i)]),
      /over 400,000 threads/,
    ],
  };
  for (const [what, [make, message]] of Object.entries(refusals)) {
    it(`refuses a recording with ${what}`, async () => {
      const { status, stderr } = await report(make());
      assert.match(stderr, message);
      assert.equal(status, 2);
    });
  }

  it('sums the roles past 1,000, and counts their processes', async () => {
    const file = recording(100_000, (i) => [spawn(i, `role ${i}`), exit(i), ...tickAt(i, 10)]);
    const summary = JSON.parse((await report(file, '--format', 'json')).stdout);
    assert.deepEqual([summary.roles.length, t.roleNamed(summary, '(other)').total], [1001, 99_000]);
    assert.equal((await report(file, '--format', 'html')).status, 0);
  });

  it('reads a recording whose clock stands still, or leaps', async () => {
    for (const stepMicros of [0, 1, 4e10]) {
      const toLines = (i) => [
        i === 1 ? spawn(1) : ['p', 1, 1e9, ...(i === 2 ? [[0]] : [5])],
        ['s', null, stepMicros, 5],
      ];
      const { status, stderr } = await report(recording(200_000, toLines), '--format', 'html');
      assert.deepEqual([status, stderr], [0, '']);
    }
  });

  it('thins a log of a million lines, and cuts a line of 50 MB', async () => {
    const file = new Story().tick(1000).save(path.join(t.scratchFolder(), 'capture.ndjson'));
    const line = '2026-01-05T10:00:00.500+01:00 ';
    fs.writeFileSync(`${file}.log`, `${line}${'y'.repeat(5e7)}\n${`${line}x\n`.repeat(1e6)}`);
    const { stdout } = await report(file, '--log', `${file}.log`, '--format', 'html');
    assert.match(unpackPage(stdout), /of the log.{1,6}s 1,000,001 lines are shown/);
    assert.ok(stdout.length < 1e6);
  });
});
