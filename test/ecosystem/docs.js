// Holds the manual to the product: its links, its programs and its commands.
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { KINDS } = require('../../dist/model/kinds');
const t = require('../support');

const read = (file) => fs.readFileSync(path.join(t.ROOT, file), 'utf8');
const inDocs = fs.readdirSync(path.join(t.ROOT, 'docs'), { recursive: true }).map((file) => path.join('docs', file));
const PAGES = ['README.md', 'test/README.md', ...inDocs.filter((file) => file.endsWith('.md'))];

const prose = (page) => read(page).replace(/^```[^]*?^```/gm, '');
const anchors = (page) =>
  Array.from(prose(page).matchAll(/^#+ (.*)/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
const blocks = (language) =>
  PAGES.flatMap((page) =>
    Array.from(read(page).matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, 'gm')), ([, code]) => code),
  );

const GAP_TYPES = `import type { Gap, GapReason } from 'procscope';
const any: Gap = { reason: String(1), message: '' };
const known: GapReason = 'events-lost';
// @ts-expect-error
const unknown: GapReason = 'events-found';
`;

/** A folder in which the programs and the files that the manual names exist. */
function stage() {
  const cwd = t.scratchFolder();
  const script = (name, text) => fs.writeFileSync(path.join(cwd, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  script('procscope', `exec '${process.execPath}' '${t.CLI}' "$@"`);
  for (const name of ['make', 'terraform']) script(name, 'sleep 0.1');
  script('journalctl', 'date "+%b %e %T a line"');
  fs.symlinkSync(t.SUBJECT, path.join(cwd, 'nomad'));
  fs.writeFileSync(path.join(cwd, 'nomad.log'), `${new Date().toISOString()} a line\n`);
  return { cwd, env: { ...process.env, PATH: `${cwd}:${process.env.PATH}` } };
}

describe('the manual', function () {
  this.timeout(90_000);

  it('has no broken link', () => {
    const links = PAGES.flatMap((page) =>
      Array.from(prose(page).matchAll(/\]\(([^)]+)\)/g), ([, link]) => [page, link]),
    );
    const broken = links.filter(([page, link]) => {
      const [file, anchor] = link.split('#');
      const target = file ? path.join(path.dirname(page), file) : page;
      return !fs.existsSync(path.join(t.ROOT, target)) || (anchor && !anchors(target).includes(anchor));
    });
    assert.ok(links.length > 100);
    assert.deepEqual(broken, []);
  });

  it('gives the meaning, the usual causes and the next step of each kind of finding', () => {
    const entries = read('docs/findings.md').split(/^## /m);
    for (const kind of Object.keys(KINDS))
      assert.match(
        entries.find((entry) => entry.startsWith(`${kind}\n`)) ?? '',
        /Meaning[^]*Usual causes[^]*Next step/,
        kind,
      );
  });

  it('has programs that compile and run', async function () {
    const { cwd, env } = stage();
    fs.mkdirSync(path.join(cwd, 'node_modules'));
    fs.symlinkSync(t.ROOT, path.join(cwd, 'node_modules', 'procscope'));
    for (const name of ['@types', '@opentelemetry', 'prom-client'])
      fs.symlinkSync(path.join(t.ROOT, 'node_modules', name), path.join(cwd, 'node_modules', name));
    const programs = [...blocks('js'), GAP_TYPES];
    assert.ok(programs.length >= 10);
    const files = programs.map((code, i) => (fs.writeFileSync(path.join(cwd, `${i}.mts`), code), `${i}.mts`));
    const flags = ['--strict', '--skipLibCheck', '--module', 'node16', '--target', 'es2023', '--types', 'node'];
    execFileSync(process.execPath, [require.resolve('typescript/bin/tsc'), ...flags, ...files], {
      cwd,
      stdio: 'inherit',
    });

    // Some of them end processes.
    t.requiresNamespaces(this);
    await t.each(files, async (file) => {
      const [program, ...args] = [...t.IN_PID_NAMESPACE, process.execPath, file.replace('.mts', '.mjs')];
      const { status, stderr } = await t.finished(t.spawnOwned(program, args, { cwd, env }));
      assert.equal(status, 0, stderr);
    });
  });

  it('has commands that run', async function () {
    t.requiresNamespaces(this);
    const lines = blocks('sh').flatMap((code) => code.replaceAll('\\\n', '').split('\n'));
    const commands = new Set(
      lines.map((line) => line.replace(/ +# .*/, '')).filter((line) => /^(\w+=\S+ )*procscope /.test(line)),
    );
    assert.ok(commands.size >= 25);
    const recording = path.join(t.scratchFolder(), 'capture.ndjson');
    await t.cli(['run', '--output', recording, '--', 'sleep', '0.3']);

    await t.each([...commands], async (command) => {
      const { cwd, env } = stage();
      for (const name of command.match(/[\w.]+\.ndjson/g) ?? []) fs.copyFileSync(recording, path.join(cwd, name));
      // The only changes: our own pid and port, and times that a test can wait for.
      const brief = command
        .replace(' 4242', ' $!')
        .replace(/ --(duration|from|to) \w+/g, '')
        .replace(/ (attach|top)\b/, ' $1 --duration 1s')
        .replace(/ --listen \S+/, '');
      // A server is ended once it has said where it listens.
      const run = brief.includes(' serve ') ? `grep -m 1 http:// <(${brief} --listen 127.0.0.1:0 2>&1)` : brief;
      const script = `nomad hold <&0 & until [ "$(cat /proc/$!/comm)" = nomad ]; do sleep 0.01; done; ${run}`;
      const [program, ...args] = [...t.IN_PID_NAMESPACE, 'bash', '-c', `${script}; exit $?`];
      const { status, stderr } = await t.finished(t.spawnOwned(program, args, { cwd, env }));
      assert.equal(status, 0, `${command}\n${stderr}`);
    });
  });
});
