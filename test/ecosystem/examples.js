// The examples that end processes, each in a PID namespace.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { replay } = require('../..');
const t = require('../support');

const example = (file) => path.join(t.ROOT, 'examples', file);
const inNamespace = (args, cwd) => {
  const [file, ...rest] = [...t.IN_PID_NAMESPACE, 'sh', '-c', '"$@"; exit $?', 'sh', process.execPath, ...args];
  return t.finished(t.spawnOwned(file, rest, { cwd }));
};

describe('the example', () => {
  beforeEach(function () {
    t.requiresNamespaces(this);
  });

  it('hook for mocha fails the test that leaks a process, ends it, and lets the others run', async () => {
    const cwd = t.scratchFolder();
    fs.writeFileSync(
      path.join(cwd, 'suite.js'),
      `const { spawn } = require('node:child_process');
      const { once } = require('node:events');
      let leaked;
      it('tidy', () => void spawn('sleep', ['600']).kill());
      it('leaky', () => void (leaked = spawn('sleep', ['600'])));
      it('later', async () => leaked.signalCode ?? once(leaked, 'exit'));
      describe('a server', () => {
        let server;
        before(() => void (server = spawn('sh', ['-c', 'read line; sleep 600 & echo; read line; kill $!'])));
        after(() => void server.stdin.end());
        it('may start a worker', () => (server.stdin.write('\\n'), once(server.stdout, 'data')));
      });`,
    );
    const mocha = [require.resolve('mocha/bin/mocha.js'), '--reporter=json', '--require', example('mocha-leaks.mjs')];
    const { status, stdout } = await inNamespace([...mocha, 'suite.js'], cwd);
    const { failures, passes } = JSON.parse(stdout);
    assert.deepEqual([status, failures.length, passes.at(-1).title], [1, 1, 'may start a worker']);
    assert.match(`${failures[0].fullTitle}: ${failures[0].err.message}`, /leaky.*: it left running: \["sleep"\]/);
  });

  it('supervisor saves the evidence and ends a tree that is over its limit', async () => {
    const cwd = t.scratchFolder();
    const { status } = await inNamespace(
      [example('supervisor.mjs'), t.SUBJECT, ...t.steps('fork [ alloc 520 hold ] hold')],
      cwd,
    );
    assert.equal(status, 1);
    assert.equal((await replay(path.join(cwd, 'limit.ndjson'))).findings[0].evidence.name, 'rssBytes');
    assert.equal((await replay(path.join(cwd, 'failure.ndjson'))).exitSignal, 'SIGTERM');
  });
});
