const assert = require('node:assert/strict');
const stringWidth = require('string-width');
const { formatBytes, formatMs, formatPercent } = require('../../dist/model/format');
const { renderText } = require('../../dist/report/text');
const { Story } = require('../support/story');

function crowd(names) {
  const story = new Story({ command: ['build', ...names] });
  names.forEach((name, i) => story.spawn(i + 1, name).use(i + 1, { userMs: 300, kernelMs: 100, rssBytes: 5e6 }));
  return story.tick(1000).summary();
}

describe('the text report', () => {
  it('fits one screen, and sums the roles that it leaves out', () => {
    const report = renderText(crowd(Array.from({ length: 40 }, (_, i) => `role-${i}`)), { width: 80, color: false });
    assert.ok(report.split('\n').length <= 24, report);
    assert.match(report, /^\(35 more roles\) +35 +14\.0 s +25%/m);
  });

  it('fits every width, with wide characters too', () => {
    const summary = crowd(['漢字'.repeat(30), 'x'.repeat(80), '😀 emoji']);
    for (let width = 20; width <= 120; width++) {
      for (const line of renderText(summary, { width, color: false }).split('\n')) {
        assert.ok(stringWidth(line) <= width, `${width}: ${line}`);
      }
    }
  });

  it('keeps control characters in names as text', () => {
    const report = renderText(crowd(['\x1b[2J\x07', 'a\nb', '\u202egnp.exe', '\x9b31m']), { width: 120, color: false });
    assert.doesNotMatch(report.replaceAll('\n', ''), /[\p{Cc}\u202e]/u);
    for (const shown of ['\\x1b[2J\\x07', 'a\\nb', '\\u202egnp.exe']) assert.ok(report.includes(`\n${shown} `));
  });

  it('copes with a capture of nothing', () => {
    assert.doesNotMatch(renderText(new Story().summary(), { width: 80, color: false }), /NaN|Infinity|undefined/);
  });

  it('rounds without saying more than is known', () => {
    assert.deepEqual([0, 0.0001, 0.9996, 1, null].map(formatPercent), ['0%', '<0.1%', '99.9%', '100%', '-']);
    assert.deepEqual([0.44, 999.6, 61_000, 9e6].map(formatMs), ['0.4 ms', '1.00 s', '61.0 s', '2.5 h']);
    assert.deepEqual([999_999, 92e6, 5.5e9].map(formatBytes), ['1.0 MB', '92 MB', '5.5 GB']);
  });
});
