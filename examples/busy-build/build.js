// A pretend build with a flaw. Four compilers do the work, one after another. A file watcher that should be asleep
// polls instead, and uses as much CPU as all of them, half of it in the kernel.
const { fork } = require('node:child_process');
const { once } = require('node:events');
const path = require('node:path');

const start = (script) => fork(path.join(__dirname, script));

async function build() {
  const watcher = start('watch.js');
  for (let unit = 1; unit <= 4; unit++) {
    await once(start('compile.js'), 'exit');
    console.log(`compiled unit ${unit} of 4`);
  }
  watcher.kill();
}

build();
