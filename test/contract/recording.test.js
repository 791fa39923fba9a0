const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { launch, replay, watch } = require('../..');
const t = require('../support');
const { unpackPage } = require('../support/page');

const scratchFile = (name = 'capture.ndjson') => path.join(t.scratchFolder(), name);

describe('output', () => {
  it('replays to the same Summary and samples as the live run', async () => {
    const output = scratchFile();
    fs.writeFileSync(output, 'old\n'.repeat(100_000), { mode: 0o644 });
    const script =
      'thread [ name worker spin 200 ] repeat 5 [ spawn [ as-child burn 20 ] reap ] spawn [ say left hold ] alloc 20 join wait exit 3';
    const sampler = t.launching(script, { output, pss: true });
    await sampler.find((await sampler.heard('left'))[0]);
    sampler.proceed();
    const summary = await sampler.done;
    const samples = [];
    assert.deepEqual(await replay(output, { onSample: (sample) => samples.push(sample) }), summary);
    assert.deepEqual(samples, sampler.seen.sample);
    assert.deepEqual([sampler.seen.finding, summary.findings.map(({ kind }) => kind)], [summary.findings, ['orphans']]);
    if (!t.WINDOWS) assert.equal(fs.statSync(output).mode & 0o777, 0o600);
  });

  it('has all that was delivered when its host is killed', async () => {
    const output = scratchFile();
    const host = t.converse(
      t.startNode(
        ({ watch }, [pid, output]) =>
          void watch(pid, { intervalMs: 10, output }).on(
            'sample',
            ({ timeMs }) => timeMs > 300 && console.log('at', timeMs),
          ),
        { input: [t.start('burn 1e9').pid, output] },
      ),
    );
    const [seenMs] = await host.heard('at');
    host.kill('SIGKILL');
    await once(host, 'close');
    const { durationMs, gaps } = await replay(output);
    assert.ok(durationMs >= seenMs && gaps.at(-1).reason === 'recording-cut');
  });

  it('fails before anything starts, and keeps an old file when there is nothing to record', async () => {
    assert.throws(() => launch(t.SUBJECT, ['hold'], { output: scratchFile('nowhere/x') }), {
      code: 'ERR_OUTPUT_FAILED',
    });
    const [old, fresh] = [scratchFile(), scratchFile()];
    fs.writeFileSync(old, 'precious');
    await assert.rejects(watch(4194300, { output: old }).done);
    await assert.rejects(launch('no-such-program-here', { output: fresh }).done);
    assert.deepEqual([fs.readFileSync(old, 'utf8'), fs.existsSync(fresh)], ['precious', false]);
  });

  it('keeps secrets out of every file and report, and with --no-args all arguments', async () => {
    const [output, json] = [scratchFile(), scratchFile('summary.json')];
    const command = [
      t.SUBJECT,
      'as-job',
      'as-password=hunter2',
      'as-plain',
      'spawn',
      '[',
      'as-x',
      'as-token=hunter2',
      'sleep',
      '200',
      ']',
      'reap',
    ];
    const everything = async (...flags) => {
      const { stderr } = await t.cli(['run', '--output', output, '--json', json, ...flags, ...command], {
        env: { ...process.env, SECRET: 'hunter2' },
      });
      const reports = await Promise.all(
        ['markdown', 'html', 'trace'].map((format) => t.cli(['report', output, '--format', format])),
      );
      assert.ok(reports.every(({ stdout }) => unpackPage(stdout).includes('subject as-job')));
      return [
        stderr,
        ...reports.map(({ stdout }) => unpackPage(stdout)),
        ...[output, json].map((file) => fs.readFileSync(file, 'utf8')),
      ].join('\n');
    };
    const masked = await everything();
    assert.ok(masked.includes('as-password=***') && masked.includes('as-plain') && !masked.includes('hunter2'));
    const bare = await everything('--no-args');
    assert.ok(bare.includes('subject as-job') && !/as-plain|as-password/.test(bare));
  });
});

describe('procscope report and compare', () => {
  const fixture = path.join(t.ROOT, 'test', 'fixtures', 'version-1.ndjson');

  it('print text, JSON and markdown', async () => {
    const print = async (...args) => (await t.cli(args)).stdout;
    assert.match(await print('report', fixture), /^! kernel-spin +subject as-spinner[^]+^ROLE/m);
    assert.deepEqual(
      JSON.parse(await print('report', fixture, '--format', 'json', '--from', '0.2s')),
      await replay(fixture, { from: 200 }),
    );
    assert.match(await print('report', fixture, '--format', 'markdown'), /^\| \\<b\\>\\\|x in subject as-spinner \|/m);
    assert.match(await print('compare', fixture, fixture), /^No real change/m);
    assert.equal(JSON.parse(await print('compare', fixture, fixture, '--format', 'json')).total.ratio, 1);
  });

  it('say in one line what is wrong with a file', async () => {
    const { status, stderr } = await t.cli(['report', __filename]);
    assert.match(stderr, /^procscope: .* is not a procscope recording: line 1: .*\n$/);
    assert.equal(status, 2);
  });
});

describe('--fail-on', () => {
  it("has its own exit status, after the command's own failure", async () => {
    const statusOf = async (kind, code) =>
      (await t.cli(['run', '--fail-on', kind, t.SUBJECT, ...t.steps(`spawn [ sleep 2500 ] sleep 1200 exit ${code}`)]))
        .status;
    assert.deepEqual(
      await Promise.all([
        statusOf('orphans', 0),
        statusOf('kernel-spin,warning', 0),
        statusOf('orphans', 7),
        statusOf('typo', 0),
      ]),
      [123, 0, 7, 125],
    );
  });
});
