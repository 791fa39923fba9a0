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
const { describeKernel } = require('./guest');

const TRUE_200_TIMES = `sh -c 'i=0; while [ $i -lt 200 ]; do /bin/true; i=$((i + 1)); done'`;

const summaryOf = (command, flags = '') => `procscope run --json - ${flags} -- ${command}`;
const reasons = ({ gaps }) => gaps.map(({ reason }) => reason);
const failedChecks = ({ checks }) => checks.filter(({ passed }) => !passed);

const CASES = [
  {
    title: 'a shell that runs true 200 times is 201 processes, and complete',
    newerToo: true,
    run: summaryOf(TRUE_200_TIMES),
    check: ({ processes, gaps }) => assert.deepEqual([processes.total, processes.complete, gaps], [201, true, []]),
  },
  {
    title: 'that shell is not complete, and the gap says why',
    plainUser: true,
    newerToo: true,
    run: summaryOf(TRUE_200_TIMES),
    check: (summary) => assert.deepEqual([summary.processes.complete, reasons(summary)], [false, ['events-refused']]),
  },
  {
    title: 'doctor passes',
    run: 'procscope doctor --json',
    check: (doctor) => assert.deepEqual([failedChecks(doctor), doctor.sources.processEvents], [[], true]),
  },
  {
    title: 'doctor passes',
    plainUser: true,
    run: 'procscope doctor --json',
    check: (doctor) => assert.deepEqual([failedChecks(doctor), doctor.sources.processEvents], [[], false]),
  },
];

describeKernel('6.1', CASES);
describeKernel(
  '6.12',
  CASES.filter(({ newerToo }) => newerToo),
);
