const assert = require('node:assert/strict');
const fs = require('node:fs');
const { capabilities } = require('../..');
const t = require('../support');
const { launchAndCollect, reasons, usageIn, withSetIdSubject } = require('../support/linux');

describe('process events', () => {
  beforeEach(function () {
    const paranoid = Number(fs.readFileSync('/proc/sys/kernel/perf_event_paranoid', 'utf8'));
    t.requires(this, capabilities().sources.processEvents && paranoid <= 2, 'perf events for ordinary users');
  });

  it('make 1,000 runs of true 1,000 processes, for an ordinary user', async () => {
    const user = t.asOrdinaryUser();
    const script = `i=0; while [ $i -lt 1000 ]; do /bin/true; i=$((i + 1)); done; exec ${user.subject} usage`;
    const { summary, output, exits } = await t.inNode(launchAndCollect, { ...user, input: [{}, 'sh', '-c', script] });

    assert.deepEqual(summary.processes, { total: 1001, peak: 2, complete: true });
    assert.equal(t.roleNamed(summary, 'true').total, 1000);
    t.assertWithin(5, summary.cpuMs, usageIn(output), 'the total');
    assert.equal(exits.filter(({ name, cpuMs }) => name === 'true' && cpuMs > 0).length, 1000);
  });

  it('report each fork, exec and exit in order, with its own time, between two samples', async () => {
    const sampler = t.launching('sleep 50 fork [ burn 20 exec [ burn 20 become /bin/true ] ] reap sleep 50', {
      intervalMs: 60_000,
    });
    const events = [];
    for (const name of ['spawn', 'exec', 'exit'])
      sampler.on(name, (event) => event.id === 2 && events.push({ ...event, event: name }));
    const { durationMs } = await sampler.done;

    assert.deepEqual(
      events.map(({ event, name }) => `${event} ${name}`),
      ['spawn subject', 'exec subject', 'exec true', 'exit true'],
    );
    t.assertBetween(events[0].timeMs, 50, events[1].timeMs - 19, 'its birth');
    t.assertBetween(events[3].timeMs, events[1].timeMs + 19, durationMs - 50, 'its end');
    t.assertBetween(events[3].cpuMs, 38, 60, 'its CPU time');
  });

  it('count children that nobody waits for, and daemons, which are listed if they are left running', async () => {
    const script =
      'fork [ fork [ exec [ as-daemon burn 100 say daemon hold ] ] ] reap ignore-children repeat 50 [ fork [ burn 4 ] reap ] wait';
    const sampler = t.launching(script, { intervalMs: 200 });
    const [pid] = await sampler.heard('daemon');
    sampler.proceed();
    const summary = await sampler.done;

    assert.deepEqual([summary.processes.total, summary.processes.complete], [53, true]);
    t.assertBetween(summary.cpuMs, 295, 380, 'the total');
    assert.deepEqual(
      summary.leftRunning.map((left) => [left.pid, left.role]),
      [[pid, 'subject as-daemon']],
    );
    assert.equal(process.kill(pid, 0), true);
  });

  it('are used by watch on a small tree, and not on one with too many threads', async () => {
    const root = t.start('thread [ wait repeat 50 [ fork [ ] reap ] say done hold ] hold');
    const sampler = await t.watching(root, { intervalMs: 1000 });
    root.proceed();
    await root.heard('done');
    assert.deepEqual((await sampler.stop()).processes, { total: 51, peak: 2, complete: true });

    const crowd = t.start('repeat 400 [ thread [ hold ] ] say ready hold');
    await crowd.heard('ready');
    const summary = await (await t.watching(crowd)).stop();
    assert.deepEqual([reasons(summary), summary.processes.complete], [['events-no-room'], false]);
  });

  it('leave the time of brief children with them on a kernel that gives none at exit', async () => {
    const { summary, output, exits, samples } = await t.inNode(launchAndCollect, {
      env: { PROCSCOPE_DISABLE: 'exitTimes' },
      input: [{}, 'sh', '-c', `for i in $(seq 200); do ${t.SUBJECT} burn 1; done; exec ${t.SUBJECT} usage`],
    });
    assert.deepEqual([summary.sources.includes('exitTimes'), summary.processes.complete], [false, true]);
    t.assertWithin(8, summary.cpuMs, usageIn(output), 'the total');
    const childrenMs = exits.reduce((sum, { id, cpuMs }) => sum + (id === 1 ? 0 : cpuMs), 0);
    t.assertBetween(childrenMs, 200, summary.cpuMs, "the children's time");
    const withLastChild = samples.find(({ exits }) => exits >= 200);
    t.assertBetween(withLastChild.unattributedMs, 0, 0.03 * summary.cpuMs, 'the time with no owner');
    // What was cut from the user and kernel time of reaped children comes at the end, perhaps after the last child.
    t.assertBetween(summary.unattributedMs - withLastChild.unattributedMs, 0, t.TICKS_MS, 'the time that came later');
  });

  it('can be turned off', async () => {
    const sampler = t.launching('say ready wait', { processEvents: false });
    await sampler.heard('ready');
    const targets = fs
      .readdirSync('/proc/self/fd')
      .map((fd) => fs.existsSync(`/proc/self/fd/${fd}`) && fs.readlinkSync(`/proc/self/fd/${fd}`));
    assert.ok(!targets.includes('anon_inode:[perf_event]'));
    const { sources, processes, gaps } = await sampler.stop();
    assert.deepEqual([sources.includes('processEvents'), processes.complete, gaps], [false, false, []]);
  });

  it('give way to polling when they are refused, and the report says how to get them', async () => {
    const command = [t.CLI, 'run', '--json', '-', t.SUBJECT, ...t.steps('repeat 100 [ fork [ burn 5 ] reap ] usage')];
    const { stdout, stderr } = await t.finished(
      t.spawnOwned(t.SUBJECT, ['refuse', 'perf', 'become', process.execPath, ...command]),
    );
    const summary = JSON.parse(stdout.slice(stdout.indexOf('{')));
    assert.deepEqual([reasons(summary), summary.processes.complete], [['events-refused'], false]);
    t.assertWithin(5, summary.cpuMs, usageIn(stdout), 'the total');
    assert.match(stderr, /brief processes are missing[^]+perf_event_paranoid=2/);
    assert.match(summary.gaps[0].message, /--cap-add PERFMON.*The cause: .*seccomp/);
  });

  it('are read in time whatever the interval and the budget, so the number at once is true', async () => {
    const script = 'repeat 8 [ fork [ repeat 600 [ fork [ burn 0.3 ] reap ] ] ] reap-all';
    const { processes, gaps } = await t.launching(script, { intervalMs: 60_000, cpuBudgetPercent: 0.1 }).done;
    assert.deepEqual([gaps, processes.total, processes.complete], [[], 4809, true]);
    t.assertBetween(processes.peak, 10, 17, 'the most at once');
  });

  it('say so when a ring overflows, and lose neither the total nor a live process', async () => {
    const script = `one-core say ready wait repeat 4000 [ fork [ ] reap ] spawn [ as-late say late hold ] usage hold`;
    const host = t.converse(t.startCli(['run', '--json', '-', t.SUBJECT, ...t.steps(script)]));
    const result = t.finished(host);
    await host.heard('ready');
    host.kill('SIGSTOP');
    host.proceed();
    const [usageMs] = await host.heard('usage');
    const [late] = await host.heard('late');
    host.kill('SIGCONT');
    host.kill('SIGTERM');
    await t.until(() => host.exitCode !== null);
    t.killQuietly(late);
    const { stdout } = await result;
    const summary = JSON.parse(stdout.slice(stdout.indexOf('{')));
    assert.deepEqual([reasons(summary), summary.processes.complete], [['events-lost'], false]);
    t.assertBetween(summary.processes.peak, 1, 2, 'the most at once');
    t.assertBetween(summary.processes.total, 1000, 4000, 'the processes that were seen');
    t.assertWithin(5, summary.cpuMs, usageMs, 'the total');
    assert.equal(t.roleNamed(summary, 'subject as-late').total, 1);
  });

  it('poll a set-id child, and say that its brief children are missing', async function () {
    const [user, setId] = withSetIdSubject(this);
    const script = `fork [ become ${setId} as-hidden burn 200 fork [ burn 200 ] reap ] reap usage`;
    const { summary, output } = await t.inNode(launchAndCollect, {
      ...user,
      input: [{}, user.subject, ...t.steps(script)],
    });

    assert.deepEqual([reasons(summary), summary.processes], [['set-id'], { total: 3, peak: 3, complete: false }]);
    t.assertWithin(6, summary.cpuMs, usageIn(output), 'the total');
    assert.ok(
      t.roleNamed(summary, 'subject-set-id as-hidden').cpuMs > 350,
      JSON.stringify(summary.roles.map(({ name, cpuMs }) => [name, cpuMs])),
    );
  });

  it("do not take the next owner of a set-id child's pid for that child (case 7)", async function () {
    const [, setId] = withSetIdSubject(this);
    const script = `next-pid 500 fork [ become ${setId} as-hidden sleep 300 ] reap
      next-pid 500 fork [ become ${t.SUBJECT} as-next burn 1 ] reap`;
    const { summary } = await t.inNode(launchAndCollect, {
      wrapper: t.IN_PID_NAMESPACE,
      input: [{}, t.SUBJECT, ...t.steps(script)],
    });
    assert.deepEqual([reasons(summary), summary.processes.total], [['set-id'], 3]);
    assert.equal(t.roleNamed(summary, 'subject-set-id as-hidden').total, 1);
  });

  it('leave it to polling to find the daemon of a set-id program that ends at once', async function () {
    const [user, setId] = withSetIdSubject(this);
    const script = `sleep 20 fork [ become ${setId} as-daemon fork [ sleep 1500 ] ] reap sleep 400`;
    const { summary } = await t.inNode(launchAndCollect, {
      ...user,
      input: [{ intervalMs: 100 }, user.subject, ...t.steps(script)],
    });
    assert.deepEqual(summary.processes.complete, false);
    assert.deepEqual(
      summary.leftRunning.map(({ role }) => role),
      ['subject-set-id as-daemon'],
    );
  });
});
