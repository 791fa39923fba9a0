// A command must behave the same with and without `procscope run --` in front.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const { constants } = require('node:os');
const path = require('node:path');
const t = require('../support');

const RUN = [process.execPath, t.CLI, 'run', '--'];
const ENV = { PATH: process.env.PATH };
const REPORT = /procscope used/;

/** In `script`, "$@" is `prefix`. */
const startShell = (script, prefix = RUN, options = {}) =>
  t.spawnOwned('bash', ['--norc', '-c', script, 'bash', ...prefix], { env: ENV, cwd: t.scratchFolder(), ...options });

async function outputOf(script, prefix) {
  const { stdout, stderr, status } = await t.finished(startShell(script, prefix));
  assert.equal(status, 0, stderr);
  return stdout;
}

/** Returns the output that both give. */
async function sameBothWays(script) {
  const [plain, under] = await Promise.all([outputOf(script, ['env', '--']), outputOf(script)]);
  assert.equal(under, plain);
  return under;
}

/** Runs a command that prints each of `signals` as it gets it, and that SIGTERM ends with 0. */
async function startListener(signals, { prefix = RUN, wrapper = '' } = {}) {
  const code = `for (const name of ${JSON.stringify(signals).replaceAll('"', "'")}) process.on(name, () => console.log(name));
    process.on('SIGTERM', () => setImmediate(process.exit)); setInterval(() => {}, 1e6); console.log('ready', process.ppid)`;
  const child = t.converse(startShell(`exec "$@" ${wrapper} ${process.execPath} -e "${code}"`, prefix));
  const result = t.finished(child);
  const [parent] = await child.heard('ready');
  const got = () => child.lines.slice(1).flat();
  return {
    pid: child.pid,
    parent,
    async send(target, signal) {
      const before = got().length;
      process.kill(target, signal);
      await t.until(() => got().length > before, signal);
    },
    /** Signals are passed on in order, so any double has arrived by the end. */
    async end() {
      child.kill('SIGTERM');
      const { status, stderr } = await result;
      assert.equal(status, 0, stderr);
      assert.match(stderr, REPORT);
      assert.doesNotMatch(stderr, /Debugger/);
      return got();
    },
  };
}

function writePreload(code) {
  const file = path.join(t.scratchFolder(), 'preload.js');
  fs.writeFileSync(file, code);
  return file;
}

describe('run passes signals on', () => {
  const SIGNALS = 'HUP INT QUIT USR1 USR2 ALRM VTALRM PROF XCPU ABRT IO URG STKFLT WINCH PWR'
    .split(' ')
    .map((name) => `SIG${name}`);

  t.sideBySide((it) => {
    it('once, whether they are sent to it or to its group, as a plain user', async () => {
      const { root, wrapper } = t.asOrdinaryUser();
      const prefix = [...wrapper, process.execPath, path.join(root, 'dist/cli/main.js'), 'run', '--'];
      const listener = await startListener(SIGNALS, { prefix });
      // The last is for procscope alone. Once it is through, none of the group's is left to merge with a repeat.
      for (const signal of SIGNALS) await listener.send(signal === 'SIGPWR' ? listener.pid : -listener.pid, signal);
      for (const signal of SIGNALS) await listener.send(listener.pid, signal);
      assert.deepEqual(await listener.end(), [...SIGNALS, ...SIGNALS]);
    });

    it('once, for SIGTERM to its group', async () => {
      const script = `$| = 1; $SIG{TERM} = sub { print "term\\n" }; $SIG{PWR} = sub { exit }; print "ready\\n"; sleep 1 while 1`;
      const child = t.converse(t.startCli(['run', 'perl', '-e', script]));
      const result = t.finished(child);
      await child.heard('ready');
      process.kill(-child.pid, 'SIGTERM');
      await child.heard('term');
      child.kill('SIGPWR');
      assert.equal((await result).stdout, 'ready\nterm\n');
    });

    it('to a command that has sent the same signal to its parent', async () => {
      const wrapper = `perl -e 'kill USR1 => getppid; select undef, undef, undef, 0.4; exec @ARGV'`;
      const listener = await startListener(['SIGUSR1'], { wrapper });
      await listener.send(listener.pid, 'SIGUSR1');
      assert.deepEqual(await listener.end(), ['SIGUSR1']);
    });

    it('to a command that has left the group which it would have led', async () => {
      const listener = await startListener(['SIGUSR2'], { wrapper: `perl -e 'setpgrp; exec @ARGV'` });
      await listener.send(-listener.pid, 'SIGUSR2');
      assert.deepEqual(await listener.end(), ['SIGUSR2']);
    });

    it('after the capture has ended', async () => {
      const json = path.join(t.scratchFolder(), 'summary.json');
      const listener = await startListener(['SIGUSR2'], {
        prefix: RUN.toSpliced(3, 0, '--duration', '1ms', '--json', json),
      });
      await t.until(() => fs.existsSync(json));
      await listener.send(listener.pid, 'SIGUSR2');
      assert.deepEqual(await listener.end(), ['SIGUSR2']);
    });

    it('without the launcher, though not those that a terminal sends to both', async () => {
      const binaries = t.scratchFolder();
      fs.copyFileSync(path.join(t.ROOT, 'build/Release/procscope.node'), path.join(binaries, 'procscope.node'));
      const listener = await startListener(SIGNALS, { prefix: ['env', `PROCSCOPE_BINARIES=${binaries}`, ...RUN] });
      assert.equal(listener.parent, listener.pid);
      await listener.send(-listener.pid, 'SIGINT');
      await listener.send(listener.pid, 'SIGUSR1');
      assert.deepEqual(await listener.end(), ['SIGINT', 'SIGUSR1']);
    });

    it('that come before the command has started', async () => {
      const preload = writePreload(`const children = require('node:child_process'), { spawn } = children;
        children.spawn = (...args) => (process.kill(0, 'SIGUSR2'), spawn(...args));`);
      const { status, stderr } = await t.finished(startShell('exec "$@" sleep 60', RUN.toSpliced(1, 0, '-r', preload)));
      assert.equal(status, 128 + constants.signals.SIGUSR2);
      assert.match(stderr, /killed by SIGUSR2/);
    });
  });
});

describe('run and Ctrl-C', () => {
  async function interrupt(script, options) {
    const shell = t.converse(startShell(script, RUN.slice(0, -1), options));
    const result = t.finished(shell);
    await shell.heard('ready');
    process.kill(-shell.pid, 'SIGINT');
    return result;
  }

  t.sideBySide((it) => {
    it("ends a shell's loop, with every output written and nothing left behind", async () => {
      const cwd = t.scratchFolder();
      const { signal, stdout, stderr } = await interrupt(
        `for i in 1 2; do "$@" --json a.json --html a.html ${t.SUBJECT} say ready hold; echo next; exit; done`,
        { cwd, env: { ...ENV, TMPDIR: cwd } },
      );
      assert.equal(signal, 'SIGINT');
      assert.doesNotMatch(stdout, /next/);
      assert.match(stderr, REPORT);
      assert.deepEqual(fs.readdirSync(cwd), ['a.html', 'a.json']);
      assert.equal(JSON.parse(fs.readFileSync(path.join(cwd, 'a.json'))).exitSignal, 'SIGINT');
    });

    it('exits with 130 if the command handled it, or got it alone', async () => {
      const results = await Promise.all([
        interrupt(`exec "$@" perl -e '$SIG{INT} = sub { exit 130 }; $| = 1; print "ready\\n"; sleep 1 while 1'`),
        t.cli(['run', t.SUBJECT, 'raise', constants.signals.SIGINT]),
      ]);
      for (const { status, signal } of results) assert.deepEqual([status, signal], [130, null]);
    });
  });
});

describe('run keeps the bytes', () => {
  t.sideBySide((it) => {
    it("of arguments, variables, the command's name and PATH", async () => {
      const output = await sameBothWays(`mkdir $'d\\xff'; ln -s "$(command -v bash)" $'d\\xff/caf\\xe9'
        env -i PATH=$'d\\xff':$PATH $'n\\xe9=v\\xe9' 1=2 EMPTY= "$@" $'caf\\xe9' --norc \\
          -c 'cat /proc/$$/cmdline /proc/$$/environ | od -An -v -w9999 -tx1' $'\\xe9\\xc3' '' -- é ''`);
      assert.match(output, /^ 63 61 66 e9 00 .* 00 e9 c3 00 00 2d 2d 00 c3 a9 00 00 .* 6e e9 3d 76 e9 00 /);
    });

    it("of a command line near the kernel's limits", async () => {
      // A stack of 4 MB allows 1 MB in all, and one word can have 128 kB.
      const output = await sameBothWays(`ulimit -Ss 4096; w=$(head -c 131000 /dev/zero | tr '\\0' '\\351')
        A=$w B=$w "$@" sh -c 'printf %s "$A" "$B" "$@" | cksum' sh "$w" "$w" "$w" "$w" "$w"`);
      assert.match(output, / 917000\n$/);
    });

    it('that are text, when a process title has overwritten the command line', async () => {
      assert.equal(await outputOf('NODE_OPTIONS=--title=other "$@" echo é "" last'), 'é  last\n');
    });
  });
});

describe('run holds no descriptor open', () => {
  t.sideBySide((it) => {
    it('so readers see the end of what the command has closed', async () => {
      const child = startShell(`exec "$@" sh -c 'exec >&- 3>&-; read line'`, RUN, { stdio: Array(4).fill('pipe') });
      await Promise.all([child.stdout, child.stdio[3]].map((stream) => once(stream.resume(), 'end')));
      child.stdin.end('\n');
      const { status, stderr } = await t.finished(child);
      assert.equal(status, 0);
      assert.match(stderr, REPORT);
    });

    it('so a writer gets SIGPIPE, and a lock is released', async () => {
      const output = await sameBothWays(`mkfifo over
        { yes; echo $? >status; flock lock echo free >>status; echo >over; } |
          { flock 40; echo >&2; exec "$@" bash -c 'exec <&- 40>&-; read line <over; cat status'; } 40>lock`);
      assert.equal(output, '141\nfree\n');
    });

    it('except for its own outputs', async () => {
      await t.each(['-', '/dev/stdout', '>(cat)'], async (file) => {
        const output = await outputOf(`"$@" --json ${file} true | cat`, RUN.slice(0, -1));
        assert.equal(JSON.parse(output).exitCode, 0);
      });
    });

    it("and leaves the command its parent's channel for messages", async () => {
      const echo = "process.once('message', (message) => process.send(message))";
      const child = t.startCli(['run', process.execPath, '-e', echo], { stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
      child.send('hello');
      assert.equal((await once(child, 'message'))[0], 'hello');
    });
  });
});

describe('run, and what Node resets', () => {
  const STATE = `grep -h -E '^(Sig(Ign|Blk)|Umask|Max)' /proc/self/status /proc/self/limits`;
  const ignored = (output) => parseInt(/^SigIgn:\t(\w+)/m.exec(output)[1], 16);

  t.sideBySide((it) => {
    it('keeps hang-ups ignored under nohup, before it, after it or through a script', async () => {
      await t.each(['nohup "$@"', '"$@" nohup', `nohup sh -c '"$@"; :' sh "$@"`], async (start) => {
        assert.equal(ignored(await sameBothWays(`ulimit -Sn hard; ${start} ${STATE}`)), 1);
      });
    });

    it('takes no other ignored signal, and no limit, from its parent', async () => {
      const output = await sameBothWays(`ulimit -Sn 100; trap '' INT PIPE; umask 27
        (ulimit -Sn hard; env --default-signal "$@" ${STATE}); :`);
      assert.equal(ignored(output), 0);
    });

    it('has a way round for each', async () => {
      const preload = writePreload("console.error('preloaded')");
      const { stdout, stderr } = await t.finished(
        startShell(`ulimit -Sn 100; export NODE_OPTIONS='-r ${preload}'
          NODE_OPTIONS= "$@" env --ignore-signal=INT --block-signal=USR1 NODE_OPTIONS="$NODE_OPTIONS" \\
            prlimit --nofile="$(ulimit -Sn):" bash -c 'exec "$@" <&-' bash \\
            bash -c "[ -e /dev/fd/0 ] || echo closed; ${STATE}; ${process.execPath} -e 0"`),
      );
      assert.match(stdout, /^closed\n[^]*^SigBlk:\t0+200\n[^]*^Max open files +100 /m);
      assert.equal(ignored(stdout), 2);
      assert.equal(stderr.match(/preloaded/g).length, 1);
    });

    it("keeps a preload's variables and files apart from the command's", async () => {
      const preload = writePreload(`const fs = require('node:fs'), log = fs.openSync('log', 'w');
        process.env.ADDED = 'yes';
        process.on('exit', () => fs.writeSync(log, 'still open'));`);
      const output = await outputOf(`NODE_OPTIONS='-r ${preload}' "$@" sh -c 'echo $ADDED; ls /dev/fd/'; cat log`);
      assert.equal(output, `${await outputOf("sh -c 'echo; ls /dev/fd/'")}still open`);
    });
  });
});
