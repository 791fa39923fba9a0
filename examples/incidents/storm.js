// A tool starts a plugin for each resource, and stops none until it has finished.
// usage: storm.js [RESOURCES]
const { setImmediate: turn, setTimeout: delay } = require('node:timers/promises');
const { start, stopAll } = require('./plugins');

async function main(resources) {
  for (let resource = 1; resource <= resources; resource++) {
    start('internal-plugin', 'provisioner', 'local-exec', `--resource=${resource}`);
    await turn();
  }
  await delay(2500);
  await stopAll();
}

main(Number(process.argv[2] ?? 1000));
