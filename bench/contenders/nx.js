// Nx's native collector reads no threads, and keeps a pace of its own: once a second.
const { npmTool } = require('../../scripts/tools');

const nxPackage = () => npmTool(`@nx/nx-linux-${process.arch}-gnu`, '24.1.1');

module.exports = { nxPackage };

if (require.main === module) {
  const { measure, sampled, settings } = require('./steady-state');
  const collector = new (require(nxPackage()).ProcessMetricsCollector)();
  collector.registerTaskProcess('tree', settings.pid);
  collector.subscribe((error, { processes }) => sampled(processes.length));
  collector.startCollection();
  // It does not keep Node running, and it stops if it is garbage collected.
  setInterval(() => collector, 1e9);
  measure();
}
