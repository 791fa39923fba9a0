// Cases that need a PID namespace or a /proc mount of their own.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const { snapshot } = require('../..');
const t = require('../support');

const UNSHARE = t.IN_PID_NAMESPACE;

/** Runs a subject under `watch`, and lets it past one `wait` each time that a child has been seen to use CPU time. */
async function watchChildren({ watch }, [processEvents, file, ...args]) {
  const root = require('node:child_process').spawn(file, args);
  const sampler = watch(root, { intervalMs: 10, processEvents });
  const events = [];
  const released = new Set();
  const samples = [];
  for (const name of ['spawn', 'exit'])
    sampler.on(name, ({ pid, id }) => pid !== root.pid && events.push([name, pid, id]));
  sampler.once('sample', () => root.stdin.write('\n'));
  sampler.on('sample', (sample) => {
    samples.push(sample);
    for (const { id, pid, cpuMs } of sample.active) {
      if (pid !== root.pid && cpuMs >= 80 && !released.has(id) && released.add(id)) root.stdin.write('\n');
    }
  });
  return { summary: await sampler.done, events, samples };
}

function itEachWay(title, check) {
  t.sideBySide((it) => {
    it(`${title}, with process events`, () => check(true));
    it(`${title}, by polling`, () => check(false));
  });
}

describe('in namespaces', () => {
  beforeEach(function () {
    t.requiresNamespaces(this);
  });

  itEachWay('finds children with lower pids than their parent, and across the wrap (case 6)', async (processEvents) => {
    const lastPid = Number(fs.readFileSync('/proc/sys/kernel/pid_max', 'utf8')) - 1;
    const script = `wait next-pid ${lastPid - 1} fork [ ] reap sleep 100 fork [ fork [ burn 100 wait ] reap ] reap`;
    // Newer kernels give each namespace a limit of its own. On older ones this changes nothing.
    const wrapper = [...UNSHARE, 'sh', '-c', `echo ${lastPid + 1} > /proc/sys/kernel/pid_max && exec "$@"`, 'sh'];
    const { events } = await t.inNode(watchChildren, {
      wrapper,
      input: [processEvents, t.SUBJECT, ...t.steps(script)],
    });
    const spawned = events.filter(([name]) => name === 'spawn').map(([, pid]) => pid);
    assert.equal(spawned.at(-2), lastPid);
    assert.ok(spawned.at(-1) < 1000);
  });

  itEachWay(
    'takes the same pid with a new start time for an exit and a new process (case 7)',
    async (processEvents) => {
      const child = (ms) => `next-pid 500 fork [ burn ${ms} wait ] reap`;
      const script = `wait ${child(300)} ${child(100)} ${child(200)} sleep 200`;
      const { events, summary, samples } = await t.inNode(watchChildren, {
        wrapper: UNSHARE,
        input: [processEvents, t.SUBJECT, ...t.steps(script)],
      });
      assert.deepEqual(
        events,
        [2, 3, 4].flatMap((id) => [
          ['spawn', 500, id],
          ['exit', 500, id],
        ]),
      );
      t.assertBetween(summary.cpuMs, 570, 630, 'the total');
      t.assertHighestRate(samples, 30, 140);
    },
  );

  itEachWay('counts a newborn from birth when the boot time is a container’s (case 8)', async (processEvents) => {
    const wrapper = ['unshare', '--time', '--boottime', '86400', '--fork'];
    const script = 'wait fork [ burn 200 wait ] reap sleep 200';
    const { summary } = await t.inNode(watchChildren, {
      wrapper,
      input: [processEvents, t.SUBJECT, ...t.steps(script)],
    });
    t.assertBetween(summary.cpuMs, 170, 220, 'the total');
    assert.ok(summary.durationMs < 10_000);
  });

  t.sideBySide((it) => {
    for (const hidepid of [1, 2]) {
      it(`sees its own tree whole under hidepid=${hidepid}, and tells denied from gone (case 21)`, async () => {
        const { root, subject } = t.asOrdinaryUser();
        const setUp = `mount -o remount,hidepid=${hidepid} /proc && ${t.AS_NOBODY.join(' ')} "$@"; exit`;
        const result = await t.inNode(
          async ({ launch, watch }, file) => ({
            denied: await watch(1).done.catch((error) => error.code),
            gone: await watch(9999).done.catch((error) => error.code),
            total: (await launch(file, 'fork [ fork [ sleep 300 ] reap ] reap'.split(' ')).done).processes.total,
          }),
          { root, input: subject, wrapper: [...UNSHARE, 'sh', '-c', setUp, 'sh'] },
        );
        assert.deepEqual(result, { denied: 'ERR_ACCESS_DENIED', gone: 'ERR_NO_SUCH_PROCESS', total: 3 });
      });

      it(`finds the child of a process that hidepid=${hidepid} hides, and is not complete (case 21)`, async () => {
        const { root, subject } = t.asOrdinaryUser();
        const setId = `${subject}-hidden-${hidepid}`;
        fs.copyFileSync(subject, setId);
        fs.chownSync(setId, 65533, 65534);
        fs.chmodSync(setId, 0o4550);
        t.afterTest(() => fs.rmSync(setId));
        // The child is hidden too, until its exec.
        const script = `fork [ sleep 100 become ${setId} sudo [ sleep 30 become ${subject} as-seen burn 300 ] reap ] reap`;
        const setUp = `mount -o remount,hidepid=${hidepid} /proc && ${t.AS_NOBODY.join(' ')} "$@"; exit`;
        const summary = await t.inNode(({ launch }, [file, ...args]) => launch(file, args, { intervalMs: 10 }).done, {
          root,
          input: [subject, ...t.steps(script)],
          wrapper: [...UNSHARE, 'sh', '-c', setUp, 'sh'],
        });
        assert.deepEqual(summary.processes, { total: 3, peak: 3, complete: false });
        t.assertBetween(t.roleNamed(summary, 'subject as-seen').cpuMs, 250, 330, 'its CPU time');
        t.assertBetween(summary.cpuMs, 270, 340, 'the total');
      });
    }
  });

  describe("under another namespace's /proc (case 45)", () => {
    const wrapper = UNSHARE.filter((word) => word !== '--mount-proc');

    it('names the cause, and does not run the command', async () => {
      const commands = [['run', 'echo', 'ran'], ['run', '--trace', 'echo', 'ran'], ['attach', '1'], ['doctor']];
      await t.each(commands, async (command) => {
        const { status, stdout, stderr } = await t.finished(
          t.spawnOwned(wrapper[0], [...wrapper.slice(1), process.execPath, t.CLI, ...command]),
        );
        assert.deepEqual([status, stdout], [command[0] === 'run' ? 125 : 2, '']);
        assert.match(stderr, /^procscope: \/proc belongs to another PID namespace.*--mount-proc.*\n$/);
      });
    });

    it('rejects what is given a pid, and takes bare pids once that /proc is named', async () => {
      const target = t.start('say ready hold');
      await target.heard('ready');
      const tryAll = ({ launch, snapshot, watch }, pid) => {
        const child = require('node:child_process').spawn('true');
        const calls = [launch('true').done, watch(child).done, snapshot(child), watch(pid).stop(), snapshot([pid])];
        const outcome = (call) =>
          call.then(
            ({ processes }) => processes.total ?? processes[0].pid,
            ({ code }) => code,
          );
        const listed = snapshot().then(({ processes }) => processes.some((process) => process.pid === pid));
        return Promise.all([...calls.map(outcome), listed]);
      };
      const failures = (count) => Array(count).fill('ERR_SAMPLING_FAILED');
      const options = { wrapper, input: target.pid };
      assert.deepEqual(await t.inNode(tryAll, options), [...failures(5), true]);
      const named = await t.inNode(tryAll, { ...options, env: { PROCSCOPE_PROC: '/proc' } });
      assert.deepEqual(named, [...failures(3), 1, target.pid, true]);
    });
  });

  it('names the cause under the /proc of a namespace that it is not in', async () => {
    const script = 'unshare --pid --fork mount -t proc proc /proc && exec "$@"';
    // A sanitizer cannot start without its own /proc.
    const env = { ...process.env, LD_PRELOAD: undefined, PROCSCOPE_BINARIES: undefined };
    const { status, stderr } = await t.finished(
      t.spawnOwned('unshare', ['--mount', 'sh', '-c', script, 'sh', process.execPath, t.CLI, 'run', 'true'], { env }),
    );
    assert.equal(status, 125);
    assert.match(stderr, /belongs to a PID namespace that this process is not in/);
  });

  it("samples another user's process, with null for what it may not read (case 21)", async () => {
    const target = t.start('burn 50 say ready hold');
    await target.heard('ready');
    const found = await t.inNode(async ({ snapshot }, pid) => (await snapshot(pid, { pss: true })).processes[0], {
      root: t.asOrdinaryUser().root,
      input: target.pid,
      wrapper: t.AS_NOBODY,
    });
    assert.deepEqual([found.role, found.readBytes, found.pssBytes], ['subject burn', null, null]);
    t.assertBetween(found.cpuMs, 30, 70, 'its CPU time');
    const [permitted] = (await snapshot(target, { pss: true })).processes;
    for (const field of ['readBytes', 'pssBytes']) t.assertBetween(permitted[field], 0, 1e8, `${field}, for its owner`);
  });
});
