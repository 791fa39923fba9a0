const assert = require('node:assert/strict');
const { Story } = require('../support/story');

const pick = (roles, ...fields) => roles.map((role) => fields.map((field) => role[field]));

describe('analysis', () => {
  it("counts a child under its last role from its birth, and never in its parent's peak", () => {
    const story = new Story().spawn(1, 'make').use(1, { rssBytes: 10 }).tick();
    story.spawn(2, 'make').use(2, { userMs: 3, rssBytes: 500 }).tick();
    story.exec(2, 'cc').use(2, { kernelMs: 4, rssBytes: 20 }).tick().exit(2).tick(5000);
    assert.deepEqual(pick(story.summary().roles, 'name', 'total', 'peak', 'cpuMs', 'peakRssBytes'), [
      ['cc', 1, 1, 7, 500],
      ['make', 1, 1, 0, 10],
    ]);
  });

  it('gives a process that is known by a cut name the role of its like, when that is clear', () => {
    const story = new Story();
    const add = (id, name, role) =>
      story
        .spawn(id, role ?? name, { name, argv: role ? [role] : null })
        .exit(id)
        .tick();
    add(1, 'terraform-provi');
    add(2, 'terraform-provi', 'terraform-provider-aws');
    add(3, 'git');
    add(4, 'git', 'git status');
    const totals = () => Object.fromEntries(pick(story.summary().roles, 'name', 'total'));
    assert.deepEqual(totals(), { 'terraform-provider-aws': 2, git: 1, 'git status': 1 });
    add(5, 'terraform-provi', 'terraform-provider-null');
    assert.equal(totals()['terraform-provi'], 1);
  });

  describe('gives roles that are joined the peaks that they had together', () => {
    /** A step of a name starts a process that is known by that name alone, or with `!` by its command line too. */
    const peaksAfter = (script) => {
      const story = new Story();
      const alive = [];
      script.split(' ').forEach((step, id) => {
        if (step === 'end') return alive.splice(0).forEach((each) => story.exit(each));
        if (step === 'wait') return story.tick().tick(5000);
        const [name, role] = step.split('!');
        story.spawn(id, role ?? name, { name, argv: role ? [role] : null }).use(id, { rssBytes: 10, pssBytes: 4 });
        alive.push(id);
      });
      const roles = pick(story.tick().summary().roles, 'name', 'peak', 'peakRssBytes', 'peakPssBytes');
      return roles.map((role) => role.join(' ')).sort();
    };
    const cases = {
      'side by side': ['a a a!R', ['R 3 30 12']],
      'side by side, long ago': ['a a a!R wait end wait', ['R 3 30 12']],
      'one after the other': ['a!R a!R wait end wait a a a wait', ['R 3 30 12']],
      'joined after the crowd has gone': ['a a a wait end wait a!R', ['R 3 30 12']],
      'joined while the crowd lives': ['a a a wait a!R wait', ['R 4 40 16']],
      'joined by a second name': ['a a a!R wait end wait b b!R wait', ['R 3 30 12']],
      'and parted again': ['a a a!R wait end wait a!S wait', ['R 1 10 4', 'S 1 10 4', 'a 2 20 8']],
    };
    for (const [title, [script, expected]] of Object.entries(cases))
      it(title, () => assert.deepEqual(peaksAfter(script), expected));
  });

  it('is not changed by a look in mid-capture', () => {
    const [quiet, watched] = [new Story(), new Story()];
    for (let id = 1; id <= 300; id++) {
      for (const story of [quiet, watched]) {
        story.spawn(id, `role-${id % 3}`).use(id, { userMs: id % 7, rssBytes: id });
        if (id > 5) story.exit(id - 5);
        story.tick();
      }
      watched.summary();
    }
    assert.deepEqual(watched.summary(), quiet.summary());
  });

  it('gives CPU time that a sweep finds to the whole time since the last reading', () => {
    const story = new Story().spawn(1, 'a').tick(0);
    for (let tick = 0; tick < 99; tick++) story.tick();
    story.use(1, { userMs: 500, sinceMs: 0 }).tick();
    assert.equal(Math.round(story.events.sample.at(-1).cpuPercent), 50);
    assert.deepEqual(new Set(story.summary().timeline.cpuMs), new Set([10]));
  });

  it("leaves a light process's time where it was read, if the source reads such processes in turns", () => {
    const rateWith = (start) => {
      const story = new Story(start).spawn(1, 'a').tick(0).tick(10).tick(10);
      story.use(1, { userMs: 0.9, sinceMs: 0 }).tick(10);
      for (let tick = 0; tick < 8; tick++) story.tick(10);
      return story.events.sample.at(-1).cpuPercent.toFixed(2);
    };
    const starts = [{}, { lightIntervalMs: 10 }, { lightShare: 0.01 }];
    assert.deepEqual(starts.map(rateWith), ['1.00', '0.33', '0.33']);
  });

  it('does not clamp a rate', () => {
    const story = new Story().spawn(1, 'a').tick(0).use(1, { userMs: 9600 }).tick(100);
    assert.equal(story.events.sample.at(-1).cpuPercent, 9600);
  });

  it('keeps the 20 busiest threads and at most 1,001 roles, with all the time', () => {
    const story = new Story();
    for (let id = 1; id <= 1500; id++)
      story
        .spawn(id, `role-${id}`)
        .use(id, { userMs: (id * 7) % 1500 })
        .exit(id)
        .tick(1);
    const { roles, threads, cpuMs } = story.summary();
    assert.deepEqual(
      threads.map((thread) => thread.cpuMs),
      Array.from({ length: 20 }, (_, rank) => 1499 - rank),
    );
    assert.deepEqual([roles.length, roles[0].name, roles[0].total], [1001, '(other)', 500]);
    assert.equal(
      roles.reduce((sum, role) => sum + role.cpuMs, 0),
      cpuMs,
    );
  });
});
