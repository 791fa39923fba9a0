// Written against release 0.1.0, and passes there. It uses each function, member and option, and prints what it was
// given under the names of the types. It must never change.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { metrics } from '@opentelemetry/api';
import { capabilities, compare, launch, ProcscopeError, replay, snapshot, watch } from 'procscope';
import type { ErrorCode, ExitEvent, Finding, ProcessEvent, Sample, Summary, Thresholds } from 'procscope';
import { type MetricsOptions, registerMetrics as registerMeter } from 'procscope/otel';
import pidtree from 'procscope/pidtree';
import pidusage from 'procscope/pidusage';
import { registerMetrics } from 'procscope/prometheus';
import { Registry } from 'prom-client';

const NO_PID = 4194300;
const hasCode = (code: ErrorCode) => (error: unknown) => error instanceof ProcscopeError && error.code === code;
const samples: Sample[] = [];
const events: ProcessEvent[] = [];
const exits: ExitEvent[] = [];
const findings: Finding[] = [];
const summaries: Summary[] = [];

const thresholds: Thresholds = {
  spinMs: 1000,
  spinCpuPercent: 50,
  spinKernelPercent: 50,
  stormProcesses: 3,
  helperProcesses: 10,
  helperCpuPercent: 5,
  helperWarningPercent: 50,
};
const script = 'for i in 1 2 3 4; do cat <&3 & done 3<&0; wait; echo $WORD; pwd >&2; exit 3';
const launched = launch('sh', ['-c', script], {
  cwd: pathToFileURL('/'),
  env: { ...process.env, WORD: 'hello' },
  stdio: 'pipe',
  intervalMs: 5,
  cpuBudgetPercent: 100,
  pss: true,
  processEvents: true,
  syscalls: true,
  output: 'launched.ndjson',
  args: true,
  thresholds,
  roles: { reader: /^cat/ },
});
launched
  .on('sample', (sample) => samples.push(sample))
  .on('spawn', (event) => events.push(event))
  .on('exec', (event) => events.push(event))
  .on('exit', (event) => exits.push(event))
  .on('finding', (finding) => findings.push(finding))
  .on('end', (summary) => summaries.push(summary))
  .on('error', (error) => assert.fail(error.code));
const output = Promise.all([text(launched.stdout!), text(launched.stderr!)]);
const pid: number = await launched.started;
for await (const { timeMs } of launched) {
  if (timeMs > 200 && launched.tree().processes.filter(({ role }) => role === 'reader').length === 4) break;
}
const [tree, partial] = [launched.tree(), launched.summary()];

const registry = new Registry();
const options: MetricsOptions = { maxRoles: 20 };
const unregister = [registerMetrics(launched, registry, options), registerMeter(launched, metrics.getMeter('a'))];
const exposed = await registry.metrics();
assert.match(exposed, /^procscope_processes\{role="reader"\} 4$/m);
assert.deepEqual(
  `cpu_seconds_total threads process_starts_total resident_memory_bytes context_switches_total finding_active
   sampling_cpu_seconds_total`
    .split(/\s+/)
    .filter((name) => !exposed.includes(`# TYPE procscope_${name} `)),
  [],
);
for (const each of unregister) each();

const status: pidusage.Status = await pidusage(pid, { maxage: 1000 });
assert.deepEqual([status.pid, Object.keys(await pidusage([pid]))], [pid, [String(pid)]]);
pidusage.clear();
const children: pidtree.AdvancedResult[] = await pidtree(pid, { advanced: true });
assert.deepEqual([children.length, children[0].ppid, (await pidtree(pid, { root: true })).length], [4, pid, 5]);

const some = await snapshot([pid, NO_PID], { pss: true, roles: ({ name, argv }) => argv && name.toUpperCase() });
assert.deepEqual([some.processes[0].role, some.missing[0].code], ['SH', 'ERR_NO_SUCH_PROCESS']);
assert.ok((await snapshot()).processes.some((process) => process.pid === pid));
assert.equal((await snapshot({ name: 'cat' })).processes.length, 4);

launched.stdin!.end();
assert.deepEqual(await launched.exited, { exitCode: 3, exitSignal: null });
const summary = await launched.done;
assert.deepEqual([await output, summaries, launched.kill()], [['hello\n', '/\n'], [summary], false]);
assert.deepEqual([summary.exitCode, summary.processes.total, summary.command], [3, 5, ['sh', '-c', script]]);

let replayed = 0;
assert.deepEqual(await replay('launched.ndjson', { onSample: () => replayed++ }), summary);
assert.equal(replayed, samples.length);
const window = { from: 1, to: 60_000 };
const part = await replay(pathToFileURL('launched.ndjson'), window);
const comparison = await compare(['launched.ndjson', pathToFileURL('launched.ndjson'), summary], window);
assert.equal(comparison.captures.length, 3);

const daemon = await launch('sh', ['-c', 'sleep 60 &'], { stdio: 'ignore' }).on('finding', (finding) =>
  findings.push(finding),
).done;
assert.deepEqual(
  daemon.findings.map(({ kind }) => kind),
  ['orphans'],
);
process.kill(daemon.leftRunning[0].pid);

const killed = launch('cat', { stdio: ['pipe', 'ignore', 'inherit'] });
assert.equal(killed.kill('SIGKILL'), true);
assert.equal((await killed.done).exitSignal, 'SIGKILL');

const child = spawn('sh', ['-c', 'read line; exit 4']);
const controller = new AbortController();
const [whole, aborted, stopped, disposed, awaited] = [
  watch(child, { args: false, processEvents: false }).unref().ref(),
  watch(child.pid!, { signal: controller.signal }),
  watch([child.pid!, NO_PID]),
  watch({ name: 'sh' }),
  watch(process.pid),
];
await once(whole, 'sample');
assert.equal(whole.tree().processes[0].argv, null);
controller.abort();
disposed[Symbol.dispose]();
await awaited[Symbol.asyncDispose]();
summaries.push(
  partial,
  part,
  daemon,
  await aborted.done,
  await stopped.stop(),
  await disposed.done,
  await awaited.done,
);
child.stdin.end('\n');
assert.equal((await whole.done).exitCode, 4);

assert.throws(() => watch(process.pid, { intervalMs: 0 }), hasCode('ERR_INVALID_ARGUMENT'));
assert.throws(() => watch(process.pid, { output: 'no/such' }), hasCode('ERR_OUTPUT_FAILED'));
await assert.rejects(watch(NO_PID).done, hasCode('ERR_NO_SUCH_PROCESS'));
await assert.rejects(launch('no-such-command').done, hasCode('ERR_COMMAND_NOT_FOUND'));
await assert.rejects(launch('/').done, hasCode('ERR_LAUNCH_FAILED'));
await assert.rejects(replay('no-such-file'), hasCode('ERR_INPUT_FAILED'));
await assert.rejects(replay(new URL(import.meta.url)), hasCode('ERR_NOT_A_RECORDING'));
const own = new ProcscopeError('ERR_SAMPLING_FAILED', 'a', { cause: 1 });
assert.deepEqual([own.name, own.message, own.cause], ['ProcscopeError', 'a', 1]);

const require = createRequire(import.meta.url);
assert.equal(require('procscope').watch, watch);
assert.equal((await require('procscope/pidusage')(process.pid)).pid, process.pid);
assert.deepEqual(await require('procscope/pidtree').pidtree(process.pid), []);
assert.equal(require('procscope/package.json').name, 'procscope');

console.log(
  JSON.stringify({
    Capabilities: [capabilities()],
    Comparison: [comparison],
    ExitEvent: exits,
    Finding: findings,
    ProcessEvent: events,
    Sample: samples,
    Snapshot: [tree, some],
    Summary: summaries,
  }),
);
