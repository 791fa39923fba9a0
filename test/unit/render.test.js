const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { replay } = require('procscope');
const { render } = require('procscope/report');
const t = require('../support');
const { unpackPage } = require('../support/page');
const { Story } = require('../support/story');

const LAUNCHED = path.join(t.ROOT, 'test', 'fixtures', 'version-1.ndjson');

/** Ten seconds from 10:00:00+01:00, with a spin from 4 s on. */
function recordSpin() {
  const story = new Story().spawn(1, 'plugin');
  story.during(10_000, (sample) => sample >= 40 && story.use(1, { kernelMs: 90, userMs: 10 }));
  return story.save(path.join(t.scratchFolder(), 'capture'));
}

describe('procscope/report', () => {
  it('gives the page of the command, with a window and a log', async () => {
    const [file, log] = [recordSpin(), path.join(t.scratchFolder(), 'log')];
    const { startedAt } = await replay(file);
    fs.writeFileSync(log, `${new Date(Date.parse(startedAt) + 4000).toISOString()} polling now\n`);
    const page = await render(file, { format: 'html', from: 2000, to: 9000, log });
    const { stdout } = await t.cli(['report', file, '--format', 'html', '--from', '2s', '--to', '9s', '--log', log]);
    assert.equal(page, stdout);
    assert.match(unpackPage(page), /"durationMs":7000,.*polling now/);
    for (const format of ['text', 'markdown'])
      assert.match(await render(pathToFileURL(file), { format, log: pathToFileURL(log) }), /polling now/);
  });

  it('gives the same text and markdown for a Summary, also through JSON, as for its recording', async () => {
    const summary = JSON.parse(JSON.stringify(await replay(LAUNCHED)));
    for (const format of ['text', 'markdown'])
      assert.equal(await render(summary, { format }), await render(LAUNCHED, { format }));
    assert.match(await render(summary, { format: 'markdown' }), /^### procscope: /);
  });

  it('takes a title, which stays text, a width and colour', async () => {
    const widest = (text) => Math.max(...text.split('\n').map((line) => line.length));
    const plain = await render(LAUNCHED, { title: 'a\x1b[2Jb', width: 40 });
    assert.ok(plain.startsWith('a\\x1b[2Jb') && !plain.includes('\x1b'), plain);
    t.assertBetween(widest(plain), 20, 40, 'the narrow width');
    t.assertBetween(widest(await render(LAUNCHED)), 41, 100, 'the default width');
    assert.ok((await render(LAUNCHED, { color: true })).startsWith('\x1b[1m'));
    const page = await render(LAUNCHED, { format: 'html', title: '</script><b>' });
    assert.ok(!page.includes('</script><b>') && unpackPage(page).includes('"title":"</script><b>"'));
  });

  it('throws for bad arguments, and rejects for files that it cannot read', async () => {
    const summary = await replay(LAUNCHED);
    const bad = [null, { format: 'pdf' }, { width: 19 }, { width: 80.5 }, { color: 1 }, { title: 1 }, { log: '' }];
    for (const args of [
      ...[...bad, { from: 2, to: 1 }, { colour: true }].map((options) => [LAUNCHED, options]),
      ...[{ format: 'html' }, { from: 0 }, { to: 1 }, { log: 'log' }].map((options) => [summary, options]),
      ...[undefined, '', 7, {}, { timeline: {}, roles: [] }].map((capture) => [capture]),
    ])
      assert.throws(() => render(...args), { code: 'ERR_INVALID_ARGUMENT' }, JSON.stringify(args[1] ?? args));
    const absent = path.join(t.scratchFolder(), 'absent');
    await assert.rejects(render(absent), { code: 'ERR_INPUT_FAILED' });
    await assert.rejects(render(LAUNCHED, { log: absent }), { code: 'ERR_INPUT_FAILED' });
  });

  it('loads nothing of sampling or the command, and the main import loads nothing of it', async () => {
    const loadedBy = async (_, { entry, file }) => {
      const before = Object.keys(require.cache);
      await require(entry).render(file, { format: 'html' });
      return [before, Object.keys(require.cache)];
    };
    const input = { entry: require.resolve('procscope/report'), file: LAUNCHED };
    const [main, all] = await t.inNode(loadedBy, { input });
    assert.doesNotMatch(main.join('\n'), /dist.(render|report|recording)/);
    assert.ok(all.includes(input.entry));
    assert.doesNotMatch(all.join('\n'), /dist.(sampling|cli)|\.node$/m);
  });
});
