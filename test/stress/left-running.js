const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: delay } = require('node:timers/promises');
const { replay } = require('../..');
const { toEnvironment } = require('../../dist/cli/on-finding/handler');
const t = require('../support');

const lines = (file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n').slice(0, -1) : []);
const isAlive = (pid) => fs.existsSync(`/proc/${pid}`) && t.statFields(pid)[0] !== 'Z';
/** Each is a warning from the first sample on. */
const [MEMORY, CPU, TIME] = ['rssBytes=1', 'cpuMs=1', 'durationMs=1'].map((limit) => ['--limit', limit]);

function attach(pid, command, ...flags) {
  const cwd = t.scratchFolder();
  const child = t.startCli(['attach', pid, '--interval', '50ms', '--on-finding', command, ...flags.flat()], { cwd });
  const watch = { child, cwd, result: t.finished(child), said: '' };
  child.stderr.on('data', (text) => (watch.said += text));
  return Object.assign(watch, {
    logged: (count) => t.until(() => lines(`${cwd}/log`).length >= count && lines(`${cwd}/log`), `${count} lines`),
    says: (pattern) => t.until(() => pattern.test(watch.said), pattern),
    interrupt: () => process.kill(-child.pid, 'SIGINT'),
  });
}

describe('attach --on-finding', () => {
  t.sideBySide((it) => {
    it('saves the recent past, and names the busy thread in variables that stay text', async () => {
      const subject = t.start('burn 300 thread [ say busy spin 1e5 ] hold');
      const [pid, tid] = await subject.heard('busy');
      const command =
        'printf "%s\\n" $PROCSCOPE_KIND $PROCSCOPE_PID $PROCSCOPE_TID "$PROCSCOPE_ROLE" $PROCSCOPE_FILE >>log';
      const flags = ['--keep', '2s', '--output', 'a.ndjson.gz', '--role', '$(touch x)\n`id`=.'];
      const watch = attach(pid, command, flags, '--limit', 'durationMs=2.5s');
      const [kind, ...rest] = await watch.logged(5);
      subject.kill('SIGKILL');
      assert.equal((await watch.result).status, 0);
      assert.deepEqual([kind, ...rest.slice(0, 3)], ['limit', `${pid}`, `${tid}`, '$(touch x)\\n`id`']);
      assert.match(rest[3], /^\/.*\/a-\d{8}T\d{6}Z-1-limit\.ndjson\.gz$/);
      assert.ok(!fs.existsSync(`${watch.cwd}/x`));
      for (const file of [rest[3], `${watch.cwd}/a.ndjson.gz`]) {
        const { durationMs, fromMs } = await replay(file);
        assert.ok(fromMs > 0 && durationMs > 0 && durationMs <= 2000, `${durationMs} ms from ${fromMs}`);
      }
    });

    it('takes a fault that comes back for a new one, and one that lasts for the same', async () => {
      const subject = t.start('repeat 2 [ fork [ wait ] reap wait ] hold');
      const flags = ['--keep', '1s', '--output', 'a', '--limit', 'processes=1'];
      const watch = attach(subject.pid, 'echo "$PROCSCOPE_MESSAGE" >>log', flags, TIME);
      await watch.logged(2);
      subject.proceed();
      await watch.says(/\(processes\) has not been seen for 2.00 s/);
      subject.proceed();
      await watch.logged(3);
      watch.interrupt();
      await watch.result;
      const names = lines(`${watch.cwd}/log`).map((line) => /\((\w+)\)/.exec(line)[1]);
      assert.deepEqual(names.sort(), ['durationMs', 'processes', 'processes']);
    });

    it('takes no fault for a new one after procscope has stood still, and outlasts a hang-up', async () => {
      const watch = attach(t.start('hold').pid, 'echo >>log', '--keep', '1s', '--output', 'a', '--json', 'b', MEMORY);
      await watch.logged(1);
      for (const signal of ['SIGHUP', 'SIGSTOP']) watch.child.kill(signal);
      // Longer than a fault must be gone.
      await delay(2500);
      watch.child.kill('SIGCONT');
      await delay(1000);
      watch.interrupt();
      assert.equal((await watch.result).status, 0);
      const { durationMs, marks } = JSON.parse(fs.readFileSync(`${watch.cwd}/b`, 'utf8'));
      assert.deepEqual([durationMs > 3000, marks.length], [true, 1]);
    });

    it('hands over the process that is large now, and not the one that was', async () => {
      const subject = t.start(
        'spawn [ as-first alloc 60 say first wait ] reap wait spawn [ as-second alloc 60 say second hold ] reap',
      );
      const [first] = await subject.heard('first');
      const flags = ['--keep', '1s', '--output', 'a', '--limit', 'rssBytes=40MB'];
      const watch = attach(subject.pid, 'echo "$PROCSCOPE_ROLE $PROCSCOPE_PID" >>log', flags);
      await watch.logged(1);
      subject.proceed();
      await watch.says(/has not been seen/);
      subject.proceed();
      const [second] = await subject.heard('second');
      assert.deepEqual(await watch.logged(2), [`subject as-first ${first}`, `subject as-second ${second}`]);
    });

    it('runs one at a time, outlasts one that hangs or fails, and bounds its files', async () => {
      const subject = t.start('repeat 1e4 [ burn 1 sleep 50 ]');
      const command =
        'if [ -e log ]; then kill -0 $(cat pid) 2>&-; echo $? >>log; exit 7; fi; echo $$ >pid; echo first >log; sleep 99';
      const flags = ['--keep', '1s', '--keep-files', 2, '--output', 'a.ndjson', '--on-finding-timeout', '1s'];
      const watch = attach(subject.pid, command, flags, MEMORY, CPU, TIME);
      assert.deepEqual(await watch.logged(3), ['first', '1', '1']);
      await watch.says(/has run for 1.00 s[^]+status 7[^]+status 7/);
      assert.equal(fs.readdirSync(watch.cwd).filter((name) => name.startsWith('a-')).length, 2);
      watch.interrupt();
      assert.equal((await watch.result).status, 0);
    });

    it('reports at Ctrl-C and lets the command run, and ends it and its orphans at a second one', async () => {
      const watch = attach(
        t.start('hold').pid,
        'pid=$(sleep 99 >&2 & echo $!); echo $pid >>log; sleep 99',
        MEMORY,
        TIME,
      );
      const [pid] = await watch.logged(1);
      const reported = once(watch.child.stdout, 'data');
      watch.interrupt();
      await Promise.all([reported, watch.says(/waiting for/)]);
      assert.ok(isAlive(pid));
      watch.interrupt();
      assert.equal((await watch.result).status, 0);
      assert.deepEqual([isAlive(pid), lines(`${watch.cwd}/log`).length], [false, 1]);
    });

    for (const more of ['', '--no-process-events']) {
      it(`leaves the command out of a tree that holds procscope ${more}`, async () => {
        const cwd = t.scratchFolder();
        const command = `${t.SUBJECT} as-handler burn 300 repeat 150 [ fork [ burn 2 ] reap ]; kill -INT $PPID`;
        const script = `exec "$0" "$1" attach $$ ${more} --limit rssBytes=1 --output a --json b --on-finding "$2"`;
        const { status } = await t.finished(
          t.spawnOwned('sh', ['-c', script, process.execPath, t.CLI, command], { cwd }),
        );
        const summary = JSON.parse(fs.readFileSync(`${cwd}/b`, 'utf8'));
        assert.deepEqual([status, summary.processes.total, summary.briefChildren], [0, 1, []]);
        t.assertBetween(summary.cpuMs - summary.roles[0].cpuMs, -1, 1, "the time that is not procscope's");
        assert.deepEqual(await replay(`${cwd}/a`), summary);
      });
    }
  });

  it('tames values that would break a spawn, or be run by cmd.exe', () => {
    const { PROCSCOPE_A, PROCSCOPE_B } = toEnvironment({ A: 'a\0b&c', B: 'x'.repeat(1e6) }, false);
    assert.deepEqual([PROCSCOPE_A, PROCSCOPE_B.length], ['a\\x00b&c', 1000]);
    assert.deepEqual(toEnvironment({ A: 'a"&b%', B: undefined }, true), { PROCSCOPE_A: 'a__b_', PROCSCOPE_B: '' });
  });

  it('refuses at the start what would fail or mislead at night', () => {
    const cwd = t.scratchFolder();
    fs.writeFileSync(path.join(cwd, 'log'), '');
    const cases = {
      '--keep 1m': /needs --output/,
      '--keep 1m --output /dev/null': /ordinary file/,
      '--keep 1m --output no/a': /cannot write/,
      '--keep 1m --output a --html b': /--html does not go with --keep/,
      '--keep 1m --output a --log log': /--log does not go with --keep/,
      '--keep-files 3 --output a': /needs --keep/,
      '--on-finding-timeout 1s': /needs --on-finding/,
    };
    return t.each(Object.entries(cases), async ([flags, message]) => {
      const { status, stderr } = await t.cli(['attach', process.pid, ...flags.split(' ')], { cwd });
      assert.match(stderr, message);
      assert.deepEqual([status, fs.readdirSync(cwd)], [2, ['log']]);
    });
  });

  it('keeps the whole machine, and leaves the command out of it', async function () {
    t.requiresNamespaces(this);
    const cwd = t.scratchFolder();
    const command = `${t.SUBJECT} as-handler burn 100 sleep 600; cp "$PROCSCOPE_FILE" saved; kill -INT $PPID`;
    const flags = ['--all', '--keep', '1m', '--output', 'a.gz', '--markdown', 'b', '--on-finding', command, ...TIME];
    const [unshare, ...words] = [...t.IN_PID_NAMESPACE, 'sh', '-c', '"$@"; exit $?', 'sh', process.execPath, t.CLI];
    const { status, stderr } = await t.finished(t.spawnOwned(unshare, [...words, 'attach', ...flags], { cwd }));
    assert.equal(status, 0, stderr);
    for (const file of ['saved', 'a.gz']) {
      const { machine, processes, findings } = await replay(path.join(cwd, file));
      assert.deepEqual([machine !== null, processes.total, findings[0].kind], [true, 1, 'limit']);
    }
    assert.match(fs.readFileSync(`${cwd}/b`, 'utf8'), /the whole machine[^]+\(durationMs\)/);
  });
});
