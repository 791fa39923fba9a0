// The Macs that only the stand-in can be. libproc.cc lists them.
const assert = require('node:assert/strict');
const os = require('node:os');
const t = require('../support');

function measureOn(STAND_IN) {
  const measure = async ({ capabilities, launch }, subject) => {
    try {
      const sampler = launch(subject, ['burn', '200', 'say', 'done', 'wait'], { intervalMs: 10 });
      // A thread can be read only while it lives.
      sampler.stdout.once('data', () => sampler.sampleNow().then(() => sampler.stdin.end()));
      const { cpuMs, threads } = await sampler.done;
      return { cpuMs, threadsMs: threads.map((thread) => thread.cpuMs), hasThreads: capabilities().sources.threads };
    } catch ({ code, message }) {
      return { code, message };
    }
  };
  return t.inNode(measure, { input: t.SUBJECT, env: { STAND_IN } });
}

if (os.type() !== 'Darwin') {
  describe('the probe of macOS', () => {
    for (const kind of ['apple-silicon', 'intel', 'rosetta', 'after-exec']) {
      it(`finds the length of a tick on ${kind}`, async () => {
        const { cpuMs, threadsMs } = await measureOn(kind);
        for (const ms of [cpuMs, threadsMs[0]]) t.assertBetween(ms, 199, 215, 'the CPU time');
      });
    }

    it('refuses to sample where no tick agrees with getrusage', async () => {
      const { code, message } = await measureOn('misleading');
      assert.equal(code, 'ERR_UNSUPPORTED_PLATFORM');
      assert.match(message, /libproc and getrusage disagree/);
    });

    it('refuses a macOS that is too old', async () => {
      assert.match((await measureOn('old')).message, /needs macOS 13/);
    });

    it('goes without threads if their listing is refused', async () => {
      const { cpuMs, threadsMs, hasThreads } = await measureOn('no-thread-ids');
      assert.deepEqual([threadsMs, hasThreads], [[], false]);
      t.assertBetween(cpuMs, 199, 215, 'the CPU time');
    });
  });
}
