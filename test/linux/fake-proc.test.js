// Trees that no healthy kernel would give, and figures that this machine is too small for.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const t = require('../support');

function fakeProc(processes) {
  const root = t.scratchFolder();
  const write = (folder, { pid, ppid, user = 0, kernel = 0, rssPages = 1 }) => {
    const fields = Object.assign(Array(53).fill(0), {
      4: ppid,
      14: user,
      15: kernel,
      20: 1,
      22: 100,
      24: rssPages,
    });
    fs.mkdirSync(path.join(root, folder), { recursive: true });
    fs.writeFileSync(path.join(root, folder, 'stat'), `${pid} (p${pid}) S ${fields.slice(4).join(' ')}\n`);
  };
  write('self', { pid: 4194303, ppid: 1 });
  for (const process of processes) {
    for (const folder of [`${process.pid}`, `${process.pid}/task/${process.pid}`]) write(folder, process);
  }
  return { PROCSCOPE_PROC: root };
}

const take = async ({ snapshot }, pid) => (await snapshot(pid)).processes;

describe('on a made-up /proc', () => {
  it('ends on cycles of parents, with each process once (case 5)', async () => {
    const parents = { 8: 16, 12: 8, 16: 12, 20: 20, 24: 0 };
    const env = fakeProc(Object.entries(parents).map(([pid, ppid]) => ({ pid, ppid })));
    const pidsUnder = async (input) => (await t.inNode(take, { env, input })).map(({ pid }) => pid);
    assert.deepEqual(await Promise.all([8, 20, undefined].map(pidsUnder)), [[8, 12, 16], [20], [8, 12, 16, 20, 24]]);
    const follow = async ({ watch }, pid) => (await watch(pid).stop()).processes.total;
    assert.deepEqual(await Promise.all([8, 20].map((input) => t.inNode(follow, { env, input }))), [3, 1]);
  });

  it('gives exact values for 5 GiB, and for times above 2^32 (case 19)', async () => {
    const pageBytes = Number(require('node:child_process').execFileSync('getconf', ['PAGESIZE']));
    const [user, kernel, rssBytes] = [2 ** 32 + 1, 2 ** 33 + 3, 5 * 2 ** 30];
    const env = fakeProc([{ pid: 8, ppid: 1, user, kernel, rssPages: rssBytes / pageBytes }]);
    const [found] = await t.inNode(take, { env, input: 8 });
    for (const { cpuMs, userMs, kernelMs } of [found, found.threads[0]]) {
      assert.deepEqual([cpuMs, userMs, kernelMs], [10 * (user + kernel), 10 * user, 10 * kernel]);
    }
    assert.equal(found.rssBytes, rssBytes);
  });
});
