// Runs the command on the real programs of workloads/, and on the examples.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const t = require('.');

/** `toEnv` is given a file, in which what it runs must leave a result as JSON. */
async function runWorkload(test, script, args, toEnv) {
  t.requires(
    test,
    process.getuid() === 0 && spawnSync('micromamba', ['--version']).status === 0,
    'root and micromamba',
  );
  const folder = t.scratchFolder();
  fs.chmodSync(folder, 0o777);
  const [json, log] = [path.join(folder, 'result.json'), path.join(folder, 'log')];
  const env = { ...process.env, LIMIT: '200', LOG: log, ...toEnv(json) };
  const child = t.spawnOwned('bash', [path.join(t.ROOT, 'workloads', script), ...args.map(String)], { env });
  const { stdout, stderr, status } = await t.finished(child);
  if (!fs.existsSync(json)) throw new Error(`${script} gave no result: ${stdout}${stderr}`);
  return { result: JSON.parse(fs.readFileSync(json, 'utf8')), output: fs.readFileSync(log, 'utf8'), status };
}

const procscope = `${process.execPath} ${t.CLI}`;

function underTerraform(test, args, { flags = '', before = '', ordinaryUser = false } = {}) {
  const runner = ordinaryUser
    ? `${t.AS_NOBODY.join(' ')} ${process.execPath} ${path.join(t.copyPackage(), 'dist', 'cli', 'main.js')}`
    : procscope;
  return runWorkload(test, 'terraform.sh', args, (json) => ({
    WRAP: `${before} ${runner} run --json ${json} ${flags} --`,
    ...(ordinaryUser && { WRAP_IS_NOBODY: '1' }),
  }));
}

/** The Summary of one of examples/incidents under `run`. Words that start with -- are procscope's. */
const diagnose = (...words) => diagnoseWith({}, ...words);

async function diagnoseWith(env, script, ...words) {
  const json = path.join(t.scratchFolder(), 'summary.json');
  const flags = words.filter((word) => String(word).startsWith('--'));
  const args = words.filter((word) => !flags.includes(word));
  const command = [process.execPath, path.join(t.ROOT, 'examples', 'incidents', script), ...args];
  await t.cli(['run', '--json', json, ...flags, ...command], { env: { ...process.env, ...env } });
  return JSON.parse(fs.readFileSync(json, 'utf8'));
}

module.exports = {
  diagnose,
  diagnoseWith,
  procscope,
  runWorkload,
  underTerraform,
  underNomad: (test, args, flags) =>
    runWorkload(test, 'nomad.sh', args, (json) => ({ STEADY: `${procscope} attach --json ${json} ${flags}` })),
};
