const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { readTimeline } = require('../../dist/recording/timeline');
const { readLog } = require('../../dist/render/log-files');
const { render } = require('../../dist/render/render');
const { linesAround } = require('../../dist/report/log/merge');
const { LogAligner } = require('../../dist/report/log/aligner');
const t = require('../support');
const { recordPlugins } = require('../support/plugins');

let timeline;

function saveLog(text, name = 'log') {
  const file = path.join(t.scratchFolder(), name);
  fs.writeFileSync(file, Array.isArray(text) ? text.join('\n') : text);
  return file;
}

/** The capture lasts ten seconds from 2026-01-05T10:00:00+01:00, unless `summary` says otherwise. */
async function align(text, summary) {
  timeline ??= await readTimeline(recordPlugins(), {});
  const log = await readLog([saveLog(text)], { ...timeline, summary: { ...timeline.summary, ...summary } });
  return { ...log, notice: log.files[0].notice };
}

const timesOf = async (...args) => (await align(...args)).lines.map(({ timeMs }) => timeMs);
const shown = ({ lines }) => lines.map(({ timeMs, text }) => `${timeMs} ${text}`);

describe("a logger's line", () => {
  const FINE = {
    'an offset in hours': '2026-01-05 11:00:02.250 +02 MSG',
    'an offset after GMT': '2026-01-05 14:30:02.250 GMT+5:30 MSG',
    "Go's time.Time": '2026-01-05 04:00:02.25 -0500 EST m=+1.1 MSG',
    "Go's log with a prefix": 'server: 2026/01/05 10:00:02.250000 MSG',
    "Go's log with a prefix and no date": 'server: 10:00:02.250000 MSG',
    slog: 'time=2026-01-05T10:00:02.250+01:00 level=INFO msg="MSG" time=2020-01-01T00:00:00Z',
    zap: '{"level":"info","ts":1767603602.25,"msg":"MSG"}',
    "zap's console": '1.76760360225e+09\tinfo\tMSG',
    klog: 'I0105 10:00:02.250000    7 main.go:1] MSG',
    log15: 'INFO [01-05|10:00:02.250] MSG',
    'microseconds since 1970': '{"__REALTIME_TIMESTAMP":"1767603602250000","MESSAGE":"MSG"}',
    'nanoseconds since 1970': '1767603602250000000: MSG',
    pino: '{"level":30,"time":1767603602250,"pid":1,"time":"2020-01-01T00:00:00Z","msg":"MSG"}',
    'pino-pretty': '[10:00:02.250] \x1b[32mINFO\x1b[39m (1): MSG',
    'JSON with its time far in': `{"level":"info","message":"MSG ${'x'.repeat(5000)}","timestamp":"2026-01-05T09:00:02.250Z"}`,
    'JSON with a nested time first': '{"user":{"time":"2020-01-01T00:00:00Z"},"msg":"MSG","time":1767603602250}',
    "Winston's simple": 'info: MSG {"timestamp":"2026-01-05T09:00:02.250Z"}',
    "Winston's prettyPrint": `{\n  message: 'MSG "',\n  level: 'info',\n  timestamp: '2026-01-05T09:00:02.250Z'\n}`,
    log4js: '[2026-01-05T10:00:02.250] [INFO] default - MSG',
    "Python's logging": '2026-01-05 10:00:02,250 - app - INFO - MSG',
    'Python with the time last': 'MSG 2026-01-05 10:00:02,250',
    'python-json-logger': '{"message": "MSG", "asctime": "2026-01-05 10:00:02,250"}',
    "loguru's JSON": '{"text": "MSG", "record": {"time": {"repr": "x", "timestamp": 1767603602.25}}}',
    structlog: "event='MSG' level='info' timestamp='2026-01-05T09:00:02.250000Z'",
    Jupyter: '[I 10:00:02.250 App] MSG',
    Logback: '10:00:02.250 [main] INFO app - MSG',
    "Log4j's DATE": '05 Jan 2026 10:00:02,250 [main] MSG',
    "Log4j's COMPACT": '20260105100002250 [main] MSG',
    "Log4j's JSON": '{"instant":{"epochSecond":1767603602,"nanoOfSecond":250000000},"level":"INFO","message":"MSG"}',
    Tomcat: '05-Jan-2026 10:00:02.250 INFO [main] MSG',
    "java.util.logging's XML": '<record>\n  <date>2026-01-05T09:00:02.250Z</date>\n  <message>MSG</message>\n</record>',
    'Docker Compose': 'web-1  | {"level":"info","msg":"MSG","time":"2026-01-05T09:00:02.25Z"}',
    'syslog before JSON': 'Jan  5 10:00:02 host nomad[7]: {"@message":"MSG","@timestamp":"2026-01-05T09:00:02.25Z"}',
    'syslog in another zone': 'Jan  5 04:00:02 host nomad[7]: 2026-01-05T09:00:02.250Z [INFO] MSG',
    'RFC 5424': '<14>1 2026-01-05T09:00:02.25Z host app 7 - - MSG',
  };
  const WHOLE = {
    syslog: 'Jan  5 10:00:02 host nomad[7]: MSG',
    'syslog before JSON with no time': 'Jan 05 10:00:02 host nomad[7]: {"msg":"MSG"}',
    'journalctl -o short-full': 'Mon 2026-01-05 10:00:02 CET host nomad[7]: MSG',
    "JavaScript's Date": 'Mon Jan 05 2026 01:00:02 GMT-0800 (Pacific Standard Time) MSG',
    "Java's Date": 'Mon Jan 05 10:00:02 CET 2026 MSG',
    'java.util.logging': 'Jan 05, 2026 10:00:02\u202fAM App main\nINFO: MSG',
    'an access log': 'fe80::12:34:56 - - [05/Jan/2026:09:00:02 +0000] "GET /" MSG',
    Tornado: '[I 260105 10:00:02 web:1] MSG',
    'a German date': '5.1.2026, 10:00:02 MSG',
    'a Canadian afternoon': '2026-01-05, 1:00:02 p.m. +0400 MSG',
    'Get-WinEvent': '1/5/2026 10:00:02 AM          7036 Information      MSG',
    'Format-List': 'Index         : 7\nMessage       : MSG\n                more\nTimeGenerated : 1/5/2026 10:00:02 AM',
  };
  for (const [timeMs, forms] of [
    [2250, FINE],
    [2000, WHOLE],
  ]) {
    for (const [name, form] of Object.entries(forms)) {
      it(`goes at its own time: ${name}`, async () => {
        // The dates in the messages are within the capture, and outside it.
        const messages = ['hello', 'hello at 2026-01-05T09:00:07Z ok', 'hello until 2031-05-06T07:08:09Z ok'];
        const { lines } = await align(messages.map((message) => form.replace('MSG', message)));
        assert.deepEqual(
          lines.filter(({ text }) => text.includes('hello')).map((line) => line.timeMs),
          [timeMs, timeMs, timeMs],
        );
      });
    }
  }

  it('keeps its time though its message begins with a nearby one, or with what looks like an offset', async () => {
    for (const line of [
      '2026-01-05 10:00:02.000 INFO retry: 2026-01-05 10:00:01.250 was the last',
      'Jan  5 10:00:02 host app[7]: 2026-01-05 10:00:05.250 is the next',
      '2026-01-05 10:00:02 +10 items',
    ])
      assert.deepEqual(await timesOf(['2026-01-05 10:00:01 first', line]), [1000, 2000], line);
    assert.deepEqual(
      await timesOf('2026-01-05 15:00:02 AM radio', { startedAt: '2026-01-05T15:00:00.000+01:00' }),
      [2000],
    );
  });

  it('keeps a label that begins like a month or a weekday', async () => {
    assert.deepEqual(shown(await align('decoder-1  | 10:00:02.250 a')), ['2250 decoder-1  | a']);
    assert.deepEqual(shown(await align('monitor 2026-01-05 10:00:02.250 a')), ['2250 monitor a']);
  });

  it('is left out if it is of another day, however its date is set off', async () => {
    for (const date of [
      '[2026-01-04][',
      '[2026-01-04] [',
      '2026-01-04 | ',
      '2026-01-04\t',
      '[01-04] [',
      '4 Jan ',
      'Jan-04 ',
    ]) {
      const log = [date, date.replace('4', '5')].map((each, i) => `${each}10:00:0${i + 1}] x`);
      assert.deepEqual(await timesOf(log), [2000], date);
    }
  });
});

describe("a log's calendar", () => {
  const NEW_YEAR = { startedAt: '2026-12-31T23:59:55.000-08:00' };

  it('takes the date and the year from the capture, across midnight', async () => {
    assert.deepEqual(
      await timesOf(['[23:00:00.000] a', '[23:59:58.500] b', '[00:00:01.500] c'], NEW_YEAR),
      [3500, 6500],
    );
    assert.deepEqual(await timesOf(['Dec 31 23:59:58 h a: b', 'Jan  1 00:00:01 h a: c'], NEW_YEAR), [3000, 6000]);
    assert.match((await align('[10:00:01] a')).notice, /got the capture's date and UTC offset \(\+01:00\)/);
    assert.match((await align('Jan  5 10:00:01 a')).notice, /got the capture's year and UTC offset/);
  });

  it('follows a log with no dates through a capture of several days', async () => {
    const times = await timesOf(['11:00:00 a', '23:00:00 b', '11:00:00 c'], { durationMs: 3 * 86_400_000 });
    assert.deepEqual(
      times.map((ms) => ms / 3_600_000),
      [1, 13, 25],
    );
  });

  it('says so when a log with no dates passes the capture twice', async () => {
    const log = await align(['10:00:01 yesterday', '18:00:00 evening', '10:00:02 today']);
    assert.deepEqual(shown(log), ['2000 today']);
    assert.match(log.notice, /1 of another day.* The day is ambiguous/);
  });

  it('takes no duration for a new day, and no clock in a message for a time', async () => {
    assert.deepEqual(await timesOf(['[10:00:01.000] a', '00:00:05 elapsed', '[10:00:02.000] b']), [1000, 1000, 2000]);
    assert.deepEqual(await timesOf(['10:00:01,500 a', '10:00:02,7 b', '10:00:03,500 c']), [1500, 2000, 3500]);
    assert.deepEqual(await timesOf(['next run at 10:00:05', 'waiting', 'done']), []);
  });

  it('says that a date is ambiguous, unless another date settles it', async () => {
    assert.match(
      (await align('01/05/2026 10:00:01 a')).notice,
      /1\/5\/2026 is ambiguous, and was read as month\/day\/year/,
    );
    assert.match((await align('05/01/2026 10:00:01 a')).notice, /read as day\/month\/year/);
    const settled = await align(['12/31/2025 10:00:01 a', '01/05/2026 10:00:01 b']);
    assert.deepEqual([shown(settled), /ambiguous/.test(settled.notice)], [['1000 b'], false]);
    assert.deepEqual(await timesOf(['01/05/2026 10:00:01 the first of May', '13/05/2026 10:00:01 b']), []);
  });

  it('guesses no offset, but says when UTC would fit', async () => {
    const { lines, notice } = await align('2026/01/05 09:00:01 a');
    assert.deepEqual(lines, []);
    assert.match(notice, /If they are in UTC/);
    assert.doesNotMatch((await align('2026/01/05 08:00:01 a')).notice, /If they are in UTC/);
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
    assert.match(
      notice,
      /^log: Placed 9 of 11 lines, 2 of them at the time of the line before. Left out: 1 before the first line with a time, 1 after the end\./,
    );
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

  it('keeps the lines around the start of a finding when it is thinned', async () => {
    const capture = await readTimeline(recordPlugins(), {});
    const aligner = new LogAligner(capture, { share: 0.001 });
    for (let i = 0; i < 5000; i++)
      aligner.add(`${new Date(Date.UTC(2026, 0, 5, 9) + 2 * i).toISOString()} ${i} password=abc`);
    const log = aligner.finish();
    assert.ok(log.lines.length <= 110);
    assert.match(log.notice, /of the log's 5,000 lines are shown/);
    assert.deepEqual(
      linesAround(log, capture.summary.findings[0].startMs).map(({ text }) => text),
      [1998, 1999, 2000, 2001, 2002].map((i) => `${i} password=***`),
    );
  });

  it('keeps errors and warnings when it is thinned, unless they are too many', async () => {
    const capture = await readTimeline(recordPlugins(), {});
    const thin = (textOf) => {
      const aligner = new LogAligner(capture, { share: 0.001 });
      for (let i = 0; i < 5000; i++)
        aligner.add(`${new Date(Date.UTC(2026, 0, 5, 9) + 2 * i).toISOString()} ${textOf(i)}`);
      return aligner.finish().lines.map(({ text }) => text);
    };
    const rare = { 7: 'ERROR disk full', 3001: 'level=warn slow', 4001: 'plugin process exited: pid=9' };
    assert.deepEqual(
      thin((i) => rare[i] ?? 'fine').filter((text) => text !== 'fine'),
      Object.values(rare),
    );
    const flood = thin((i) => rare[i] ?? 'ERROR again');
    assert.ok(flood.length <= 110 && flood.includes(rare[4001]));
  });

  it('masks the secrets in the fields of JSON', async () => {
    const key = '-----BEGIN RSA PRIVATE KEY-----\nMIIEowSECRET\n-----END RSA PRIVATE KEY-----';
    const entry = { time: 1767603602250, msg: `got ${key}`, password: 'a SECRET', headers: { token: 'SECRET' } };
    const { lines } = await align(JSON.stringify(entry));
    assert.match(lines[0].text, /^got /);
    assert.doesNotMatch(lines[0].text, /SECRET/);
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

  it('settles on the spelling of its logger after a long banner', async () => {
    const log = await align(['built on 2026-01-05 10:00:00', ...Array(400).fill('option'), '[10:00:03.000] a']);
    assert.deepEqual(shown(log), ['3000 a']);
  });

  it('says which of two fields it took, and prefers the one that fits the capture', async () => {
    const entry = (time) => JSON.stringify({ level: 'info', time, timestamp: '2026-01-05T09:00:02Z' });
    assert.deepEqual(await timesOf(entry('2020-01-01T00:00:00Z')), [2000]);
    assert.doesNotMatch((await align(entry('2020-01-01T00:00:00Z'))).notice, /two fields/);
    assert.match((await align(entry('2026-01-05T09:00:01Z'))).notice, /"time" was taken, and not "timestamp"/);
  });

  it('gives the reason for each line that it leaves out', async () => {
    const times = ['2026-01-05 09:00:00', '2026-01-05 10:00:01', 'soon', '2026-02-30 10:00:01', '2026-01-05 10:00'];
    const log = await align(times.map((time) => JSON.stringify({ msg: 'a', time })));
    assert.deepEqual(shown(log), ['1000 a']);
    const reasons =
      '1 before the start, 1 in or after JSON with no time that can be read, ' +
      '1 with a date or time that does not exist, 1 with a time that has no seconds.';
    assert.ok(log.notice.startsWith(`log: Placed 1 of 5 lines. Left out: ${reasons}`), log.notice);
    assert.match((await align('')).notice, /The log is empty/);
  });

  it("reads PowerShell's listing, newest first, in each encoding that has a byte order mark", async () => {
    const text = [
      '\ufeff',
      '   ProviderName: nomad',
      '',
      'TimeCreated              Id LevelDisplayName Message',
      '-----------              -- ---------------- -------',
      '1/5/2026 10:00:07 AM      1 Error            später',
      '1/5/2026 10:00:02 AM      1 Information      früher',
    ].join('\r\n');
    for (const bytes of [Buffer.from(text), Buffer.from(text, 'utf16le'), Buffer.from(text, 'utf16le').swap16()])
      assert.deepEqual(shown(await align(bytes)), ['2000 1 Information      früher', '7000 1 Error            später']);
    assert.match((await align('  812 Jan 05 10:00  Information nomad  1 started')).notice, /no seconds.*Get-WinEvent/);
  });

  it('ties an exit line by plugin=, in text and in JSON', async () => {
    const { lines } = await align([
      '2026-01-05T09:00:03Z [INFO]  provider: plugin process exited: plugin=.terraform/null',
      '2026-01-05T09:00:03Z [INFO]  provider: plugin process exited: plugin="C:\\\\my plugins\\\\null" task-id=21',
      '{"@message":"plugin process exited","@timestamp":"2026-01-05T09:00:03Z","id":"23","plugin":"/other"}',
    ]);
    assert.deepEqual(
      lines.map(({ tie }) => tie),
      Array(3).fill({ pid: 23, role: 'null', doubtful: false }),
    );
  });

  it('has only the lines of a window, counted from its start', async () => {
    const log = saveLog([1.9, 2.5, 5.9, 6.1].map((second) => `2026-01-05T09:00:0${second}Z at ${second}`));
    const window = { from: 2000, to: 6000 };
    const aligned = await readLog([log], await readTimeline(recordPlugins(), window), window);
    assert.deepEqual(shown(aligned), ['500 at 2.5', '3900 at 5.9']);
    const text = await render(recordPlugins(), { ...window, log, width: 200 });
    assert.match(text, /Placed 2 of 4 lines. Left out: 1 before the start, 1 after the end\./);
  });

  it('is merged with others, each in its own spelling and under its name', async () => {
    const logs = [
      saveLog(['[10:00:03.500] one', '[10:00:04.500] three'], 'a.log'),
      saveLog('1767603603900 two', 'b.log'),
    ];
    const { stdout } = await t.cli(['report', recordPlugins(), ...logs.flatMap((log) => ['--log', log])]);
    assert.match(stdout, /3\.500 s +a\.log: one\n +3\.900 s +b\.log: two\n +4\.500 s +a\.log: three\n/);
    assert.match(stdout, /^a\.log: Placed 2 of 2 lines[^]*^b\.log: Placed 1 of 1 line\./m);
  });
});
