// What most tests need. Whatever is started or created here is ended or removed after the test.
const assert = require('node:assert/strict');
const { spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { createInterface } = require('node:readline');
const { setTimeout: delay } = require('node:timers/promises');
const procscope = require('../..');
const { ROOT, SUBJECT } = require('./programs');

// As root, a test would otherwise open events on the whole machine that it runs on. Only test/kernels may.
process.env.PROCSCOPE_MACHINE_EVENTS = '0';

const CLI = path.join(ROOT, 'dist', 'cli', 'main.js');
const WINDOWS = process.platform === 'win32';
const MACOS = process.platform === 'darwin';
/** User and kernel time may each be cut to a tick. */
const TICKS_MS = 2 * (WINDOWS ? 15.625 : 10);
const AS_NOBODY = ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups'];
const IN_PID_NAMESPACE = ['unshare', '--pid', '--fork', '--kill-child', '--mount-proc'];
const cleanups = [];
const afterTest = (cleanup) => void cleanups.push(cleanup);

async function cleanUp() {
  while (cleanups.length > 0) await cleanups.pop()();
}

function killQuietly(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    // Windows refuses to end a process that is already ending.
    if (error.code !== 'ESRCH' && !WINDOWS) throw error;
  }
}

/** Polls until `condition` gives something, and returns that. */
async function until(condition, what = String(condition)) {
  for (const deadline = performance.now() + 20_000; performance.now() < deadline; await delay(5)) {
    const value = await condition();
    if (value) return value;
  }
  assert.fail(`gave up waiting for ${what}`);
}

/** Checks independent cases at the same time. All have ended before it fails, so none starts anything after its test. */
async function each(cases, check) {
  const failure = (await Promise.allSettled(cases.map(check))).find(({ status }) => status === 'rejected');
  if (failure) throw failure.reason;
}

/**
 * `define` gets an `it` whose tests all run during the first one's turn, and pass, fail or skip on their own. It is for
 * tests that mostly sleep. Keep to two busy threads at once, as a ceiling on a rate proves less on a crowded core.
 */
function sideBySide(define) {
  const skipped = Symbol('skipped');
  const skip = () => {
    throw skipped;
  };
  const starts = [];
  let outcomes;
  define((title, body) => {
    const index = starts.length;
    const test = it(title, async function () {
      const { status, reason } = (await (outcomes ??= Promise.allSettled(starts.map((start) => start()))))[index];
      if (reason === skipped) this.skip();
      if (status === 'rejected') throw reason;
    });
    starts.push(async () => body.call({ test, skip }));
  });
}

/** Steps for test/programs/subject.cc. */
const steps = (script) => (Array.isArray(script) ? script : script.trim().split(/\s+/));

/** Lets a test talk to a subject: `heard(word)` gives the numbers that it printed after that word, the nth time. */
function converse(target) {
  const lines = [];
  createInterface({ input: target.stdout }).on('line', (line) => lines.push(line.split(' ')));
  target.stdin.on('error', () => {});
  return Object.assign(target, {
    lines,
    proceed: () => target.stdin.write('\n'),
    heard: async (word, nth = 1) =>
      (await until(() => lines.filter(([first]) => first === word)[nth - 1], word)).slice(1).map(Number),
  });
}

function spawnOwned(file, args, options) {
  const child = spawn(file, args, { detached: !WINDOWS, ...options });
  afterTest(async () => {
    if (!WINDOWS) return killQuietly(-child.pid);
    for (const { pid } of (await procscope.snapshot(child).catch(() => null))?.processes ?? []) killQuietly(pid);
  });
  return child;
}

/** Wine shows no command lines, so on Windows a first step of as-NAME also goes into the name of the file. */
function subjectFor([first]) {
  if (!WINDOWS || !first.startsWith('as-')) return SUBJECT;
  const copy = path.join(path.dirname(SUBJECT), `subject ${first}.exe`);
  if (!fs.existsSync(copy)) fs.copyFileSync(SUBJECT, copy);
  return copy;
}

function start(script) {
  return converse(
    spawnOwned(subjectFor(steps(script)), steps(script), { argv0: SUBJECT, stdio: ['pipe', 'pipe', 'inherit'] }),
  );
}

/** Keeps a sampler's events in `seen`. */
function observe(sampler) {
  const seen = { sample: [], spawn: [], exec: [], exit: [], finding: [] };
  for (const [name, events] of Object.entries(seen)) sampler.on(name, (event) => events.push(event));
  afterTest(() => sampler.stop().catch(() => {}));
  return Object.assign(sampler, {
    seen,
    sampled: (count = 1) => {
      const wanted = seen.sample.length + count;
      return until(() => seen.sample.length >= wanted, `${count} samples`);
    },
    find: (pid, test = () => true) =>
      until(() => sampler.tree().processes.find((process) => process.pid === pid && test(process)), `${pid} ${test}`),
  });
}

/** Resolves once the first sample is in, so that all that the target does next is counted. */
async function watching(target, options) {
  const sampler = observe(procscope.watch(target, { intervalMs: 10, ...options }));
  await Promise.race([once(sampler, 'sample'), sampler.done]);
  return sampler;
}

/** A tree's processes twice, as a snapshot and a Sampler each read /proc in their own way. */
async function bothWays(root) {
  const sampler = procscope.watch(root, { processEvents: false });
  await sampler.stop();
  return [(await procscope.snapshot(root)).processes, sampler.tree().processes];
}

function launching(script, options) {
  const sampler = observe(procscope.launch(SUBJECT, steps(script), { intervalMs: 10, ...options }));
  afterTest(async () => {
    if (sampler.kill('SIGKILL')) await sampler.exited.catch(() => {});
    for (const { pid } of sampler.tree().processes) killQuietly(pid);
  });
  return converse(sampler);
}

/** Collects a child's output until it has ended. */
async function finished(child) {
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  const [status, signal] = await once(child, 'close');
  return { ...output, status, signal };
}

/** With extra certificates, Node 20 parses all that it knows as it starts, which takes longer than the rest. */
const NO_CERTIFICATES = { NODE_EXTRA_CA_CERTS: undefined };

const startCli = (args, { env = process.env, ...options } = {}) =>
  spawnOwned(process.execPath, [CLI, ...args.map(String)], { ...options, env: { ...env, ...NO_CERTIFICATES } });
const cli = (args, options) => finished(startCli(args, options));

/**
 * Runs `body(procscope, input)` in another Node, perhaps behind a `wrapper` command, and prints its result as JSON.
 * The function is sent as text, so it can use nothing around it.
 */
function startNode(body, { input, env, wrapper = [], flags = [], root = ROOT } = {}) {
  const code = `(async () => (${body})(require(${JSON.stringify(root)}), ${JSON.stringify(input)}))()
    .then((result) => result === undefined || console.log(JSON.stringify(result)))`;
  const [file, ...args] = [...wrapper, process.execPath, ...flags, '-e', code];
  return spawnOwned(file, args, { env: { ...process.env, ...NO_CERTIFICATES, ...env }, cwd: os.tmpdir() });
}

async function inNode(body, options) {
  const { status, stdout, stderr } = await finished(startNode(body, options));
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

function scratchFolder() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'procscope-test-'));
  afterTest(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** An installed copy that any user can read. */
function copyPackage(root = scratchFolder()) {
  const binaries = fs.readdirSync(path.join(ROOT, 'build', 'Release')).filter((file) => file.startsWith('procscope'));
  const { packages } = require(path.join(fs.realpathSync(path.join(ROOT, 'node_modules')), '..', 'package-lock.json'));
  const needed = Object.keys(packages).filter(
    (name) => name !== '' && !packages[name].dev && !/addon-api|prom-client|opentelemetry|tdigest|bintrees/.test(name),
  );
  const parts = ['package.json', 'dist', ...needed];
  for (const part of [...parts, ...binaries.map((file) => `build/Release/${file}`)]) {
    fs.cpSync(path.join(ROOT, part), path.join(root, part), { recursive: true, dereference: true });
  }
  fs.chmodSync(root, 0o755);
  return root;
}

/** A copy of a file, in a folder that any user can read. */
function copyForAnyUser(file) {
  const copy = path.join(scratchFolder(), path.basename(file));
  fs.copyFileSync(file, copy);
  fs.chmodSync(path.dirname(copy), 0o755);
  return copy;
}

let sharedPackage;

/** Options for inNode, and a subject, for a user without root: this one, or nobody. All tests share `root`. */
function asOrdinaryUser() {
  if (!sharedPackage) {
    const root = fs.mkdtempSync(path.join(os.tmpdir(), 'procscope-test-'));
    process.once('exit', () => fs.rmSync(root, { recursive: true, force: true }));
    sharedPackage = copyPackage(root);
  }
  return { root: sharedPackage, subject: copyForAnyUser(SUBJECT), wrapper: process.getuid() === 0 ? AS_NOBODY : [] };
}

/** From the state on. */
const statFields = (pid) => fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');

function childrenOf(parent) {
  return fs.readdirSync('/proc').flatMap((pid) => {
    try {
      const [state, ppid] = statFields(Number(pid));
      return Number(ppid) === parent ? { pid: Number(pid), state } : [];
    } catch {
      return [];
    }
  });
}

function assertBetween(actual, least, most, what = 'the value') {
  assert.ok(
    typeof actual === 'number' && actual >= least && actual <= most,
    `${what} is ${actual}, not ${least} to ${most}`,
  );
}

function assertWithin(percent, actual, expected, what) {
  assertBetween(actual, expected * (1 - percent / 100), expected * (1 + percent / 100), what);
}

/**
 * For a subject that has said `usage`, and is at `wait usage`: the most that readings in between can differ by.
 * A fixed bound would not do, as an emulator charges a process for the time in which its own host ran others.
 */
async function mostUsedMs(subject) {
  subject.proceed();
  const [[firstMs], [lastMs]] = [await subject.heard('usage'), await subject.heard('usage', 2)];
  return lastMs - firstMs + TICKS_MS;
}

function assertNeverFalls(samples) {
  for (const field of ['timeMs', 'cpuMs', 'userMs', 'kernelMs', 'unattributedMs']) {
    samples.forEach((sample, i) => assert.ok(sample[field] >= (samples[i - 1]?.[field] ?? 0), `${field} fell`));
  }
}

/** Takes all of a capture's samples. Each whole one has a rate once it can span 12 clock steps, and the highest is within bounds. */
function assertHighestRate(samples, least, most) {
  const unknownMs = 12 * procscope.capabilities().clockStepMs;
  const firstMs = samples.find(({ partial }) => !partial).timeMs;
  let highest = null;
  for (const [i, { timeMs, cpuPercent, partial }] of samples.entries()) {
    const what = `the rate at ${timeMs} ms`;
    if (partial) {
      assert.equal(cpuPercent, samples[i - 1]?.cpuPercent ?? null, what);
    } else if (timeMs - firstMs < unknownMs) {
      assert.equal(cpuPercent, null, what);
    } else {
      assertBetween(cpuPercent, 0, most, what);
      highest = Math.max(highest, cpuPercent);
    }
  }
  assertBetween(highest, least, most, 'the highest rate');
}

/** Skips a test that this machine cannot run. CI's machine must run them all. */
function requires(test, available, what) {
  if (available) return;
  assert.ok(test && !process.env.PROCSCOPE_NO_SKIPS, `this test needs ${what}`);
  (test.currentTest ?? test.test).title += ` (skipped: needs ${what})`;
  test.skip();
}

let namespacesWork;
function requiresNamespaces(test) {
  const [file, ...args] = IN_PID_NAMESPACE;
  requires(test, (namespacesWork ??= spawnSync(file, [...args, 'true']).status === 0), 'root, to make namespaces');
}

function requiresTracing(test) {
  const yama = '/proc/sys/kernel/yama/ptrace_scope';
  const allowed = process.getuid() === 0 || !fs.existsSync(yama) || Number(fs.readFileSync(yama, 'utf8')) === 0;
  requires(test, allowed, 'leave to trace a process that is no descendant');
}

/** Stress tests have a quick form for CI, and a long one. */
const scaled = (quick, long) => (process.env.PROCSCOPE_LONG ? long : quick);
/** For fast-check. A long run takes a new seed, which a failure prints. */
const trials = (quick, long) => scaled({ numRuns: quick, seed: 1 }, { numRuns: long });

const roleNamed = (summary, name) => summary.roles.find((role) => role.name === name) ?? assert.fail(`no role ${name}`);

module.exports = {
  AS_NOBODY,
  asOrdinaryUser,
  CLI,
  IN_PID_NAMESPACE,
  MACOS,
  ROOT,
  SUBJECT,
  TICKS_MS,
  WINDOWS,
  afterTest,
  assertBetween,
  assertHighestRate,
  assertNeverFalls,
  assertWithin,
  bothWays,
  childrenOf,
  cleanUp,
  cli,
  converse,
  copyForAnyUser,
  copyPackage,
  each,
  finished,
  inNode,
  killQuietly,
  launching,
  mostUsedMs,
  observe,
  requires,
  requiresNamespaces,
  requiresTracing,
  roleNamed,
  scaled,
  scratchFolder,
  sideBySide,
  spawnOwned,
  start,
  startCli,
  startNode,
  statFields,
  steps,
  trials,
  until,
  watching,
};
