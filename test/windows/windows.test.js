// What only Windows has. These run on Windows, or under Wine with `npm run suite -- windows`.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { text } = require('node:stream/consumers');
const { capabilities, launch, snapshot, watch } = require('../..');
const t = require('../support');
const { diagnose } = require('../support/workloads');

describe('Windows', () => {
  it('uses no source that Wine only pretends to have', () => {
    const { platform, sources } = capabilities();
    for (const name of ['handleTimes', 'cycles', 'commandLines', 'threadStates', 'io', 'faults', 'descriptors']) {
      assert.equal(sources[name], platform.kind === 'windows', name);
    }
    assert.ok(sources.threadTimes && sources.handleMemory && (sources.cycles || !sources.cycleTimes));
  });

  it('counts every brief descendant of a launched command', async () => {
    const summary = await t.launching('repeat 20 [ spawn [ as-brief ] reap ]', { intervalMs: 1000 }).done;
    assert.deepEqual([summary.processes.total, summary.gaps, summary.processes.complete], [21, [], true]);
    assert.equal(t.roleNamed(summary, 'subject as-brief').total, 20);
  });

  // Under Wine, a process that has no thread yet looks like one that has exited with the code STILL_ACTIVE.
  it('takes no process that is still being created for one that has ended', async () => {
    const sampler = t.launching('haltingly [ repeat 10 [ spawn [ exit 7 ] reap ] ]', {
      intervalMs: 1,
      cpuBudgetPercent: 100,
    });
    const codes = [];
    sampler.on('exit', ({ exitCode }) => codes.push(exitCode));
    await sampler.done;
    assert.deepEqual(codes.sort(), [0, ...Array(10).fill(7)]);
  });

  it('sees a child exit with the code that means STILL_ACTIVE', async () => {
    const sampler = t.launching('spawn [ exit 259 ] reap wait');
    const [{ exitCode }] = await once(sampler, 'exit');
    sampler.proceed();
    assert.deepEqual([exitCode, (await sampler.done).exitCode], [259, 0]);
  });

  it('lets a child break away from the job', async () => {
    const sampler = t.launching('break-away [ say free wait ] reap');
    await sampler.find((await sampler.heard('free'))[0]);
    sampler.proceed();
    assert.equal((await sampler.done).exitCode, 0);
  });

  it('passes on an exit code of 32 bits', async () => {
    assert.equal((await t.launching(['exit', String(0xc0000005)]).done).exitCode, 0xc0000005);
    assert.equal((await t.cli(['run', t.SUBJECT, 'exit', 0xc0000005])).status, 0xc0000005);
  });

  it('finds a .cmd file on the PATH, and keeps its arguments from being commands', async () => {
    const folder = path.join(t.scratchFolder(), 'my tools');
    fs.mkdirSync(folder);
    fs.writeFileSync(path.join(folder, 'tool.cmd'), `@"${t.SUBJECT}" say %1 say %2\r\n@exit /b 7\r\n`);
    const sampler = launch('tool', ['two words', 'a&echo injected'], { env: { ...process.env, PATH: folder } });
    assert.match(await text(sampler.stdout), /^two words \d+ \d+\r?\na&echo injected \d+ \d+\r?\n$/);
    const summary = await sampler.done;
    assert.equal(summary.exitCode, 7);
    t.roleNamed(summary, 'cmd tool.cmd');
    assert.throws(() => launch(path.join(folder, 'tool'), ['a\nb']), { code: 'ERR_INVALID_ARGUMENT' });
  });

  it('looks on the PATH that the command gets, where there is a Path too', async () => {
    const [Path, PATH] = [3, 4].map((code) => {
      const folder = t.scratchFolder();
      fs.writeFileSync(path.join(folder, 'tool.cmd'), `@exit /b ${code}\r\n`);
      return folder;
    });
    const { exitCode } = await launch('tool', { env: { Path, SystemRoot: process.env.SystemRoot, PATH } }).done;
    assert.equal(exitCode, 4);
  });

  it('terminates the command for a signal that Node cannot send', async () => {
    const sampler = t.launching('say ready hold');
    await sampler.heard('ready');
    assert.equal(sampler.kill('SIGHUP'), true);
    assert.equal((await sampler.done).exitSignal, 'SIGHUP');
  });

  it('gives Ctrl-C to the command, and still reports', async () => {
    // A console of its own keeps the event from the tests.
    const args = ['on-new-console', '[', process.execPath, t.CLI, 'run', t.SUBJECT, 'interrupt', 'hold', ']'];
    const { status, stderr } = await t.finished(t.spawnOwned(t.SUBJECT, args));
    assert.match(stderr, new RegExp(`exit ${status} [^]+ROLE`));
    assert.ok(status === 0xc000013a || capabilities().platform.kind === 'wine');
  });

  it('matches a name whatever its case and .exe', async () => {
    const child = t.start('as-named say ready hold');
    await child.heard('ready');
    for (const name of ['SUBJECT AS-NAMED', 'subject as-named.Exe']) {
      assert.deepEqual(
        (await snapshot({ name })).processes.map(({ pid }) => pid),
        [child.pid],
      );
    }
  });

  it('names the process of a thread id (case 18)', async () => {
    const child = t.start('say ready hold');
    const [pid, tid] = await child.heard('ready');
    await assert.rejects(watch(tid).done, { code: 'ERR_NOT_A_PROCESS', message: new RegExp(`process ${pid};`) });
  });

  it('finds the spin, and says what evidence is missing', async () => {
    const [finding, ...others] = (await diagnose('spin.js')).findings;
    const seesWork = capabilities().sources.io;
    assert.deepEqual([finding.kind, finding.syscall, others], ['kernel-spin', null, []]);
    assert.match(finding.role, /^plugin/);
    assert.match(finding.message, /Add --syscalls/);
    assert.deepEqual(
      [finding.severity, /cannot be seen here/.test(finding.message)],
      seesWork ? ['warning', false] : ['note', true],
    );
  });

  it('takes access violations for crashes', async () => {
    const { findings } = await t.launching(`repeat 4 [ spawn [ as-faulty exit ${0xc0000005 | 0} ] reap ]`).done;
    assert.deepEqual(
      findings.map(({ kind, severity, evidence }) => [kind, severity, evidence.processes, evidence.exitCode]),
      [['crash', 'warning', 4, 0xc0000005]],
    );
  });

  it('writes only ASCII into a pipe, and JSON that means the same', async () => {
    const { stdout, stderr } = await t.cli(['run', '--json', '-', t.SUBJECT, 'burn', 300, 'as-\u00e9\u00b7']);
    assert.match(stderr.replaceAll('\u00e9', ''), /^[\0-\x7f]+OVER TIME[\0-\x7f]+#[\0-\x7f]+$/);
    assert.match(stdout, /^[\0-\x7f]+$/);
    assert.equal(JSON.parse(stdout).command.at(-1), 'as-\u00e9\u00b7');
  });

  it('finds a storm of 120 plugins', async function () {
    this.timeout(120_000);
    const storm = (await diagnose('storm.js', 120)).findings.find(({ kind }) => kind === 'process-storm');
    assert.deepEqual([storm.evidence.peak, storm.evidence.parentRole], [120, 'node storm.js']);
  });
});
