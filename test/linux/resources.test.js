// What only findings need, as a recording has it.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { replay } = require('../..');
const t = require('../support');
const { fakeCgroups } = require('../support/cgroups');

const recordsIn = (file, wanted) =>
  fs
    .readFileSync(file, 'utf8')
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type === wanted);

function recording(script) {
  const output = path.join(t.scratchFolder(), 'capture.ndjson');
  const sampler = t.launching(script, { output });
  const has = (type, test) => t.until(() => fs.existsSync(output) && recordsIn(output, type).find(test), `${test}`);
  return { output, sampler, has };
}

describe('resources', () => {
  t.sideBySide((it) => {
    it('count descriptors as they grow, with their limit, and the load of the machine', async () => {
      const { has } = recording('repeat 1000 [ open-file sleep 10 ]');
      const { descriptorLimit } = await has('resources', ({ descriptorLimit }) => descriptorLimit !== null);
      assert.equal(descriptorLimit, Number(/open files +(\d+)/.exec(fs.readFileSync('/proc/self/limits', 'utf8'))[1]));
      await has('resources', ({ descriptors }) => descriptors > 100 && descriptors < 1000);
      await has('load', ({ idleMs }) => idleMs > 0);
    });

    it('count the sockets of a process that is busy in the kernel, and not its standard streams', async () => {
      const { has } = recording('repeat 1000 [ eof 20 sleep 60 ]');
      await has('resources', ({ sockets, directories }) => sockets > 0 && directories === 0);
      await recording('repeat 1000 [ spin 20 sleep 60 ]').has('resources', ({ sockets }) => sockets === 0);
    });

    it("count a parent's zombies until it has waited for them", async () => {
      const { has, sampler } = recording('repeat 30 [ fork [ ] ] wait reap hold');
      await has('resources', ({ zombies }) => zombies === 30);
      sampler.proceed();
      await has(
        'resources',
        (record, i, all) => record.zombies === 0 && all.slice(0, i).some(({ zombies }) => zombies === 30),
      );
    });

    it('take what forks inherited for shared, live and in a window of the recording', async () => {
      const { output, sampler } = recording('alloc 50 repeat 5 [ fork [ hold ] ] hold');
      await t.until(() => sampler.summary().repeatedRssBytes > 200e6);
      const fromMs = sampler.summary().durationMs;
      await sampler.sampled(3);
      const live = await sampler.stop();
      t.assertBetween(live.peakRssBytes - live.repeatedRssBytes, 50e6, 120e6, 'the memory, counted once');
      assert.deepEqual(await replay(output), live);
      t.assertWithin(
        5,
        (await replay(output, { from: fromMs })).repeatedRssBytes,
        live.repeatedRssBytes,
        'that in a window',
      );
    });
  });

  const stat = 'nr_periods 40\nnr_throttled 30\n';
  const version1 = (at) => ({
    'memory/memory.stat': '',
    [`memory${at}/memory.limit_in_bytes`]: '100000000\n',
    [`memory${at}/memory.oom_control`]: 'oom_kill_disable 0\nunder_oom 0\noom_kill 2\n',
    [`cpu${at}/cpu.cfs_quota_us`]: '50000\n',
    [`cpu${at}/cpu.cfs_period_us`]: '100000\n',
    [`cpu${at}/cpu.stat`]: stat,
    [`pids${at}/pids.max`]: '64\n',
  });
  const IN_VERSION_1 = '9:pids:/pod/box\n5:cpu,cpuacct:/pod/box\n4:cpuset:/\n3:memory:/pod/box\n0::/pod/box\n';
  const layouts = {
    'version 2': [
      '0::/pod/box\n',
      '/pod/box',
      {
        'cgroup.controllers': '',
        'pod/cpu.max': '50000 100000\n',
        'pod/cpu.stat': stat,
        'pod/memory.max': '100000000\n',
        'pod/pids.max': '500\n',
        'pod/box/cpu.max': 'max 100000\n',
        'pod/box/memory.max': '900000000\n',
        'pod/box/memory.events': 'oom 3\noom_kill 2\noom_group_kill 0\n',
        'pod/box/pids.max': '64\n',
      },
    ],
    'version 1': [
      IN_VERSION_1,
      '/pod/box',
      {
        ...version1('/pod/box'),
        'memory/memory.limit_in_bytes': '9223372036854771712\n',
        'cpu/cpu.cfs_quota_us': '-1\n',
      },
    ],
    'version 1, inside Docker': [IN_VERSION_1, '/', version1('')],
  };
  for (const [layout, [membership, shown, files]] of Object.entries(layouts)) {
    it(`have the tightest limits of a cgroup of ${layout}`, async function () {
      t.requiresNamespaces(this);
      const { pid } = t.start('hold');
      const { wrapper, write } = fakeCgroups({ membership, pids: [pid] });
      for (const [file, text] of Object.entries(files)) write(file, text);
      const output = path.join(t.scratchFolder(), 'capture.ndjson');
      await t.inNode(({ watch }, [pid, output]) => watch(pid, { output }).stop(), { wrapper, input: [pid, output] });
      const limits = { quotaCores: 0.5, memoryLimitBytes: 1e8, taskLimit: 64 };
      assert.deepEqual(recordsIn(output, 'cgroup'), [
        { type: 'cgroup', id: 0, path: shown, ...limits, periods: 40, throttledPeriods: 30, oomKills: 2 },
      ]);
    });
  }
});
