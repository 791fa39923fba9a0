// A quick part of the corpus of healthy programs. `npm run bench -- healthy` runs all of it five times.
const assert = require('node:assert/strict');
const t = require('../support');
const { runCorpus } = require('../support/corpus');

const ofSeverity = ({ findings }, wanted) => findings.filter(({ severity }) => severity === wanted);

describe('healthy programs get no warning', function () {
  this.timeout(300_000);

  it('PostgreSQL with 120 clients, whose backends have one role', async function () {
    const summary = await runCorpus(this, 'postgres');
    assert.deepEqual(ofSeverity(summary, 'warning'), []);
    assert.ok(t.roleNamed(summary, 'postgres: connection').peak >= 120);
  });

  it('Chromium, whose children end with it', async function () {
    const summary = await runCorpus(this, 'chromium');
    assert.deepEqual([ofSeverity(summary, 'warning'), summary.leftRunning], [[], []]);
    assert.equal(summary.roles[0].name, 'chromium renderer');
  });

  it('a configure script, which has at most a note', async function () {
    const summary = await runCorpus(this, 'configure');
    assert.deepEqual(ofSeverity(summary, 'warning'), []);
    assert.ok(summary.findings.length <= 1, JSON.stringify(summary.findings));
  });

  it('Nomad 1.9.7, which gets a note for starting pgrep again and again', async function () {
    const summary = await runCorpus(this, 'nomad-1.9.7');
    assert.deepEqual(ofSeverity(summary, 'warning'), []);
    assert.equal(summary.findings.find(({ kind }) => kind === 'process-churn')?.role, 'pgrep');
  });
});
