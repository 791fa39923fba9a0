// More processors than a 64-bit mask holds. Everything runs on the last one: see test/programs/faults.cc.
const assert = require('node:assert/strict');
const { capabilities } = require('../..');
const t = require('../support');
const { withFault } = require('../support/programs');
const { Story } = require('../support/story');

const env = withFault('96-cpus');

/** Nobody waits for the children, and they live between two samples, so only events can tell of them. */
function launchBriefChildren(descriptorLimit) {
  const script = 'ignore-children repeat 20 [ fork [ burn 3 ] reap ]';
  return t.inNode(
    async ({ launch }, [file, ...args]) => {
      const sampler = launch(file, args, { intervalMs: 60_000 });
      const childrenMs = [];
      sampler.on('exit', ({ id, cpuMs }) => id > 1 && childrenMs.push(cpuMs));
      return { ...(await sampler.done), childrenMs };
    },
    {
      env,
      input: [t.SUBJECT, ...t.steps(script)],
      wrapper: ['prlimit', `--nofile=${descriptorLimit}`, t.SUBJECT, 'one-core', 'become'],
    },
  );
}

describe('with 96 processors (case 19)', () => {
  it('counts them all', async () => {
    assert.equal(await t.inNode(({ capabilities }) => capabilities().platform.cpus, { env }), 96);
  });

  it('takes the machine for saturated only when most of the 96 are in use', () => {
    const { platform } = capabilities();
    // With no thread states, a spinner that gets little time is taken to be starved only on a saturated machine.
    const findingsBeside = (cores) => {
      const story = new Story({ platform: { ...platform, cpus: 96 } }).spawn(2, 'spinner').spawn(3, 'cruncher');
      story.during(6000, () => story.use(2, { kernelMs: 5, state: null }).use(3, { userMs: 100 * cores, state: null }));
      return story.summary().findings.flatMap(({ kind, role }) => (role === 'spinner' ? kind : []));
    };
    assert.deepEqual([findingsBeside(50), findingsBeside(60)], [[], ['kernel-spin']]);
  });

  describe('process events', () => {
    beforeEach(function () {
      const available = capabilities().sources.processEvents && process.getuid() === 0;
      t.requires(this, available, 'perf events, and root to lock the rings of 96 processors');
    });

    // They take 2 × 96 + 1 descriptors, and our share is a sixteenth of the limit.
    it('bring each process, and its time, from the 96th', async () => {
      const { processes, gaps, childrenMs } = await launchBriefChildren(16 * 256);
      assert.deepEqual([processes, gaps, childrenMs.length], [{ total: 21, peak: 2, complete: true }, [], 20]);
      for (const cpuMs of childrenMs) t.assertBetween(cpuMs, 2.5, Infinity, "a child's time");
    });

    it('are left off where they would take more than our share of descriptors', async () => {
      const { processes, gaps } = await launchBriefChildren(16 * 192);
      assert.deepEqual([processes.complete, gaps.map(({ reason }) => reason)], [false, ['events-no-room']]);
    });
  });
});
