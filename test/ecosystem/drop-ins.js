// Each call is made on the real package and on ours.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const t = require('../support');

const GONE = 4194300;

async function outcomes(name, ...args) {
  const attempt = async (specifier) => {
    const call = (await import(specifier)).default;
    const promised = await call(...structuredClone(args)).catch((error) => error);
    const called = await new Promise((resolve) =>
      call(...structuredClone(args), (error, result) => resolve(error ?? result)),
    );
    return [promised, called].map((result) =>
      result instanceof Error ? [result.name, result.message, result.code] : result,
    );
  };
  return [await attempt(name), await attempt(`procscope/${name}`)];
}

async function startTree() {
  const root = t.start('burn 50 repeat 2 [ fork [ alloc 5 fork [ say leaf hold ] hold ] ] hold');
  await t.until(
    () =>
      root.lines.length === 2 &&
      [root.pid, ...root.lines.map(([, pid]) => pid)].every((pid) => t.statFields(pid)[0] === 'S'),
  );
  return root;
}

describe('procscope/pidtree', () => {
  it('gives the same trees in the same order, and the same errors', async () => {
    const { pid } = await startTree();
    const options = [[], [{ root: true }], [{ advanced: true }], [{ root: true, advanced: true }], [null]];
    for (const args of [
      ...options.map((rest) => [pid, ...rest]),
      [String(pid)],
      [GONE],
      [2 ** 40],
      [-2],
      ['x'],
      [null],
    ]) {
      const [theirs, ours] = await outcomes('pidtree', ...args);
      assert.deepEqual(ours, theirs, JSON.stringify(args));
    }
  });

  it('lists every process for -1, and has the named export', async () => {
    const { pid } = await startTree();
    const { pidtree } = await import('procscope/pidtree');
    const around = (list) => list.filter((each) => [1, pid].includes(each.pid) || each.ppid === pid);
    const [[theirs]] = await outcomes('pidtree', -1, { advanced: true });
    assert.deepEqual(around(await pidtree(-1, { advanced: true })), around(theirs));
    assert.deepEqual((await pidtree(0, { root: true, advanced: true }))[0], { pid: 0 });
  });
});

describe('procscope/pidusage', () => {
  afterEach(() => require('pidusage').clear());

  it('gives the same fields, figures and errors', async () => {
    const root = await startTree();
    const leaf = Number(root.lines[0][1]);
    const settle = (result) => {
      const times = [];
      const text = JSON.stringify(result, (key, value) =>
        key === 'elapsed' || key === 'timestamp' ? times.push(value) && 0 : value,
      );
      return { text, times };
    };
    const cases = [
      [root.pid],
      [String(leaf)],
      [[leaf, root.pid]],
      [[root.pid, GONE]],
      [root.pid, { maxage: 5000 }],
      [GONE],
      [[GONE]],
      [[GONE, GONE]],
      [[GONE, GONE + 1]],
      [0],
      [[0, 2 ** 40]],
      [[]],
      [-1],
      ['x'],
      [[leaf, null]],
    ];
    for (const args of cases) {
      const [theirs, ours] = (await outcomes('pidusage', ...args)).map(settle);
      assert.equal(ours.text, theirs.text, JSON.stringify(args));
      ours.times.forEach((time, i) => t.assertBetween(time, theirs.times[i] - 30, theirs.times[i] + 2000, 'a time'));
    }
  });

  it('fails as the original does for processes that end after a reading, until clear()', async () => {
    const both = [require('pidusage'), require('procscope/pidusage')];
    const children = [t.start('hold'), t.start('hold')];
    const [first, second] = children.map(({ pid }) => pid);
    for (const pidusage of both) await pidusage([first, second]);
    await Promise.all(children.map((child) => child.kill() && once(child, 'exit')));
    for (const code of ['ESRCH', 'ENOENT']) {
      await assert.rejects(both[1](first), { code });
      for (const pids of [first, [first], [first, second], [first, GONE]]) {
        const [theirs, ours] = await outcomes('pidusage', pids);
        assert.deepEqual(ours, theirs, JSON.stringify(pids));
      }
      for (const pidusage of both) pidusage.clear();
    }
  });

  it('measures a busy process as the original does, and starts afresh after clear()', async () => {
    const { pid } = t.start('burn 1e9');
    const both = [require('pidusage'), require('procscope/pidusage')];
    const [first] = await Promise.all(both.map((pidusage) => pidusage(pid)));
    await t.until(() => Number(t.statFields(pid)[11]) * 10 > first.ctime + 800);
    const [theirs, ours] = await Promise.all(both.map((pidusage) => pidusage(pid)));
    t.assertWithin(10, ours.cpu, theirs.cpu, 'the rate');
    both[1].clear();
    assert.equal((await both[1](pid)).cpu, 0);
  });

  it('keeps no descriptor, and does not change its argument', async () => {
    const pids = (await startTree()).lines.map(([, pid]) => pid);
    const before = fs.readdirSync('/proc/self/fd').length;
    await require('procscope/pidusage')(Object.freeze(pids));
    assert.ok(fs.readdirSync('/proc/self/fd').length <= before);
  });
});

describe('the drop-ins over time', () => {
  const [pidusage, pidtree] = [require('procscope/pidusage'), require('procscope/pidtree')];

  it('keep rates right when the event loop blocks in mid-call (case 15)', async () => {
    const { pid } = t.start('burn 1e9');
    await pidusage(pid);
    const blocked = pidusage(pid);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
    await blocked;
    t.assertBetween((await pidusage(pid)).cpu, 20, 110, 'the rate');
  });

  it('see that an idle process has run, or was orphaned', async () => {
    const root = t.start('fork [ fork [ say leaf hold ] fork [ say worker wait burn 50 say done hold ] hold ] hold');
    const [[leaf], [worker]] = [await root.heard('leaf'), await root.heard('worker')];
    const { ppid } = await pidusage(leaf);
    assert.equal((await pidtree(root.pid)).length, 3);
    await pidusage(worker);
    root.proceed();
    await root.heard('done');
    assert.ok((await pidusage(worker)).ctime >= 30);

    process.kill(ppid, 'SIGKILL');
    await t.until(() => t.statFields(ppid)[0] === 'Z');
    assert.notEqual((await pidusage(leaf)).ppid, ppid);
    assert.deepEqual(await pidtree(root.pid), [ppid]);
  });
});
