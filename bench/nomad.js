// Real Nomad with 50 allocations, at 100 Hz. Needs root and micromamba.
const fs = require('node:fs');
const os = require('node:os');
const { runWorkload } = require('../test/support/workloads');
const { cheaperThanPeers, contest, PEERS } = require('./contest');
const { nxPackage } = require('./contenders/nx');

module.exports = async () => {
  // There is no network inside, so the peer is installed now, and found there by our TMPDIR.
  nxPackage();
  const { result } = await runWorkload(null, 'nomad.sh', ['1.7.7', 50], (json) => ({
    LIMIT: '400',
    STEADY: `env TMPDIR=${os.tmpdir()} ${process.execPath} ${__filename} ${json}`,
  }));
  return [cheaperThanPeers(result, 120, 'Nomad')];
};

// Inside Nomad's namespaces.
if (require.main === module) {
  const [json, pid] = process.argv.slice(2);
  contest(['procscope', 'floor', ...PEERS], { pid: Number(pid), processes: 151 }).then((rounds) =>
    fs.writeFileSync(json, JSON.stringify(rounds)),
  );
}
