const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { capabilities } = require('../..');
const t = require('../support');

const run = (flags, script, options) => t.cli(['run', ...flags, '--', t.SUBJECT, ...t.steps(script)], options);

function assertOneLine({ status, stdout, stderr }, expectedStatus, pattern) {
  assert.match(stderr, /^procscope: [^\n]*\n$/);
  assert.match(stderr, pattern);
  assert.deepEqual([status, stdout], [expectedStatus, '']);
}

describe('procscope run', () => {
  it("reports to standard error, writes JSON, and exits with the command's status", async () => {
    const json = path.join(t.scratchFolder(), 'summary.json');
    const { status, stdout, stderr } = await run(['--json', json, '--top', '3'], 'as-job say hello burn 300 exit 3');
    assert.equal(status, 3);
    assert.match(stdout, /^hello \d+ \d+\r?\n$/);
    assert.match(stderr, /[·|] exit 3 [·|]/);
    assert.match(stderr, /^subject as-job +1 +1 +1\+? +\d+ ms +~?[\d.]+%/m);
    assert.match(
      stderr,
      /^COSTLIEST PROCESSES[^]+^BUSIEST THREADS[^]+^CPU OVER TIME[^]+of CPU attributed[^]+procscope used/m,
    );
    assert.ok(!stderr.includes('\x1b'));
    const summary = JSON.parse(fs.readFileSync(json, 'utf8'));
    assert.deepEqual([summary.exitCode, summary.sampling.intervalMs], [3, 10]);
  });

  it('fails on a limit, and adds its report to a job summary', async () => {
    const markdown = path.join(t.scratchFolder(), 'summary.md');
    fs.writeFileSync(markdown, 'earlier\n');
    const flags = ['--limit', 'cpuMs=20ms', '--fail-on', 'limit', '--markdown', markdown];
    assert.equal((await run(flags, 'burn 100')).status, 123);
    assert.match(fs.readFileSync(markdown, 'utf8'), /^earlier\n#[^]+over its limit of 20 ms/);
  });

  it('ends the capture at --duration, and still waits for the command', async () => {
    const child = t.startCli(['run', '--duration', '100ms', '--interval', '5ms', t.SUBJECT, 'wait', 'exit', '6']);
    const result = t.finished(child);
    await once(child.stderr, 'data');
    child.stdin.write('\n');
    const { status, stderr } = await result;
    assert.equal(status, 6);
    assert.match(stderr, /still running/);
  });

  it('exits with 127 for a command that is not found', async () => {
    assertOneLine(await t.cli(['run', '--', 'no-such-program-here']), 127, /no-such-program-here: command not found/);
  });

  it('refuses bad flags in one line, before it starts anything', async () => {
    const folder = t.scratchFolder();
    const cases = [
      [['--duration', '30'], /'30' is invalid. Give a number and a unit/],
      [['--interval', '0.1ms'], /Give from 1 ms/],
      [['--budget', '0'], /--budget.* is invalid/],
      [['--json', path.join(folder, 'nowhere', 'x.json')], /cannot write .*x.json: no such file or directory; choose/],
      [['--role', 'worker'], /--role.* is invalid. Give a name/],
      [['--role', 'worker='], /Give a name/],
      [['--role', '7=x'], /Give a name that is no number/],
      [['--role', 'worker=('], /no regular expression: (Unterminated group|missing \))/],
      [['--role', 'a=x', '--role', 'a=y'], /Give each name once/],
      [['--json', folder], /it is a directory/],
      [['--jsn'], /unknown option '--jsn' \(Did you mean --json\?\)/],
    ];
    await t.each(cases, async ([flags, pattern]) => assertOneLine(await run(flags, 'say started'), 125, pattern));
    assertOneLine(await t.cli(['run']), 125, /say what to run/);
  });

  it('leaves an existing output alone when it has nothing to write', async () => {
    const json = path.join(t.scratchFolder(), 'summary.json');
    fs.writeFileSync(json, 'precious');
    const { status } = await t.cli(['run', '--json', json, '--', 'no-such-program-here']);
    assert.deepEqual([status, fs.readFileSync(json, 'utf8')], [127, 'precious']);
  });
});

describe('procscope attach', () => {
  it('reports on pids for a duration, and names one that is dead', async () => {
    const [busy, dead] = [t.start('as-busy burn 1e9'), t.start('exit 0')];
    await once(dead, 'close');
    const { status, stdout, stderr } = await t.cli(['attach', busy.pid, dead.pid, '--duration', '0.3s']);
    assert.deepEqual([status, stderr], [0, '']);
    assert.match(stdout, /^subject as-busy +1 +1 /m);
    assert.ok(stdout.includes(`no process has pid ${dead.pid}`));
  });

  it('takes fewer samples to stay within --budget, and gives the rate that threads got', async () => {
    const busy = t.start('say ready burn 1e9');
    await busy.heard('ready');
    // Windows tells a thread's own time in steps, and one step pays for some hundreds of samples.
    const seconds = t.WINDOWS ? 2 : 0.7;
    const within = async (budget) => {
      const flags = ['--interval', '1ms', '--duration', `${seconds}s`, '--budget', budget, '--json', '-'];
      const { stdout, stderr } = await t.cli(['attach', busy.pid, ...flags]);
      return { ...JSON.parse(stdout).sampling, stderr };
    };
    const [tight, loose] = [await within('0.1%'), await within('50')];
    assert.ok(tight.throttled > 0 && tight.samples < loose.samples / 2, `${tight.samples} of ${loose.samples}`);
    t.assertBetween(tight.threadReadingsPerSecond, 0.1, tight.samples / seconds, 'the readings a second');
    assert.doesNotMatch(tight.stderr, /1,000 (a|per) s/);
  });

  it('finds a name, and keeps standard output for --json -', async () => {
    const name = `named-${process.pid}x`;
    const program = path.join(t.scratchFolder(), name + path.extname(t.SUBJECT));
    fs.copyFileSync(t.SUBJECT, program);
    await t.converse(t.spawnOwned(program, t.steps('say ready hold'))).heard('ready');
    const { stdout, stderr } = await t.cli(['attach', '--name', name, '--duration', '50ms', '--json', '-']);
    assert.equal(JSON.parse(stdout).processes.total, 1);
    assert.ok(stderr.startsWith(name));
  });

  it('says in one line what is wrong with a target', async () => {
    const cases = [
      [[4194300], /no process has pid 4194300; check/],
      [['nomad'], /use --name/],
      [['--name', 'no-such-program-here'], /no process is named/],
      [['--name', 'vmmemWSL'], /run procscope inside WSL/],
      [
        ['--service', 'no-such-service-here'],
        t.MACOS ? /launchd cannot be followed/ : /no running service is named no-such-service-here; start it/,
      ],
      [[1, '--service', 'nomad'], /give only one of/],
      [[], /say what to watch/],
    ];
    await t.each(cases, async ([args, pattern]) => assertOneLine(await t.cli(['attach', ...args]), 2, pattern));
  });
});

describe('procscope top', () => {
  it('prints plain frames into a pipe, until nobody reads them', async () => {
    const root = t.start('as-parent spawn [ as-child hold ] spawn [ as-child say ready burn 1e9 ] hold');
    await root.heard('ready');
    const child = t.startCli(['top', root.pid, '--refresh', '200ms']);
    let text = '';
    child.stdout.setEncoding('utf8').on('data', (more) => (text += more));
    await t.until(() => text.split('ROLE').length > 2);
    child.stdout.destroy();
    assert.deepEqual(await once(child, 'exit'), [0, null]);
    assert.match(text, /^subject as-parent +\d+ +0% .*\n {2}subject as-child +[×x]2 +\d+.*[█#]/m);
    assert.ok(!text.includes('\x1b'));
  });
});

describe('--role', () => {
  const flags = ['--role', 'never=--type=none', '--role', 'first=as-(job|task)', '--role', 'second=subject'];

  it('names what run starts, by the first pattern that matches', async () => {
    const output = path.join(t.scratchFolder(), 'capture.ndjson');
    const { stderr } = await run([...flags, '--output', output], 'as-job burn 100');
    assert.match(stderr, /^first +1 +1 /m);
    assert.match((await t.cli(['report', output])).stdout, /^first +1 +1 /m);
  });

  it('is taken by attach and top', async () => {
    const root = t.start('as-task say ready hold');
    await root.heard('ready');
    await t.each([['attach'], ['top', '--refresh', '200ms']], async (command) => {
      const { stdout } = await t.cli([...command, root.pid, ...flags, '--duration', '1s']);
      assert.match(stdout, /^first +\d/m);
    });
  });

  // Node cannot connect to a socket under Wine.
  if (capabilities().platform.kind !== 'wine') {
    it('is taken by serve', async () => {
      const root = t.start('as-task say ready hold');
      await root.heard('ready');
      const agent = t.startCli(['serve', root.pid, ...flags, '--listen', '127.0.0.1:0']);
      let said = '';
      agent.stderr.on('data', (text) => (said += text));
      const [url] = await t.until(() => /http:\S+\/metrics/.exec(said));
      assert.match(await (await fetch(url)).text(), /role="first"/);
    });
  }

  it('is refused in one line by each command if it is bad', async () => {
    await t.each(['attach', 'top', 'serve'], async (command) =>
      assertOneLine(await t.cli([command, process.pid, '--role', 'a=[']), 2, /no regular expression/),
    );
  });
});

describe('procscope doctor', () => {
  it('explains each missing source, and passes its own checks', async () => {
    const { status, stdout } = await t.cli(['doctor', '--json']);
    const { platform, sources, missing, checks, measuredStepMs, pace } = JSON.parse(stdout);
    assert.deepEqual([status, checks.filter(({ passed }) => !passed)], [0, []]);
    const ofWindows = [...(sources.cycleTimes ? ['cycles'] : []), 'listing', 'calls', 'service'];
    assert.deepEqual(
      checks.map(({ name }) => name),
      ['total', 'kernel', 'first thread', 'second thread', 'memory', 'child', ...(t.WINDOWS ? ofWindows : [])],
    );
    assert.ok(pace.sampleCostMs > 0 && pace.samplesPerSecond > 0 && pace.threadReadingsPerSecond > 0);
    assert.deepEqual({ platform, sources }, { platform: capabilities().platform, sources: capabilities().sources });
    assert.deepEqual(
      missing.map(({ source }) => source),
      Object.keys(sources).filter((name) => !sources[name]),
    );
    for (const { cost, remedy } of missing) assert.ok(cost && remedy);
    t.assertBetween(measuredStepMs, 0.01, 100, 'the measured step');
  });
});

describe('procscope --help', () => {
  it('explains in full the options that the short form only names', async () => {
    const [short, full] = await Promise.all([t.cli(['attach', '--help']), t.cli(['help', 'attach'])]);
    const named = short.stdout.match(/--[a-z-]+/g);
    assert.ok(named.includes('--keep-files'));
    for (const flag of named) assert.match(full.stdout, new RegExp(`^  ${flag} .*  [a-z]`, 'm'));
  });

  it('fits a screen, with examples, for each command', async () => {
    const commands = [[], ['run'], ['attach'], ['top'], ['report'], ['compare'], ['serve'], ['doctor']];
    await t.each(commands, async (command) => {
      const { status, stdout } = await t.cli([...command, '--help']);
      assert.equal(status, 0);
      assert.match(stdout, /^(.{0,80}\r?\n){1,23}$/);
      assert.match(stdout, new RegExp(`^Examples:\n  procscope ${command[0] ?? ''}`, 'm'));
    });
  });
});
