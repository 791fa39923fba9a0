// The format can grow: a file may have more than this reader knows, or less.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { replay } = require('../..');
const { DEFAULT_THRESHOLDS } = require('../../dist/model/kinds');
const { PROCESS_COLUMNS, THREAD_COLUMNS } = require('../../dist/model/counters');
const { readRecording } = require('../../dist/recording/reader');
const { addon } = require('../../dist/sampling/addon');
const t = require('../support');
const { Story } = require('../support/story');

/** Where the columns of each kind of line start. */
const FIRST = { p: 3, t: 3, s: 2 };
const namesOf = (columns, ...kinds) => columns.filter(({ kind }) => kinds.includes(kind)).map(({ name }) => name);

/** Each counter has a value of its own, which at the nth of three samples is n times its first. */
function everyCounter() {
  const story = new Story().spawn(1, 'a');
  for (const step of [1, 2, 3]) {
    const values = (columns) =>
      Object.fromEntries(namesOf(columns, 'time', 'count', 'gauge').map((name, i) => [name, step * (i + 1)]));
    story.use(1, { userMs: 1.5, kernelMs: 2, ...values(PROCESS_COLUMNS), thread: values(THREAD_COLUMNS) }).tick();
  }
  return story.add({ type: 'end', exitCode: 0, exitSignal: null });
}

/** Saves a story, after `edit` has changed its lines. */
function save(story, edit = () => {}) {
  const file = story.save(path.join(t.scratchFolder(), 'capture.ndjson'));
  const lines = fs.readFileSync(file, 'utf8').trim().split('\n').map(JSON.parse);
  edit(lines);
  fs.writeFileSync(file, lines.map((line) => JSON.stringify(line)).join('\n'));
  return file;
}

/** `change` gets each column list and each row, as [name, value] pairs. */
const editColumns = (change) => (lines) => {
  const { columns } = lines[0];
  for (const line of lines.filter(Array.isArray)) {
    const values = line.splice(FIRST[line[0]]);
    const pairs = columns[line[0]].map((name, i) => [name, i < values.length ? values[i] : 0]);
    line.push(...change(pairs).map(([, value]) => value));
  }
  for (const kind in columns) columns[kind] = change(columns[kind].map((name) => [name])).map(([name]) => name);
};

async function recordsOf(file) {
  const records = [];
  await readRecording(
    file,
    (record) => records.push(record),
    () => false,
  );
  return records;
}

async function lastProcess(file, window) {
  let last;
  await replay(file, { ...window, onSample: (sample) => (last = sample) });
  return last.active[0];
}

describe('the counters', () => {
  it('have the same names, kinds and order on both sides of the addon', () => {
    assert.deepEqual(addon().columns(), { process: PROCESS_COLUMNS, thread: THREAD_COLUMNS });
  });

  it('each reach a sample through a recording', async () => {
    const story = everyCounter();
    const process = await lastProcess(save(story));
    const written = (type) => story.records.findLast((record) => record.type === type).counters;
    assert.deepEqual({ ...process, ...written('process') }, process);
    assert.deepEqual({ ...process.threads[0], ...written('thread') }, process.threads[0]);
  });

  it('start again in a window if they count up, and stand as they are if they are gauges', async () => {
    const file = save(everyCounter());
    const [whole, part] = [await lastProcess(file), await lastProcess(file, { from: 20 })];
    for (const [columns, all, last] of [
      [PROCESS_COLUMNS, whole, part],
      [THREAD_COLUMNS, whole.threads[0], part.threads[0]],
    ]) {
      for (const name of namesOf(columns, 'cpuTime', 'time', 'count')) assert.equal(last[name], all[name] / 3, name);
      for (const name of namesOf(columns, 'gauge', 'state')) assert.equal(last[name], all[name], name);
    }
  });
});

describe('a recording of another release', () => {
  it('may have columns that we do not know, and its own order', async () => {
    const story = everyCounter();
    const edit = editColumns((pairs) => [['first', -1.5], ...pairs.reverse(), ['last', 'text']]);
    assert.deepEqual(await recordsOf(save(story, edit)), story.records);
  });

  it('may have kinds of record and fields that we do not know', async () => {
    const story = everyCounter();
    const file = save(story, (lines) => {
      const [header] = lines;
      for (const object of [header.platform, header.thresholds, header.columns, ...lines]) object.later = ['x'];
      lines.splice(4, 0, { type: 'phase', name: 'link' }, ['m', 1, [2]], { type: 'constructor' });
    });
    assert.deepEqual(await replay(file), story.summary());
    assert.deepEqual(await recordsOf(file), story.records);
  });

  it('may lack columns, which are then unknown', async () => {
    const story = everyCounter();
    const edit = editColumns((pairs) => pairs.filter(([name]) => !['state', 'rssBytes', 'runQueueMs'].includes(name)));
    const whole = story.events.sample.at(-1).active[0];
    const threads = [{ ...whole.threads[0], state: null, runQueueMs: null }];
    assert.deepEqual(await lastProcess(save(story, edit)), { ...whole, state: null, rssBytes: null, threads });
  });

  it('may lack thresholds, which then have their defaults', async () => {
    for (const thresholds of [{ spinMs: 7 }, undefined]) {
      const [start] = await recordsOf(save(new Story(), ([header]) => (header.thresholds = thresholds)));
      assert.deepEqual(start.thresholds, { ...DEFAULT_THRESHOLDS, ...thresholds });
    }
  });

  it('is refused if its header is wrong', async () => {
    const cases = [
      [(header) => delete header.columns, /columns for "p" lines are missing or wrong/],
      [(header) => header.columns.t.push('state'), /columns for "t" lines are missing or wrong/],
      [(header) => header.columns.s.shift(), /columns for "s" lines lack timeMs/],
      [(header) => (header.thresholds = { spinMs: 'long' }), /thresholds is missing or wrong/],
      [(header) => (header.thresholds = 5), /thresholds is missing or wrong/],
    ];
    for (const [edit, cause] of cases) {
      await assert.rejects(replay(save(new Story(), ([header]) => edit(header))), {
        code: 'ERR_NOT_A_RECORDING',
        message: new RegExp(`line 1: its ${cause.source}`),
      });
    }
  });
});
