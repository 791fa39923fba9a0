// The right answer for each program of workloads/faults, in whichever language it is written.
const assert = require('node:assert/strict');
const t = require('.');
const { commandFor } = require('../../workloads/faults');

function finding({ findings }, kind, severity) {
  const found = findings.find((each) => each.kind === kind);
  assert.ok(found && found.severity === (severity ?? found.severity), `no ${severity ?? 'finding'} of ${kind}`);
  return found;
}

const grows = (resource) => (summary) => assert.equal(finding(summary, 'growth', 'note').evidence.resource, resource);
const healthy = ({ findings }) =>
  assert.deepEqual(
    findings.filter(({ severity }) => severity === 'warning'),
    [],
  );

/** One that is `hot` needs a core to itself. */
const CASES = {
  runtime_spin: { hot: true, check: (summary) => finding(summary, 'kernel-spin') },
  'runtime_spin --syscalls': {
    hot: true,
    check: (summary) => assert.match(finding(summary, 'kernel-spin', 'warning').syscall, /poll|select/),
  },
  broken_pipe: { hot: true, check: (summary) => finding(summary, 'busy-loop', 'warning') },
  accept_loop: {
    hot: true,
    check: (summary) => {
      healthy(summary);
      assert.ok(summary.findings.some(({ message }) => /Add --syscalls/.test(message)));
    },
  },
  'accept_loop --syscalls': {
    hot: true,
    check: ({ findings }) =>
      assert.ok(findings.some(({ severity, message }) => severity === 'warning' && /accept.*EMFILE/.test(message))),
  },
  stat_polling: {
    hot: true,
    check: (summary) => t.assertBetween(finding(summary, 'busy-loop', 'note').evidence.periodMs, 90, 250, 'the period'),
  },
  user_loop: {
    hot: true,
    check: (summary) => assert.match(finding(summary, 'busy-loop', 'note').message, /perf record|py-spy/),
  },
  restarts: { hot: true, check: (summary) => finding(summary, 'process-churn', 'warning') },
  healthy_sender: { hot: true, check: healthy },
  healthy_pool: { hot: true, check: healthy },
  crashes: { check: (summary) => assert.equal(finding(summary, 'crash', 'warning').evidence.processes, 40) },
  zombies: { check: (summary) => assert.equal(finding(summary, 'zombies', 'warning').evidence.zombies, 300) },
  leak_memory: { check: grows('memory') },
  leak_threads: { check: grows('threads') },
  leak_files: { check: grows('descriptors') },
  deadlock: {
    check: (summary) => assert.ok(finding(summary, 'stall', 'note').evidence.waits.every(({ waitingIn }) => waitingIn)),
  },
  shared_memory: {
    check: ({ peakRssBytes, repeatedRssBytes }) =>
      t.assertBetween(repeatedRssBytes / peakRssBytes, 0.75, 1, 'the shared part'),
  },
  'memory_spike --interval=1s': {
    check: ({ peakRssBytes }) => t.assertBetween(peakRssBytes, 40e6, Infinity, 'the peak'),
  },
  nested_storm: { check: (summary) => assert.equal(finding(summary, 'process-storm').evidence.peak, 120) },
};

/** The Summary of `run` on a case. */
async function runFault(language, title, seconds) {
  const [name, ...flags] = title.split(' ');
  const json = `${t.scratchFolder()}/summary.json`;
  await t.cli(['run', '--json', json, ...flags, '--', ...commandFor(language, name, seconds)]);
  return require(json);
}

module.exports = { CASES, runFault };
