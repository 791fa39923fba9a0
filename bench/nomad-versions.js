// Whether `compare` tells two versions of real Nomad apart, at 50 allocations, and not one version from itself.
// Needs root and micromamba.
const path = require('node:path');
const { compare } = require('..');
const { cli, scratchFolder } = require('../test/support');
const { underNomad } = require('../test/support/workloads');

module.exports = async () => {
  const cwd = scratchFolder();
  const runs = { '1.7.7.ndjson': '1.7.7', '1.6.3.ndjson': '1.6.3', '1.7.7-again.ndjson': '1.7.7' };
  for (const [file, version] of Object.entries(runs)) {
    await underNomad(null, [version, 50], `--duration 20s --output ${path.join(cwd, file)}`);
  }
  const [newer, older, again] = Object.keys(runs);
  for (const other of [older, again]) console.log((await cli(['compare', newer, other], { cwd })).stdout);

  const against = (other) => compare([newer, other].map((file) => path.join(cwd, file)));
  const [first] = (await against(older)).roles;
  const { roles, total } = await against(again);
  return [
    ['nomad executor comes first', first.name === 'nomad executor' && !first.withinVariation],
    ['1.7.7 against itself has no real change', [...roles, total].every(({ withinVariation }) => withinVariation)],
  ];
};
