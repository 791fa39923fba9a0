// A pretend build with a flaw. Eight compilers do the work, one after another. A file watcher that should be asleep
// polls instead, and uses as much CPU as all of them, most of it in the kernel.
const { fork } = require('node:child_process');
const { once } = require('node:events');
const path = require('node:path');

const start = (script) => fork(path.join(__dirname, script));

async function build() {
  const watcher = start('watch.js');
  for (let unit = 1; unit <= 8; unit++) {
    await once(start('compile.js'), 'exit');
    console.log(`compiled unit ${unit} of 8`);
  }
  watcher.kill();
}

build();
