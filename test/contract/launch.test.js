const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { text } = require('node:stream/consumers');
const { capabilities, launch } = require('../..');
const t = require('../support');

describe('launch', () => {
  it("gives the command's own pid, streams and exit code, and counts no launcher", async () => {
    const sampler = t.launching('as-main say ready wait exit 42');
    const [pid] = await sampler.heard('ready');
    assert.equal(await sampler.started, pid);
    sampler.proceed();
    const summary = await sampler.done;

    assert.deepEqual([summary.exitCode, summary.exitSignal], [42, null]);
    assert.deepEqual(await sampler.exited, { exitCode: 42, exitSignal: null });
    assert.deepEqual(summary.command, [t.SUBJECT, ...t.steps('as-main say ready wait exit 42')]);
    assert.deepEqual(
      sampler.seen.spawn.map((event) => [event.pid, event.ppid, event.role, event.argv]),
      [[pid, process.pid, 'subject as-main', summary.command]],
    );
    assert.deepEqual([sampler.seen.exec.length, sampler.seen.exit.length, summary.processes.total], [0, 1, 1]);
    assert.equal(sampler.kill(), false);
  });

  it('with `trace`, gives the same exit code whether or not the system can trace', async () => {
    const { exitCode, processes, sources, gaps } = await t.launching('spawn [ ] reap exit 3', { trace: true }).done;
    const untraceable = t.WINDOWS || gaps.some(({ reason }) => reason.startsWith('trace-'));
    assert.deepEqual([exitCode, sources.includes('trace')], [3, !untraceable]);
    if (!untraceable) assert.deepEqual(processes, { total: 2, peak: 2, complete: true });
  });

  it('passes arguments, cwd and env as they are', async () => {
    const cwd = fs.realpathSync(t.scratchFolder());
    const args = ['', 'a b', '"quoted" \\', '$HOME %PATH% & |', 'ünï✓'];
    const code = 'console.log(JSON.stringify([process.cwd(), process.env.GIVEN, process.argv.slice(1)]))';
    const sampler = launch(process.execPath, ['-e', code, ...args], { cwd, env: { ...process.env, GIVEN: 'yes' } });
    assert.deepEqual(JSON.parse(await text(sampler.stdout)), [cwd, 'yes', args]);
    await sampler.done;
  });

  it('counts all of a command that ends before the second sample', async () => {
    const sampler = t.launching('burn 300 say ready wait usage wait', { intervalMs: 60_000 });
    await sampler.heard('ready');
    const askedMs = performance.now();
    sampler.proceed();
    const [usageMs] = await sampler.heard('usage');
    // Wine cannot give the times of a process that has ended.
    if (capabilities().sources.handleTimes === false) sampler.stop();
    else sampler.proceed();
    const { cpuMs, unattributedMs, sampling } = await sampler.done;
    // Its own count leaves out its exit, in which its one thread cannot use more time than passes.
    t.assertBetween(cpuMs, 0.9 * usageMs, usageMs + (performance.now() - askedMs) + t.TICKS_MS, 'the total');
    assert.deepEqual([unattributedMs, sampling.samples], [0, 2]);
  });

  it('delivers a signal that is sent before the command has started', async () => {
    const sampler = t.launching('hold');
    assert.equal(sampler.kill('SIGTERM'), true);
    const { exitCode, exitSignal } = await sampler.done;
    assert.deepEqual([exitCode, exitSignal], [null, 'SIGTERM']);
  });

  it('ends the capture on stop(), and not the command', async () => {
    const sampler = t.launching('wait say alive exit 5');
    assert.equal((await sampler.stop()).exitCode, null);
    sampler.proceed();
    await sampler.heard('alive');
    assert.equal((await sampler.exited).exitCode, 5);
  });

  it('ends with the command, and neither waits for nor kills what that left running', async () => {
    const sampler = t.launching('spawn [ repeat 3000 [ say child sleep 10 ] ] wait');
    const [pid] = await sampler.heard('child');
    await sampler.find(pid);
    sampler.proceed();
    assert.equal((await sampler.done).exitCode, 0);
    t.afterTest(() => t.killQuietly(pid));
    // Signal 0 would also reach a process that is dying, or a zombie.
    const heard = sampler.lines.length;
    await t.until(() => sampler.lines.length > heard + 5, 'the child to go on');
  });

  it('rejects with a code, and sends no event, when the command cannot be run', async () => {
    const folder = t.scratchFolder();
    const missing = t.observe(launch('no-such-program-here'));
    for (const promise of [missing.started, missing.exited, missing.done]) {
      await assert.rejects(promise, {
        code: 'ERR_COMMAND_NOT_FOUND',
        message: /^no-such-program-here: command not found/,
      });
    }
    assert.deepEqual(Object.values(missing.seen).flat(), []);

    const notes = path.join(folder, 'notes.txt');
    fs.writeFileSync(notes, 'not a program');
    await assert.rejects(launch(notes).done, { code: 'ERR_LAUNCH_FAILED' });
    await assert.rejects(launch(t.SUBJECT, { cwd: path.join(folder, 'nowhere') }).done, {
      code: 'ERR_LAUNCH_FAILED',
      message: /nowhere: no such directory/,
    });
  });

  it('leaves the command running when its host is killed', async () => {
    const host = t.converse(
      t.startNode(({ launch }, [file, ...args]) => void launch(file, args, { stdio: 'inherit' }), {
        input: [t.SUBJECT, ...t.steps('say ready wait say alive')],
      }),
    );
    await host.heard('ready');
    // Node closes its end of a child's standard input when the child exits.
    const { stdin } = host;
    host.stdin = null;
    host.kill('SIGKILL');
    await once(host, 'exit');
    stdin.end('\n');
    await host.heard('alive');
  });

  it('starts the command even if it is unref-ed at once', async () => {
    const host = t.startNode(({ launch }, file) => void launch(file, ['say', 'ran'], { stdio: 'inherit' }).unref(), {
      input: t.SUBJECT,
    });
    assert.match((await t.finished(host)).stdout, /^ran /);
  });

  it('spawns directly when the launcher cannot be run, and says what is lost', async () => {
    const root = t.copyPackage();
    for (const file of fs.readdirSync(root, { recursive: true })) {
      if (file.includes('procscope-launcher')) fs.rmSync(path.join(root, file));
    }
    const [summary, code] = await t.inNode(
      async ({ launch }, file) => [
        await launch(file, ['burn', '200', 'sleep', '200', 'exit', '4'], { intervalMs: 10 }).done,
        await launch('no-such-program-here').done.catch((error) => error.code),
      ],
      { root, input: t.SUBJECT, env: { PROCSCOPE_BINARIES: '' } },
    );
    assert.deepEqual([summary.exitCode, code], [4, 'ERR_COMMAND_NOT_FOUND']);
    t.assertBetween(summary.cpuMs, 170, 300, 'the total');
    assert.ok(summary.gaps.some(({ reason }) => reason === 'no-launcher'));
  });

  it('takes a child that ends a moment after the command for no orphan', async () => {
    const sampler = t.launching('spawn [ as-helper say ready sleep 100 ] wait');
    await sampler.heard('ready');
    sampler.stdin.end();
    const { leftRunning, findings } = await sampler.done;
    assert.deepEqual([leftRunning, findings], [[], []]);
  });
});
