const assert = require('node:assert/strict');
const path = require('node:path');
const { replay } = require('../..');
const t = require('../support');

const aboutCalls = ({ gaps }) => gaps.map(({ reason }) => reason).filter((reason) => reason.startsWith('syscalls'));

describe('the launcher that traces for syscalls', () => {
  it('leaves a gap if it dies under launch', async () => {
    const output = path.join(t.scratchFolder(), 'capture.ndjson');
    const sampler = t.launching('say ready wait', { syscalls: true, output });
    const [pid] = await sampler.heard('ready');
    await sampler.sampled();
    process.kill(Number(t.statFields(pid)[1]), 'SIGKILL');
    await t.until(() => aboutCalls(sampler.summary()).length > 0, 'the gap');
    sampler.proceed();
    const summary = await sampler.done;
    assert.deepEqual(aboutCalls(summary), ['syscalls-launcher-ended']);
    assert.deepEqual((await replay(output)).gaps, summary.gaps);
  });

  it('leaves a gap if it dies under watch', async () => {
    const others = t.childrenOf(process.pid).map(({ pid }) => pid);
    const target = t.start('spin 1e9');
    const sampler = await t.watching(target, { syscalls: true });
    const launcher = await t.until(() =>
      t.childrenOf(process.pid).find(({ pid }) => ![...others, target.pid].includes(pid)),
    );
    process.kill(launcher.pid, 'SIGKILL');
    await t.until(() => aboutCalls(sampler.summary()).includes('syscalls-launcher-ended'), 'the gap');
    assert.match((await sampler.stop()).gaps.at(-1).message, /System calls were not named after the launcher/);
  });

  it('leaves none when it ends with its capture', async () => {
    assert.deepEqual(aboutCalls(await t.launching('sleep 30', { syscalls: true }).done), []);
  });
});
