const assert = require('node:assert/strict');
const fs = require('node:fs');
const { once } = require('node:events');
const path = require('node:path');
const { text } = require('node:stream/consumers');
const { launch } = require('../..');
const { addon } = require('../../dist/sampling/addon');
const t = require('../support');
const { openTerminal } = require('../support/terminal');

describe('signals and the launcher', () => {
  it("exits with 128 + the command's signal, and forwards SIGTERM", async () => {
    assert.equal((await t.cli(['run', t.SUBJECT, 'raise', 9])).status, 137);
    const child = t.startCli(['run', t.SUBJECT, 'say', 'ready', 'hold']);
    const result = t.finished(child);
    await once(child.stdout, 'data');
    child.kill('SIGTERM');
    const { status, stderr } = await result;
    assert.equal(status, 143);
    assert.match(stderr, /killed by SIGTERM/);
  });

  it("gives the command a clean signal state, the caller's group and no extra descriptor", async () => {
    const sampler = t.launching('say ready hold');
    const [pid] = await sampler.heard('ready');
    assert.deepEqual(fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(/^Sig(Blk|Ign):\t0+$/gm).length, 2);
    assert.equal(t.statFields(pid)[2], t.statFields(process.pid)[2]);
    const [spawned] = await t.start('say ready hold').heard('ready');
    assert.deepEqual(fs.readdirSync(`/proc/${pid}/fd`), fs.readdirSync(`/proc/${spawned}/fd`));
  });

  it("lets the command's output end while the command runs on", async () => {
    const sampler = t.observe(launch('sh', ['-c', 'echo early; exec >&-; read line']));
    assert.equal(await text(sampler.stdout), 'early\n');
    sampler.stdin.end('\n');
    assert.equal((await sampler.done).exitCode, 0);
  });

  it('passes on the descriptors that it inherited, and no others', async () => {
    const script = 'exec 4>&1; "$@" bash -c "echo four >&4; cat \\$0; ls /proc/self/fd" <(echo substituted)';
    const run = (...prefix) => t.finished(t.spawnOwned('bash', ['-c', script, 'bash', ...prefix]));
    const { stdout } = await run(process.execPath, t.CLI, 'run', '--');
    assert.match(stdout, /^four\nsubstituted\n/);
    assert.equal(stdout, (await run('env')).stdout);
  });

  it('leaves a pipe that it shares with the command blocking', async () => {
    const script = 'read line; grep flags /proc/self/fdinfo/2';
    const child = t.startCli(['run', '--duration', '10ms', 'sh', '-c', script]);
    const result = t.finished(child);
    child.stderr.on('data', (text) => text.includes('procscope used') && child.stdin.end());
    const { stdout } = await result;
    const [, flags] = /^flags:\t(\d+)$/m.exec(stdout) ?? assert.fail(`no flags in "${stdout}"`);
    assert.equal(parseInt(flags, 8) & fs.constants.O_NONBLOCK, 0);
  });

  it('runs on to the end of the command when the launcher is killed', async () => {
    const sampler = t.launching('say ready hold');
    const [pid] = await sampler.heard('ready');
    await sampler.started;
    process.kill(Number(t.statFields(pid)[1]), 'SIGKILL');
    await assert.rejects(sampler.exited, { code: 'ERR_LAUNCH_FAILED' });
    assert.equal(sampler.kill(), true);
    const { exitCode, gaps } = await sampler.done;
    assert.deepEqual([exitCode, gaps.at(-1).reason], [null, 'launcher-killed']);
  });

  it('can signal the command for as long as it lives, with the launcher killed and the capture over', async () => {
    const sampler = t.launching('say ready hold');
    const [pid] = await sampler.heard('ready');
    await sampler.started;
    await sampler.stop();
    process.kill(Number(t.statFields(pid)[1]), 'SIGKILL');
    await assert.rejects(sampler.exited, { code: 'ERR_LAUNCH_FAILED' });
    assert.equal(sampler.kill('SIGKILL'), true);
    await t.until(() => {
      try {
        return t.statFields(pid)[0] === 'Z';
      } catch ({ code }) {
        return code === 'ENOENT';
      }
    });
  });

  it('says that the command was not run when the launcher cannot load', async function () {
    t.requires(this, fs.readFileSync(addon().launcherPath).includes('libstdc++.so.6'), 'a dynamic launcher');
    const folder = t.scratchFolder();
    fs.writeFileSync(path.join(folder, 'libstdc++.so.6'), 'not a library');
    const { done } = launch('/bin/true', { env: { LD_LIBRARY_PATH: folder }, stdio: 'ignore' });
    await assert.rejects(done, { code: 'ERR_LAUNCH_FAILED', message: /^\/bin\/true was not run, as the launcher/ });
  });

  it("does not give the launcher's wait as the command's", async () => {
    for (const processEvents of [true, false]) {
      const { threads } = await t.launching('burn 100', { processEvents }).done;
      assert.doesNotMatch(String(threads[0].waitingIn), /unix|sock/);
    }
  });
});

describe('in a terminal', () => {
  it('lets the command prompt, and gives it Ctrl-C once', async function () {
    const terminal = openTerminal(this, ['run', t.SUBJECT, ...t.steps('count-interrupts say prompt wait exit 4')]);
    await terminal.shows(/^prompt/m);
    terminal.type('C-c');
    await terminal.shows(/interrupt$/m);
    terminal.type('yes', 'Enter');
    const screen = await terminal.shows(/status 4/);
    assert.equal(screen.match(/interrupt$/gm).length, 1);
    assert.match(screen, /exit 4[^]+ROLE/);
    assert.ok(terminal.read('-e').includes('\x1b[1m'), 'the report has colour');
  });

  it('passes on a hang-up when it leads the session', async function () {
    const json = path.join(t.scratchFolder(), 'summary.json');
    const terminal = openTerminal(this, ['run', '--json', json, t.SUBJECT, 'say', 'ready', 'hold'], {
      shell: 'exec "$@"',
    });
    await terminal.shows(/^ready/m);
    terminal.tmux('kill-server');
    await t.until(() => fs.existsSync(json) && fs.readFileSync(json, 'utf8').includes('"exitSignal": "SIGHUP"'));
  });

  it("exits with the command's status after its terminal has gone", async function () {
    const file = path.join(t.scratchFolder(), 'status');
    const shell = `trap : HUP; "$@"; echo $? >${file}`;
    const terminal = openTerminal(this, ['run', 'sh', '-c', 'echo ready; read line; exit 4'], { shell });
    await terminal.shows(/^ready/m);
    terminal.tmux('kill-server');
    assert.equal(await t.until(() => fs.existsSync(file) && fs.readFileSync(file, 'utf8')), '4\n');
  });

  it('still reports when Ctrl-C kills the command', async function () {
    const terminal = openTerminal(this, ['run', t.SUBJECT, 'say', 'ready', 'hold']);
    await terminal.shows(/^ready/m);
    terminal.type('C-c');
    assert.match(await terminal.shows(/status 130/), /killed by SIGINT[^]+ROLE/);
  });

  it('gives Ctrl-C to a command that has made itself a group leader', async function () {
    const terminal = openTerminal(this, ['run', 'timeout', '60', t.SUBJECT, 'say', 'ready', 'hold'], {
      shell: 'set -m; trap : INT; "$@"; exec sleep 60',
    });
    await terminal.shows(/^ready/m);
    terminal.type('C-c');
    assert.match(await terminal.shows(/ROLE/), /killed by SIGINT|exit 130/);
  });

  it('leaves the terminal as the command set it', async function () {
    const terminal = openTerminal(this, ['run', 'stty', '-echo'], { shell: '"$@"; stty -a; exec sleep 60' });
    assert.match(await terminal.shows(/echoe/), /-echo /);
  });

  it('shows a live status line under attach, and honours NO_COLOR and a narrow screen', async function () {
    const target = t.start('as-a-rather-long-role-name burn 1e9');
    const terminal = openTerminal(this, ['attach', target.pid], { columns: 40, env: 'NO_COLOR=1' });
    await terminal.shows(/^[\d.]+ m?s · CPU [\d.]+%/);
    terminal.type('C-c');
    const screen = await terminal.shows(/status 0/);
    assert.doesNotMatch(screen, /· CPU [\d.]+%/);
    assert.match(screen, /^subject as-a-rather.*… +[\d.]+ m?s +[\d.]+%$/m);
    assert.equal(terminal.read('-J').replace(/ +$/gm, ''), screen, 'no line was wrapped');
    assert.ok(!terminal.read('-e').includes('\x1b'));
  });
});
