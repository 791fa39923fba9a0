// Runs in the guest, as root: takes the cases of a JSON file in turn, and prints a line of JSON for each.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');

const NOBODY = 65534;
const { env, cases } = JSON.parse(fs.readFileSync(process.argv[2], 'utf8'));

/** Returns the settings that it replaced. */
function applySysctl(settings) {
  const replaced = {};
  for (const [name, value] of Object.entries(settings)) {
    const file = `/proc/sys/${name.replaceAll('.', '/')}`;
    replaced[name] = fs.readFileSync(file, 'utf8');
    fs.writeFileSync(file, String(value));
  }
  return replaced;
}

for (const { run, plainUser, sysctl = {} } of cases) {
  const cwd = fs.mkdtempSync('/tmp/case-');
  const id = plainUser ? NOBODY : 0;
  fs.chownSync(cwd, id, id);
  const defaults = applySysctl(sysctl);
  const startMs = performance.now();
  const options = { cwd, env, uid: id, gid: id, encoding: 'utf8', timeout: 90_000, killSignal: 'SIGKILL' };
  const { status, stdout, stderr } = spawnSync('/bin/sh', ['-c', run], options);
  console.log(JSON.stringify({ status, stdout, stderr, durationMs: performance.now() - startMs }));
  applySysctl(defaults);
}
