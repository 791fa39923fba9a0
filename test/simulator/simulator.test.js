// The real tree, accounts and schedule on a simulated kernel. history.h says what each random history must show.
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const t = require('../support');
const { buildSimulator, buildWithFault } = require('./build');

const HISTORIES = 5000;
const FIRST_MACHINE_SEED = 1e15;
const runHistories = (program, first, count) => spawnSync(program, [first, count].map(String), { encoding: 'utf8' });

describe('on a simulated kernel', function () {
  this.timeout(t.scaled(900_000, 3_600_000));
  let program;
  before(async () => (program = await buildSimulator()));

  it('every scenario has its known answer', () => {
    const titles = spawnSync(program, { encoding: 'utf8' }).stdout.trim().split('\n');
    assert.ok(titles.length > 1);
    for (const title of titles) {
      const { status, stderr } = spawnSync(program, [title], { encoding: 'utf8' });
      assert.equal(status, 0, `${title}: ${stderr}`);
    }
  });

  it('random histories count no time twice, lose none, and are complete only if they saw all', () => {
    const { status, stdout, stderr } = runHistories(program, t.scaled(0, Date.now()), t.scaled(HISTORIES, 200_000));
    assert.equal(status, 0, `${stdout}${stderr}To read one: ${program} SEED 1`);
  });

  it("so do those whose events cover the machine, and no stranger's record gets in", () => {
    const first = FIRST_MACHINE_SEED + t.scaled(0, Date.now());
    const { status, stdout, stderr } = runHistories(program, first, t.scaled(1500, 100_000));
    assert.equal(status, 0, `${stdout}${stderr}To read one: ${program} SEED 1`);
  });

  describe('the same histories catch a fault that is put back:', () => {
    const faults = {
      'the time of an orphan is expected only from its first parent': [
        /counted twice/,
        'native/core/accounts.cc',
        ['  passUp(account, elsewhere);\n', ''],
      ],
      "a process that is known only from its events gets the stat of its pid's next owner": [
        /counted twice|was credited|no cause/,
        'native/linux/tree/tree.cc',
        ['return surelyAlive || static_cast', 'return true || surelyAlive || static_cast'],
      ],
      "a set-id child takes the fork record of its pid's next owner": [
        /counted twice|was credited|lacks a process/,
        'native/linux/tree/tree.cc',
        ['holder == nullptr || holder->hasRun', 'holder == nullptr || (holder->events && holder->hasRun)'],
        ['    process.identity = Identity::Unconfirmed;\n', ''],
      ],
      'a new process that could not be read is not tried again': [
        /never found/,
        'native/linux/admission.cc',
        ['.second) discovery_.retry(pid);', '.second) continue;'],
      ],
      'whoever made a process is taken for its parent': [
        /counted twice/,
        'native/linux/reconciler.cc',
        [
          'ending{process.parent,',
          'ending{process.parent || !tree_.withPid(process.ppid) ? process.parent : tree_.withPid(process.ppid)->id,',
        ],
      ],
      'doubtful time is expected from both a process and its parent': [
        /was lost/,
        'native/core/accounts.cc',
        [
          'passUp(account, elsewhere);',
          'passUp(account, elsewhere + account.doubtful.atMost(account.counted.beyond(reading.reaped)));',
        ],
      ],
      'an exit is reported a sample later than the births that follow it': [
        /at once/,
        'native/linux/reconciler.cc',
        ['  if (!answers.empty()) removeEnded(nowMs);\n', ''],
      ],
      "the events' count is preferred to the kernel's account": [
        /counted twice/,
        'native/core/accounts.cc',
        ['kMostStolen = 0.05', 'kMostStolen = 0'],
      ],
    };
    for (const [fault, [message, source, ...edits]] of Object.entries(faults)) {
      it(fault, async () => {
        assert.match(runHistories(await buildWithFault(source, edits), 0, HISTORIES).stdout, message);
      });
    }
  });
});
