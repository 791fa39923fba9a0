const assert = require('node:assert/strict');
const { capabilities } = require('../..');
const t = require('../support');
const { withSetIdSubject } = require('../support/linux');
const { withFault } = require('../support/programs');

const ENDS = ['exit 0', 'exit 3', 'raise 15'];
const STATUSES = [
  [0, null],
  [3, null],
  [null, 'SIGTERM'],
];
const statusesOf = (exits) =>
  exits
    .filter(({ id }) => id > 1)
    .sort((a, b) => a.id - b.id)
    .map(({ exitCode, exitSignal }) => [exitCode, exitSignal]);

/** For inNode. The command waits for none of its children, and ends once they have been seen to. */
async function collectZombies({ launch }, [count, file, ...args]) {
  const sampler = launch(file, args, { intervalMs: 10, processEvents: false });
  const exits = [];
  sampler.on('exit', (event) => exits.push(event) === count && sampler.stdin.end());
  await sampler.done;
  return exits;
}

async function statusesOfZombies(ends, { subject, env, ...user }) {
  const script = `${ends.map((end) => `fork [ ${end} ]`).join(' ')} wait`;
  const options = { ...user, env: { ...env, PROCSCOPE_DISABLE: 'exitStatus' } };
  return statusesOf(await t.inNode(collectZombies, { ...options, input: [ends.length, subject, ...t.steps(script)] }));
}

describe("the exit status of the command's children", () => {
  const kernels = {
    'this kernel': () => ({}),
    'a kernel that prints 0 and a hidden status alike': () => withFault('old-stat', t.copyForAnyUser),
  };
  for (const [kernel, dress] of Object.entries(kernels)) {
    it(`is read from zombies on ${kernel}`, async () => {
      assert.deepEqual(await statusesOfZombies(ENDS, { ...t.asOrdinaryUser(), env: dress() }), STATUSES);
    });

    it(`is unknown, and not 0, for a set-id zombie on ${kernel}`, async function () {
      const [user, setId] = withSetIdSubject(this);
      assert.deepEqual(await statusesOfZombies([`become ${setId} exit 3`], { ...user, env: dress() }), [[null, null]]);
    });
  }

  it('outlasts a parent that reaps them at once, where a pidfd keeps it', async function () {
    t.requires(this, capabilities().sources.exitStatus, 'Linux 6.15');
    const sampler = t.launching(ENDS.map((end) => `fork [ wait ${end} ] reap`).join(' '), { processEvents: false });
    for (let id = 2; id <= 4; id++) {
      await t.until(() => sampler.seen.spawn.length === id);
      await sampler.sampled(2);
      sampler.stdin.write('\n');
    }
    await sampler.done;
    assert.deepEqual(statusesOf(sampler.seen.exit), STATUSES);
  });
});
