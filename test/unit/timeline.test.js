const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { readLog } = require('../../dist/render/page-files');
const { readTimeline } = require('../../dist/recording/timeline');
const { renderTrace } = require('../../dist/report/trace');
const t = require('../support');
const { Story } = require('../support/story');

const scratchFile = (name) => path.join(t.scratchFolder(), name);

/** Ten seconds from 10:00:00+01:00, with three plugins and a spin from 4 s on. */
function recordPlugins() {
  const story = new Story().spawn(1, 'terraform');
  const start = (id, file) => story.spawn(id, path.basename(file), { parentId: 1, argv: [file] });
  story.during(10_000, (sample) => {
    if (sample === 10) start(21, '/p/aws');
    if (sample === 12) start(22, '/p/aws');
    if (sample === 13) start(23, '/p/null');
    if (sample === 30) story.exit(23);
    if (sample >= 40) story.use(21, { kernelMs: 90, userMs: 10 });
  });
  return story.save(scratchFile('capture'));
}

function saveLog(text) {
  const file = scratchFile('log');
  fs.writeFileSync(file, text);
  return file;
}

const align = async (text) => readLog(saveLog(text), await readTimeline(recordPlugins(), {}));

describe('a timeline', () => {
  it('keeps a spike of 100 ms in two hours, in the total and in its role', async () => {
    const story = new Story().spawn(1, 'steady').spawn(2, 'parent');
    story.during(7_200_000, (sample) =>
      sample === 40_001 ? story.use(2, { kernelMs: 400 }).exec(2, 'spike') : story.use(1, { userMs: 10 }),
    );
    const { curves } = await readTimeline(story.save(scratchFile('capture')), {});
    assert.ok(curves.timesMs.length <= 12_000);
    const spike = curves.roles.find(({ name }) => name === 'spike');
    for (const values of [curves.cpuPercent, spike.cpuPercent]) {
      t.assertBetween(curves.timesMs[values.indexOf(400)], 3_999_000, 4_001_000, 'the time of the spike');
    }
  });

  it('has no kernel figure where the split is unknown, on the page or in a trace', async () => {
    const story = new Story().spawn(1, 'a');
    for (const time of [{ kernelMs: 50 }, { unsplitMs: 50 }, {}]) story.during(1000, () => story.use(1, time));
    const timeline = await readTimeline(story.save(scratchFile('capture')), {});
    const middles = [5, 15, 25];
    assert.deepEqual(
      middles.map((frame) => timeline.curves.kernelPercent[frame]),
      [50, null, 0],
    );

    const { traceEvents } = JSON.parse(renderTrace(timeline));
    const track = (name) =>
      middles.map(
        (frame) => traceEvents.find((event) => event.name === name && event.ts === (frame + 0.5) * 1e5)?.args.value,
      );
    assert.deepEqual(
      [track('kernel CPU %'), track('CPU % of unknown split')],
      [
        [50, undefined, 0],
        [0, 50, 0],
      ],
    );
  });

  it('is a trace with lifetimes, counters and findings', async () => {
    const { traceEvents } = JSON.parse((await t.cli(['report', recordPlugins(), '--format', 'trace'])).stdout);
    const slice = (name) =>
      traceEvents.filter((event) => event.ph === 'X' && event.name === name).map(({ ts, dur }) => [ts, dur]);
    assert.deepEqual([slice('null'), slice('kernel-spin: aws')], [[[1.3e6, 1.7e6]], [[4e6, 6e6]]]);
    const cpu = traceEvents.filter(({ ph, name }) => ph === 'C' && name === 'CPU %');
    assert.deepEqual([cpu.length, cpu[0].args.value, cpu.at(-1).args.value], [100, 0, 100]);
  });
});

describe('a log', () => {
  it('may mix every spelling of time with lines that have none, torn ones and colours', async () => {
    const { lines, notice } = await align(
      [
        '\ufeffno time yet',
        '2026-01-05T09:00:01.250Z zulu',
        '    2026-01-05T10:00:02.5+0100 [INFO] compact',
        'goes with the one before',
        '\x1b[1m2026-01-05 04:00:03,125-05:00\x1b[0m colon',
        '',
        '2026/01/05 10:00:03 whole seconds',
        '2026/01/05 10:00:04.000500 go',
        '{"@level":"debug","@message":"json","@module":"plugin","@timestamp":"2026-01-05T10:00:05.000000+01:00","token":"abc"}',
        '{"@message":"torn","@timestamp":"2026-01-05T10:00:06+01:00","pa',
        '2026-01-05T10:0',
        '2026-01-05T11:00:00Z after the capture',
      ].join('\r\n'),
    );
    assert.deepEqual(
      lines.map(({ timeMs, text }) => `${timeMs} ${text.slice(0, 36)}`),
      [
        '1250 zulu',
        '2500 [INFO] compact',
        '2500 goes with the one before',
        '3125 colon',
        '3125 whole seconds',
        '4001 go',
        '5000 [DEBUG] plugin: json token=***',
        '6000 {"@message":"torn","@timestamp":"202',
        '6000 2026-01-05T10:0',
      ],
    );
    assert.equal(notice, null);
  });

  it('keeps the lines of a response whole, at its time, without its private key', async () => {
    const body = ['"CreateDate": "2019-01-10T14:44:07Z",', '+ expires = "2030-01-01T00:00:00Z"', 'before\0after'];
    const key = ['-----BEGIN RSA PRIVATE KEY-----', 'MIIEow+/Abc', '+ qrstuv==', '-----END RSA PRIVATE KEY-----'];
    const { lines } = await align(['2026-01-05T09:00:01Z response', ...body, ...key, 'done'].join('\n  '));
    assert.deepEqual(
      lines.map(({ timeMs, text }) => [timeMs, text]),
      ['response', ...body, '***', '***', '+ ***', key[3], 'done'].map((text) => [1000, text]),
    );
  });

  it('takes the times of indented JSON where there are no others', async () => {
    const entries = [1, 2].map((second) =>
      JSON.stringify({ time: `2026-01-05T09:00:0${second}Z`, text: 'hello' }, null, 2),
    );
    const { lines } = await align(entries.join('\n'));
    assert.deepEqual(
      lines.filter(({ text }) => text.includes('hello')).map(({ timeMs }) => timeMs),
      [1000, 2000],
    );
  });

  it("ties Terraform's plugin lines to their processes, and marks a doubtful match", async () => {
    const { lines } = await align(`
      2026-01-05T09:00:01.0Z [DEBUG] plugin: plugin started: path=/p/aws pid=22
      2026-01-05T09:00:01.01Z [DEBUG] plugin: plugin started: path=/p/aws
      2026-01-05T09:00:01.3Z [DEBUG] plugin: plugin started: path=/p/null
      2026-01-05T09:00:03Z [DEBUG] provider: plugin process exited: path=/elsewhere id=23
      2026-01-05T09:00:03.1Z [DEBUG] plugin: plugin process exited: path=/p/unknown pid=99`);
    assert.deepEqual(
      lines.map(({ tie }) => tie && [tie.pid, tie.doubtful]),
      [[22, false], [21, true], [23, false], [23, false], null],
    );
  });

  it('is shown around the start of a finding, however long it is', async () => {
    const lines = Array.from(
      { length: 50_000 },
      (_, i) => `${new Date(Date.UTC(2026, 0, 5, 9) + i / 5).toISOString()} line ${i} password=abc`,
    );
    const { stdout } = await t.cli(['report', recordPlugins(), '--log', saveLog(lines.join('\n'))]);
    assert.deepEqual(
      stdout.match(/line \d+ password=\*\*\*/g).map((line) => parseInt(line.slice(5))),
      [20_002, 20_003, 20_004, 20_005, 20_006],
    );
  });

  it('gets a message that names the cause when it has nothing to show', async () => {
    const { stderr } = await t.cli([
      'report',
      recordPlugins(),
      '--log',
      saveLog('2026/01/05 12:00:00 a\n2026/01/05 12:30:00 b'),
    ]);
    assert.match(
      stderr,
      /12:00:00.000\+01:00 to \S+12:30:00.000\+01:00, .* capture, \S+10:00:00.000\+01:00 to \S+10:00:10.000\+01:00/,
    );
    assert.match((await align('just words')).notice, /No line of the log has a time/);
    assert.match((await align(Buffer.from('2026/01/05 10:00:04 x', 'utf16le'))).notice, /UTF-16/);
  });
});
