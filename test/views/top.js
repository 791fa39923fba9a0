const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const t = require('../support');
const { openTerminal } = require('../support/terminal');

const TREE =
  'as-parent repeat 3 [ spawn [ as-big alloc 50 hold ] ] spawn [ as-spinner thread [ name poller say ready spin 1e9 ] hold ] hold';

async function openTop(test, options) {
  const root = t.start(TREE);
  await root.heard('ready');
  const terminal = openTerminal(test, ['top', root.pid, '--refresh', '300ms'], options);
  await terminal.shows(/as-spinner .*█+▒+/);
  return { ...terminal, root };
}

async function assertRestored({ tmux, shows }) {
  const screen = await shows(/status \d+/);
  assert.equal(screen.trim(), 'status 0');
  assert.equal(tmux('display-message', '-p', '#{alternate_on} #{cursor_flag} #{wrap_flag}').trim(), '0 1 1');
  const settings = execFileSync('stty', ['-a', '-F', tmux('display-message', '-p', '#{pane_tty}').trim()]);
  assert.match(settings.toString(), / icanon .* echo /);
}

describe('top in a terminal', () => {
  it('folds, shows threads, sorts, and gives findings as they come', async function () {
    const top = await openTop(this);
    assert.match(top.read(), /^subject as-parent.*\n {2}subject as-spinner.*\n {2}subject as-big +×3 /m);
    top.type('t');
    await top.shows(/^ {4}· poller +\d+ +\d+%/m);
    top.type('t', 's', 's');
    await top.shows(/as-big +×3 .*\n.*as-spinner[^]*sort \(memory\)/);
    top.type('f');
    await top.shows(/( {2}subject as-big +\d+ .*\n){3}/);
    await top.shows(/^! kernel-spin {2}subject as-spinner/m);
    top.type('q');
    await assertRestored(top);
  });

  it('follows a resize, and scrolls', async function () {
    const top = await openTop(this);
    top.tmux('resize-window', '-x', 44, '-y', 7);
    top.type('f');
    const screen = await top.shows(/^ROLE .*KERNEL\n[^]*q quit · f fold/m);
    assert.equal(screen.trimEnd().split('\n').length, 7);
    top.type('Down', 'Down');
    await top.shows(/^ROLE.*\n {2}subject as-big/m);
  });

  const endings = {
    'Ctrl-C': (top) => top.type('C-c'),
    SIGTERM: (top) =>
      process.kill(t.childrenOf(Number(top.tmux('display-message', '-p', '#{pane_pid}')))[0].pid, 'SIGTERM'),
    'the end of the tree': (top) => t.killQuietly(-top.root.pid),
  };
  for (const [ending, end] of Object.entries(endings)) {
    it(`restores the terminal after ${ending}`, async function () {
      const top = await openTop(this);
      end(top);
      await assertRestored(top);
    });
  }
});

describe('top, on processes that end between frames', () => {
  it('shows their time in rows of their own', async () => {
    const { pid } = t.start('repeat 1e9 [ fork [ burn 30 ] reap ]');
    const { stdout } = await t.cli(['top', pid, '--refresh', '500ms', '--duration', '1300ms']);
    const [, total, frame] = /CPU ([\d.]+)%([^]*?)(?:CPU \d|$)/.exec(stdout);
    const rows = frame.matchAll(/^(?:\(ended\)|brief children of \D+) +([\d.]+)%/gm);
    const ended = Array.from(rows).reduce((sum, [, percent]) => sum + Number(percent), 0);
    t.assertBetween(ended, 0.7 * total, Number(total) + 1, 'their share');
  });
});
