// What differs between processors, C libraries and sizes of page.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const { launch } = require('../..');
const t = require('../support');
const { inNamespace } = require('../support/kill');

const sizeOf = (key, file) => 1024 * new RegExp(`^${key}:\\s+(\\d+) kB`, 'm').exec(fs.readFileSync(file, 'utf8'))[1];
const PROCESSORS = fs.readFileSync('/proc/stat', 'utf8').match(/^cpu\d+/gm).length;
const PAGE_BYTES = sizeOf('KernelPageSize', '/proc/self/smaps');

describe(`on ${process.arch}, with pages of ${PAGE_BYTES / 1024} KiB, the binaries`, () => {
  it('give the RSS that the kernel gives in bytes', async () => {
    // With pages of 16 KiB, the kernel's quick count can be 2 MB off.
    const child = t.start('alloc 60 say ready hold');
    await child.heard('ready');
    for (const [{ rssBytes }] of await t.bothWays(child)) {
      t.assertWithin(5, rssBytes, sizeOf('Rss', `/proc/${child.pid}/smaps_rollup`), 'its RSS');
    }
  });

  for (const [script, name, error] of [
    ['spin 1e9', process.arch === 'x64' ? 'epoll_wait' : 'epoll_pwait', null],
    ['eagain 1e9', 'read', 'EAGAIN'],
  ]) {
    it(`name a spin in ${name}, and its result`, async () => {
      const sampler = t.launching(script, { syscalls: true });
      // On a slow machine, a look can end before its first call has returned.
      const isNamed = (call) => call?.name === name && call.error === error && call.share > 0.5;
      await t.until(() => isNamed(sampler.summary().threads[0]?.syscalls?.[0]), `${name} with ${error}`);
    });
  }

  it('trace brief children, with their arguments and status', async () => {
    const sampler = t.launching('repeat 5 [ spawn [ exit 7 ] reap ]', { trace: true });
    assert.deepEqual((await sampler.done).processes, { total: 6, peak: 2, complete: true });
    assert.deepEqual(
      sampler.seen.exit.slice(0, 5).map(({ argv, exitCode }) => [argv.slice(1), exitCode]),
      Array(5).fill([['exit', '7'], 7]),
    );
  });

  it('cover every processor from a host that may use only the first, in rings of the same size', async function () {
    t.requires(this, PROCESSORS > 1 && process.getuid() === 0, 'two processors, and root for perf events');
    const { cpus, summary, maps } = await t.inNode(
      async ({ capabilities, launch }, [file, ...args]) => {
        const sampler = launch(file, args, { intervalMs: 60_000 });
        await require('node:events').once(sampler.stdout, 'data');
        const maps = require('node:fs').readFileSync('/proc/self/maps', 'utf8');
        sampler.stdin.end('\n');
        return { cpus: capabilities().platform.cpus, summary: await sampler.done, maps };
      },
      {
        wrapper: ['taskset', '1'],
        input: ['taskset', '2', t.SUBJECT, ...t.steps('repeat 20 [ fork [ ] reap ] say ready wait')],
      },
    );
    assert.deepEqual([cpus, summary.processes], [PROCESSORS, { total: 21, peak: 2, complete: true }]);
    const rings = [...maps.matchAll(/^(\w+)-(\w+) .*perf_event/gm)];
    const sizes = rings.map(([, from, to]) => parseInt(to, 16) - parseInt(from, 16) - PAGE_BYTES);
    assert.deepEqual(
      new Set(sizes),
      new Set([256 * 1024, ...(summary.sources.includes('exitTimes') ? [128 * 1024] : [])]),
    );
  });

  it('run a script with no #! line, or say that it lacks one', async () => {
    const script = `${t.scratchFolder()}/script`;
    fs.writeFileSync(script, 'exit 7\n', { mode: 0o755 });
    const outcome = await launch(script).done.catch((error) => error);
    assert.match(String(outcome.exitCode ?? outcome.message), /^7$|has no #! line/);
  });

  it('end a tree that ignores SIGTERM', async function () {
    t.requiresNamespaces(this);
    const [signals, left] = await inNamespace(async ({ killTree }, { start, others }) => {
      const { ended } = await killTree(await start('ignore-term fork [ say child hold ] hold', 'child'), {
        graceMs: 100,
      });
      return [ended.map(({ signal }) => signal), others()];
    });
    assert.deepEqual([signals, left], [['SIGKILL', 'SIGKILL'], []]);
  });
});
