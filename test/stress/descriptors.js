// Tracing, tasks, `keepMs` and `killTree` in a host that has few descriptors left, or none.
const assert = require('node:assert/strict');
const t = require('../support');
const { inNamespace } = require('../support/kill');

/** Runs in the host. Calls `body` with only `spare` descriptors free. Gives its result, or the code of its error. */
async function withSpare(spare, body) {
  const fs = require('node:fs');
  const open = [];
  try {
    for (;;) open.push(fs.openSync('/dev/null'));
  } catch {
    for (const fd of open.splice(0, spare)) fs.closeSync(fd);
  }
  try {
    return await body();
  } catch (error) {
    if (error.name !== 'ProcscopeError') throw error;
    return error.code;
  } finally {
    for (const fd of open) fs.closeSync(fd);
  }
}

const inHost = (body, input) =>
  inNamespace(`(procscope, tools, input) => (${body})(procscope, { ...tools, withSpare: ${withSpare} }, input)`, {
    input,
    wrapper: ['prlimit', '--nofile=64'],
  });

describe('a host that is short of descriptors', () => {
  beforeEach(function () {
    t.requiresNamespaces(this);
  });

  it('traces a command to its end, or says what it missed, or gets a coded error', async () => {
    const outcomes = await inHost(async ({ launch }, { withSpare, others, until }, subject) => {
      const trace = async () => {
        const args = 'repeat 5 [ fork [ ] reap ] exit 7'.split(' ');
        const { exitCode, processes, gaps } = await launch(subject, args, { trace: true, stdio: 'ignore' }).done;
        if (exitCode !== 7) return `status ${exitCode}`;
        if (processes.complete) return `${processes.total} processes`;
        return gaps.length > 0 ? 'a gap' : 'no gap';
      };
      const outcomes = [await trace()];
      for (let spare = 0; spare <= 12; spare++) outcomes.push(await withSpare(spare, trace));
      await until(() => others().length === 0);
      return outcomes;
    }, t.SUBJECT);
    for (const outcome of outcomes) assert.match(outcome, /^(6 processes|a gap|ERR_(LAUNCH|SAMPLING)_FAILED)$/);
    assert.deepEqual([outcomes[1], outcomes.at(-1)], ['ERR_LAUNCH_FAILED', '6 processes']);
  });

  it('misses nothing of a command that it already traces', async () => {
    const { processes, exitCode } = await inHost(async ({ launch }, { withSpare }, subject) => {
      const args = 'wait repeat 50 [ fork [ ] reap ] say done wait exit 7'.split(' ');
      const sampler = launch(subject, args, { trace: true, processEvents: false, intervalMs: 5 });
      await sampler.ready;
      await withSpare(0, async () => {
        sampler.stdin.write('\n');
        await require('node:events').once(sampler.stdout, 'data');
        await sampler.sampleNow();
      });
      sampler.stdin.end('\n');
      return sampler.done;
    }, t.SUBJECT);
    assert.deepEqual([processes, exitCode], [{ total: 51, peak: 2, complete: true }, 7]);
  });

  it('tracks a task, or is told that it cannot, and not that the process has gone', async () => {
    const outcomes = await inHost(async ({ watch }, { withSpare, start }) => {
      const sampler = watch(await start('say up hold', 'up'), { intervalMs: 5 });
      await sampler.ready;
      const outcomes = [];
      for (let spare = 0; spare <= 4; spare++) {
        const child = await start('say up hold', 'up');
        // The sampler reads a new process once, and would free a descriptor if that were under way.
        await sampler.sampleNow();
        let task;
        await withSpare(spare, () => ((task = sampler.track(child.pid)), sampler.sampleNow()));
        await sampler.sampleNow();
        child.kill('SIGKILL');
        outcomes.push(await task.done.then(({ processes }) => processes.total).catch(({ code }) => code));
      }
      await sampler.stop();
      return outcomes;
    });
    for (const outcome of outcomes) assert.match(String(outcome), /^(1|ERR_SAMPLING_FAILED)$/, String(outcomes));
    assert.deepEqual([outcomes[0], outcomes.at(-1)], ['ERR_SAMPLING_FAILED', 1]);
  });

  it('is told through `done` that it cannot watch a child', async () => {
    const code = await inHost(async ({ watch }, { withSpare, start }) => {
      const child = await start('say up hold', 'up');
      await watch(child).stop();
      return withSpare(0, () => watch({ pid: child.pid }).done.catch(({ code }) => [code]));
    });
    assert.deepEqual(code, ['ERR_SAMPLING_FAILED']);
  });

  it('cannot save what it kept, and still has it afterwards', async () => {
    const [refusal, marks] = await inHost(async ({ watch, replay }, { withSpare, start }, file) => {
      const sampler = watch(await start('say up hold', 'up'), { keepMs: 60_000 });
      await sampler.ready;
      const refusal = await withSpare(0, () => (sampler.mark('short'), sampler.save(file)));
      await sampler.save(file);
      await sampler.stop();
      return [refusal, (await replay(file)).marks.map(({ name }) => name)];
    }, `${t.scratchFolder()}/kept.gz`);
    assert.deepEqual([refusal, marks], ['ERR_OUTPUT_FAILED', ['short']]);
  });

  it('ends all of a tree, or gets a coded error and leaves nothing stopped', async () => {
    const outcomes = await inHost(async ({ killTree }, { withSpare, start, others }) => {
      const outcomes = [];
      await killTree(await start('say up hold', 'up'));
      for (let spare = 0; spare <= 6; spare++) {
        const tree = await start('repeat 8 [ fork [ say up hold ] ] hold', 'up', 8);
        const result = await withSpare(spare, () => killTree(tree));
        const left = others();
        const stopped = left.filter(({ state }) => state === 'T');
        outcomes.push(
          result.ended ? `${result.ended.length} ended, ${left.length} left` : `${result}, ${stopped.length} stopped`,
        );
        if (left.length > 0) await killTree(left.map(({ pid }) => pid));
      }
      return outcomes;
    });
    const [failed, worked] = ['ERR_SAMPLING_FAILED, 0 stopped', '9 ended, 0 left'];
    assert.deepEqual([...new Set(outcomes)], [failed, worked]);
  });
});
