// What must hold on the kernels that users have. Every case runs on Linux 6.1.
//
//   run        a shell command, in an empty folder. `procscope`, `subject`, `node` and busybox are on its PATH, and
//              $PACKAGE is the package's folder
//   check      gets the JSON that it printed, and then its { stdout, stderr }
//   status     its exit status, unless that is 0
//   plainUser  runs it as nobody
//   sysctl     settings that hold while it runs
//   newerToo   runs it on 6.12 as well
const assert = require('node:assert/strict');
const t = require('../support');
const { describeKernel } = require('./guest');

const LOOP = 'i=0; while [ $i -lt 200 ]; do /bin/true; i=$((i + 1)); done';
const TRUE_200_TIMES = `sh -c '${LOOP}'`;
/** Emulation makes a sample cost so much that the default budget leaves gaps of seconds. */
const UNTHROTTLED = '--budget 100';
const BRIEF_CHILD = 'subject fork [ ] reap';
const EVENTS_ALLOWED = { 'kernel.perf_event_paranoid': 2 };
const ONLY_ULIMIT = { ...EVENTS_ALLOWED, 'kernel.perf_event_mlock_kb': 0 };
/** As root in Docker with --cap-add PERFMON, but for the seccomp filter, which that capability opens. */
const WITH_PERFMON = '/usr/bin/setpriv --bounding-set=-all,+perfmon';

const TRACE_LOOP = `
  const sampler = require(process.env.PACKAGE).launch("sh", ["-c", process.argv[1]], { trace: true });
  const exits = [];
  sampler.on("exit", ({ argv, exitCode, peakRssBytes }) => exits.push({ argv, exitCode, peakRssBytes }));
  sampler.done.then((summary) => console.log(JSON.stringify({ summary, exits })));`;

const summaryOf = (command, flags = '') => `procscope run --json - ${flags} -- ${command}`;
/** In `run`, $ENTER goes before the command that is to be limited, so that procscope is not. */
const inCgroup = (name, file, limit, run) =>
  [
    'echo +cpu +memory > /sys/fs/cgroup/cgroup.subtree_control',
    `mkdir -p /sys/fs/cgroup/${name} && echo '${limit}' > /sys/fs/cgroup/${name}/${file}`,
    `echo 'echo $$ > /sys/fs/cgroup/${name}/cgroup.procs && exec "$@"' > enter`,
    `ENTER='sh enter' && ${run}`,
  ].join(' && ');
const reasons = ({ gaps }) => gaps.map(({ reason }) => reason);
const seesBriefChild = ({ processes, gaps }) =>
  assert.deepEqual([processes.total, processes.complete, gaps], [2, true, []]);
const isRefused = (summary) =>
  assert.deepEqual([summary.processes.complete, reasons(summary)], [false, ['events-refused']]);

function assertOwned({ roles, cpuMs }) {
  const ownedMs = roles.reduce((sum, role) => sum + (role.name === 'sh' || role.name === 'true' ? role.cpuMs : 0), 0);
  t.assertBetween((100 * ownedMs) / cpuMs, 97, 100.01, 'the percentage of CPU time with an owner');
}

/** Gives the remedy for each of the sources that must be all that is missing. */
function assertDoctorPasses({ checks, missing }, expected) {
  assert.deepEqual([checks.length, checks.filter(({ passed }) => !passed)], [6, []]);
  assert.deepEqual(
    missing.map(({ source }) => source),
    expected,
  );
  return Object.fromEntries(missing.map(({ source, remedy }) => [source, remedy]));
}

const CASES = [
  {
    title: 'a shell that runs true 200 times is 201 processes, complete, and 97% owned',
    newerToo: true,
    run: summaryOf(TRUE_200_TIMES),
    check: (summary) => {
      const { processes, gaps, sources } = summary;
      assert.deepEqual(
        [processes.total, processes.complete, gaps, sources.includes('exitTimes')],
        [201, true, [], false],
      );
      assertOwned(summary);
    },
  },
  {
    title: 'that shell is not complete, and the gap says why',
    plainUser: true,
    newerToo: true,
    run: summaryOf(TRUE_200_TIMES),
    check: isRefused,
  },
  {
    title: 'traced, it is 201 processes and 97% owned, each with its arguments, status and peak',
    plainUser: true,
    newerToo: true,
    run: `node -e '${TRACE_LOOP}' '${LOOP}'`,
    check: ({ summary, exits }) => {
      assert.equal(summary.processes.total, 201);
      assertOwned(summary);
      assert.deepEqual(
        exits.map(({ argv, exitCode }) => [argv, exitCode]),
        [...Array(200).fill([['/bin/true'], 0]), [['sh', '-c', LOOP], 0]],
      );
      for (const { peakRssBytes } of exits) t.assertBetween(peakRssBytes, 4096, 8e6, 'a peak');
    },
  },
  {
    title: 'the advised setting gives events',
    plainUser: true,
    newerToo: true,
    sysctl: EVENTS_ALLOWED,
    run: summaryOf(BRIEF_CHILD),
    check: seesBriefChild,
  },
  { title: 'CAP_PERFMON alone gives no events', run: `${WITH_PERFMON} ${summaryOf(BRIEF_CHILD)}`, check: isRefused },
  {
    title: 'CAP_PERFMON and the advised setting give events',
    sysctl: EVENTS_ALLOWED,
    run: `${WITH_PERFMON} ${summaryOf(BRIEF_CHILD)}`,
    check: seesBriefChild,
  },
  {
    title: 'smaller rings serve in 64 KiB of locked memory',
    plainUser: true,
    sysctl: ONLY_ULIMIT,
    run: `ulimit -l 64 && ${summaryOf(BRIEF_CHILD)}`,
    check: seesBriefChild,
  },
  {
    title: 'with no locked memory, the gap says so',
    plainUser: true,
    sysctl: ONLY_ULIMIT,
    run: `ulimit -l 0 && ${summaryOf(BRIEF_CHILD)}`,
    check: (summary) => assert.deepEqual([summary.processes.complete, reasons(summary)], [false, ['events-no-memory']]),
  },
  {
    title: 'with no locked memory, doctor says so, and passes',
    plainUser: true,
    sysctl: ONLY_ULIMIT,
    run: 'ulimit -l 0 && procscope doctor --json',
    check: (doctor) =>
      assert.match(assertDoctorPasses(doctor, ['exitStatus', 'processEvents', 'exitTimes']).processEvents, /ulimit -l/),
  },
  {
    title: "--service follows a unit's cgroup through a restart",
    run: `unit=/sys/fs/cgroup/system.slice/nomad.service
      serve() { mkdir -p $unit && sh -c "echo 0 > $unit/cgroup.procs && exec subject $*" && rmdir $unit; }
      mkfifo go; serve as-first say ready wait < go > said &
      exec 3> go; until [ -s said ]; do sleep 0.1; done
      procscope attach --service nomad --json - --output record 3>&- & attach=$!
      until grep -qs as-first record; do sleep 0.1; done
      echo >&3; while [ -d $unit ]; do sleep 0.1; done
      serve as-second wait < go &
      until grep -qs as-second record; do sleep 0.1; done
      echo >&3; kill -TERM $attach; wait`
      .replaceAll('\n', ';')
      .replaceAll('&;', '&'),
    check: (summary) =>
      assert.deepEqual(
        [summary.roles.map(({ name }) => name).sort(), reasons(summary)],
        [['subject as-first', 'subject as-second'], ['late-roots']],
      ),
  },
  {
    title: "a tree of many threads, its name and the whole machine each get the machine's events",
    run: `ulimit -n 1024 && node $PACKAGE/machine-events.js`,
    check: ({ tree, named, all, flooded }) => {
      const countOf = ({ roles }, role) => roles.find(({ name }) => name === role)?.total;
      // Five brief children, and a set-id one with a child of its own.
      assert.deepEqual([tree.processes.total, tree.processes.complete, tree.gaps], [8, true, []]);
      assert.deepEqual([named.processes.total, reasons(named)], [8, ['late-roots']]);
      assert.deepEqual(
        [all.processes.complete, all.findings, countOf(all, 'true'), countOf(all, 'node')],
        [true, [], 5, undefined],
      );
      assert.ok(countOf(all, '[kworker]') > 1 && countOf(all, '[ksoftirqd]') === 2, JSON.stringify(all.roles));
      t.assertBetween(all.machine.busyMs, 1, 2 * all.durationMs, 'the busy time');
      assert.deepEqual(
        [flooded.processes.total, flooded.processes.complete, reasons(flooded)],
        [1, false, ['events-lost']],
      );
    },
  },
  {
    title: 'a busy program under a quota of a fifth of a core is starved by that quota (case 43)',
    run: inCgroup('slow', 'cpu.max', '20000 100000', summaryOf('$ENTER subject burn 2400')),
    check: ({ findings, usableCores }) => {
      const { severity, evidence, message } = findings.find(({ kind }) => kind === 'cpu-starved');
      assert.deepEqual([severity, evidence.quotaCores, usableCores], ['note', 0.2, 0.2]);
      assert.match(message, /cgroup \/slow has a quota of 20% of a core/);
    },
  },
  ...['', '--trace'].map((flags) => ({
    title: `a child that is killed at its cgroup's limit is named with that limit (case 44) ${flags}`,
    newerToo: flags === '',
    run: inCgroup(
      'small',
      'memory.max',
      '100M',
      summaryOf('$ENTER subject spawn [ as-hog repeat 40 [ alloc 10 sleep 30 ] ] reap', `${UNTHROTTLED} ${flags}`),
    ),
    check: ({ findings }) =>
      assert.deepEqual(
        findings.map(({ kind, severity, role, evidence }) => [kind, severity, role, evidence.limitBytes]),
        [['out-of-memory', 'warning', 'subject as-hog', 100 << 20]],
      ),
  })),
  {
    title: 'a leak of descriptors is counted, and is a warning near their limit (case 36)',
    run: summaryOf(`sh -c 'ulimit -n 300 && exec subject repeat 280 [ open-file sleep 40 ]'`, UNTHROTTLED),
    check: ({ findings }) => {
      const { severity, evidence } = findings.find(({ kind }) => kind === 'growth');
      assert.deepEqual([severity, evidence.resource, evidence.limit], ['warning', 'descriptors', 300]);
    },
  },
  {
    title: 'doctor passes, and misses what comes with newer kernels',
    newerToo: true,
    run: 'procscope doctor --json',
    check: (doctor) => assertDoctorPasses(doctor, ['exitStatus', 'exitTimes']),
  },
  {
    title: 'doctor passes, and says how to get events',
    plainUser: true,
    run: 'procscope doctor --json',
    check: (doctor) =>
      assert.match(
        assertDoctorPasses(doctor, ['exitStatus', 'processEvents', 'exitTimes']).processEvents,
        /perf_event_paranoid=2.*permission was denied/,
      ),
  },
];

describeKernel('6.1', CASES);
describeKernel(
  '6.12',
  CASES.filter(({ newerToo }) => newerToo),
);
