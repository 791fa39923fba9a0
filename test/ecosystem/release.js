// What was written against release 0.1.0 keeps working. test/unit/recording.test.js has the figures of its recordings.
const assert = require('node:assert/strict');
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const ts = require('typescript');
const { conformance } = require('../release/conformance');
const t = require('../support');
const { inNamespace } = require('../support/kill');

const RELEASE = path.join(t.ROOT, 'test', 'release');
const FIXTURES = path.join(t.ROOT, 'test', 'fixtures');
const RECORDINGS = ['', '-cut', '-polled'].map((name) => path.join(FIXTURES, `version-1${name}.ndjson`));

const CAPTURE_FLAGS =
  '--interval 10ms --output a.ndjson --json a.json --html a.html --pss --syscalls --no-process-events --no-args ' +
  '--threshold spinMs=5000 --fail-on kernel-spin,process-storm --fail-on helper-overhead --fail-on orphans';

describe('what was written against release 0.1.0', function () {
  this.timeout(90_000);
  let program, faultsOf;

  before(() => {
    // Within the package, its own name leads to dist/ through `exports`.
    program = ts.createProgram(
      ['program.mts', 'surface.mts'].map((file) => path.join(RELEASE, file)),
      {
        strict: true,
        skipLibCheck: true,
        module: ts.ModuleKind.Node16,
        target: ts.ScriptTarget.ES2023,
        types: ['node'],
      },
    );
    faultsOf = conformance(program, path.join(RELEASE, 'declarations.d.mts'));
  });

  async function succeed(words, { cwd, status: expected = 0 } = {}) {
    const { status, stdout, stderr } = await t.cli(words, { cwd });
    assert.equal(status, expected, `${words.join(' ')}: ${stderr}`);
    return stdout;
  }

  it('compiles', () => {
    assert.equal(ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), ts.createCompilerHost({})), '');
  });

  it('runs, and is given every field with its type', async function () {
    // The program finds processes by name.
    t.requiresNamespaces(this);
    const cwd = t.scratchFolder();
    fs.mkdirSync(path.join(cwd, 'node_modules'));
    fs.symlinkSync(t.ROOT, path.join(cwd, 'node_modules', 'procscope'));
    for (const name of ['@opentelemetry', 'prom-client'])
      fs.symlinkSync(path.join(t.ROOT, 'node_modules', name), path.join(cwd, 'node_modules', name));
    const source = program.getSourceFile(path.join(RELEASE, 'program.mts'));
    program.emit(source, (_, code) => fs.writeFileSync(path.join(cwd, 'program.mjs'), code));

    const given = await inNamespace(
      async (_, __, cwd) => void (process.chdir(cwd), await import(`${cwd}/program.mjs`)),
      { input: cwd },
    );
    for (const [name, values] of Object.entries(given)) {
      assert.ok(values.length > 0, `no ${name}`);
      assert.deepEqual(
        values.flatMap((value) => faultsOf(value, name)),
        [],
      );
    }
  });

  it('has its flags for run and attach, and their files', async () => {
    const { pid } = t.start('hold');
    const cases = [
      [`run ${CAPTURE_FLAGS} --duration 1m30s -- ${t.SUBJECT} sleep 50 exit 3`, 3],
      [`attach ${CAPTURE_FLAGS} --duration 50ms ${pid}`, 0],
    ];
    await t.each(cases, async ([line, status]) => {
      const cwd = t.scratchFolder();
      await succeed(line.split(' '), { cwd, status });
      const json = fs.readFileSync(path.join(cwd, 'a.json'), 'utf8');
      assert.deepEqual(faultsOf(JSON.parse(json), 'Summary'), []);
      assert.equal(await succeed(['report', '--format', 'json', 'a.ndjson'], { cwd }), json);
      assert.match(fs.readFileSync(path.join(cwd, 'a.html'), 'utf8'), /^<!doctype html>/i);
    });
  });

  it('has its exit statuses', () => {
    const cases = [
      ['run -- no-such-command', 127],
      ['run -- /', 126],
      ['run --output no/such -- true', 125],
      [`run -- ${t.SUBJECT} raise 15`, 143],
      ['attach 4194300', 2],
      [`report --fail-on warning ${RECORDINGS[0]}`, 123],
    ];
    return t.each(cases, ([line, status]) => succeed(line.split(' '), { status }));
  });

  it('has its flags for top and serve, and finds a process by name', async () => {
    const name = `release-${process.pid}`;
    const target = t.start(`name ${name} say ready hold`);
    await target.heard('ready');
    const flags = '--refresh 200ms --sort cpu --threads --no-fold --syscalls --duration 1m';
    const top = t.converse(t.startCli(['top', ...flags.split(' '), target.pid]));
    const json = await succeed(`attach --name ${name} --duration 50ms --json -`.split(' '));
    await t.until(() => top.lines.some((words) => words.includes(String(target.pid))));
    top.kill('SIGTERM');
    assert.equal((await t.finished(top)).status, 0);
    assert.equal(JSON.parse(json).processes.total, 1);

    const server = t.startCli(`serve --listen 127.0.0.1:0 --max-roles 20 --interval 1s --name ${name}`.split(' '));
    let said = '';
    for (const stream of [server.stdout, server.stderr]) stream.on('data', (text) => (said += text));
    const [url] = await t.until(() => /http:\/\/127\.0\.0\.1:\d+\/metrics/.exec(said));
    await t.until(async () => /^procscope_processes\{role=".*"\} 1$/m.test(await (await fetch(url)).text()));
  });

  it('has the fields of doctor --json', async () => {
    const { stdout } = await t.cli(['doctor', '--json']);
    const found = JSON.parse(stdout);
    assert.deepEqual(faultsOf(found, 'Capabilities'), []);
    const lacking = (value, names) => names.split(' ').filter((name) => !(name in value));
    assert.deepEqual(lacking(found, 'version node missing notes measuredStepMs checks'), []);
    assert.deepEqual(lacking(found.checks[0], 'name passed detail'), []);
  });

  it('opens its recordings in every format', async () => {
    const log = path.join(t.scratchFolder(), 'log');
    fs.writeFileSync(log, `${require('../fixtures/version-1.json').startedAt} a line\n`);
    const checks = {
      text: (output) => assert.match(output, /^ROLE /m),
      markdown: (output) => assert.match(output, /^\| ?role/im),
      html: (output) => assert.match(output, /^<!doctype html>/i),
      trace: (output) => assert.ok(JSON.parse(output).traceEvents.some(({ name }) => name === 'a line')),
      json: (output, type) => assert.deepEqual(faultsOf(JSON.parse(output), type), []),
    };
    await t.each(Object.entries(checks), async ([format, check]) => {
      const logged = format === 'json' ? [] : ['--log', log];
      check(await succeed(['report', '--format', format, ...logged, '--to', '1m', RECORDINGS[0]]), 'Summary');
      if (format === 'trace') return;
      check(await succeed(['compare', '--format', format, '--from', '1ms', ...RECORDINGS]), 'Comparison');
    });
  });

  it('is the recordings that the release wrote', () => {
    const lines = fs.readFileSync(path.join(RELEASE, 'recordings.sha256'), 'utf8').trim().split('\n');
    assert.equal(lines.length, 7);
    for (const [sum, name] of lines.map((line) => line.split(/\s+/))) {
      const bytes = fs.readFileSync(path.join(FIXTURES, name));
      assert.equal(createHash('sha256').update(bytes).digest('hex'), sum, `${name} has changed`);
    }
  });
});
