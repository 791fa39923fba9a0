const assert = require('node:assert/strict');
const { withoutSleep } = require('../../dist/sampling/syscalls/looker');

describe('the calls of a thread on Windows', () => {
  const kept = (counts, busyShare) => {
    const calls = Object.entries(counts).map(([name, count]) => ({ name, count }));
    return Object.fromEntries(withoutSleep(calls, 100, busyShare).map(({ name, count }) => [name, count]));
  };

  it('leave out the waits that its idle time explains', () => {
    assert.deepEqual(kept({ NtWaitForSingleObject: 70, NtReadFile: 20 }, 0.3), { NtReadFile: 20 });
    assert.deepEqual(kept({ NtDelayExecution: 90 }, 0.5), { NtDelayExecution: 40 });
    assert.deepEqual(kept({ NtReadFile: 80, NtQueryObject: 20 }, 0.2), { NtQueryObject: 20 });
  });

  it('keep the waits of a thread that never rests', () => {
    assert.deepEqual(kept({ NtWaitForSingleObject: 95 }, 1), { NtWaitForSingleObject: 95 });
    assert.deepEqual(kept({ NtYieldExecution: 80 }, 1), { NtYieldExecution: 80 });
  });
});
