// The faults of faults.cc, as they are made in Node.
// usage: node faults.js NAME [SECONDS]
const { execFile, execFileSync, fork, spawn, spawnSync } = require('node:child_process');
const dgram = require('node:dgram');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { Worker } = require('node:worker_threads');

const MEGABYTE = 1 << 20;
const [name, seconds = 12] = process.argv.slice(2);
const deadline = performance.now() + seconds * 1000;

const left = () => Math.max(0, deadline - performance.now());
const running = () => left() > 0;
const rest = () => sleep(left());
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const start = (part, options) => fork(__filename, [part], options);
const runPart = (part) => spawnSync(process.execPath, [__filename, part]);
const limit = (setting) => execFileSync('prlimit', [`--pid=${process.pid}`, `--${setting}`]);
const record = (id) => ({ id, name: `user ${id}`, tags: times(8, (i) => id + i) });

function compute(ms) {
  const end = performance.now() + ms;
  for (let id = 0; performance.now() < end; id++) JSON.parse(JSON.stringify(record(id)));
}

async function every(ms, work) {
  for (let i = 0; running(); i++) {
    work(i);
    await sleep(ms);
  }
}

const programs = {
  // Waits for a flag by asking again on each turn of the event loop.
  async runtime_spin() {
    while (running()) await new Promise(setImmediate);
  },

  async broken_pipe() {
    const child = spawn(process.execPath, [__filename, 'log', seconds], { stdio: ['ignore', 'ignore', 'pipe'] });
    child.stderr.destroy();
    await once(child, 'exit');
  },

  // libuv keeps a descriptor spare for this, and spins once that is lost too.
  async accept_loop() {
    const server = net.createServer().on('error', () => {});
    await once(server.listen(0, '127.0.0.1'), 'listening');
    net.connect(server.address().port, '127.0.0.1').on('error', () => {});
    await new Promise(process.nextTick);
    limit('nofile=3');
    await rest();
  },

  async stat_polling() {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'watched-'));
    for (const file of times(3000, (i) => path.join(folder, `${i}.js`))) {
      fs.writeFileSync(file, '');
      fs.watchFile(file, { interval: 100 }, () => {});
    }
    await rest();
    fs.rmSync(folder, { recursive: true });
  },

  user_loop: () => compute(left()),

  crashes() {
    limit('core=0');
    times(40, () => runPart('crash'));
  },

  async restarts() {
    while (running()) await once(start('fail', { stdio: 'ignore' }), 'exit');
  },

  // Only the event loop that started a child waits for it.
  async zombies() {
    new Worker(
      `for (let i = 0; i < 300; i++) require('child_process').spawn('true', { stdio: 'ignore' }); process.exit()`,
      { eval: true },
    );
    await rest();
  },

  leak_memory() {
    const cache = new Map();
    return every(100, (request) => cache.set(request, times(10_000, record)));
  },

  leak_threads: () =>
    every(250, () => new Worker(`require('worker_threads').parentPort.on('message', () => {})`, { eval: true })),

  leak_files: () => every(30, () => fs.createReadStream(__filename)),

  // Waits for the child to end before reading its output, which is more than the pipe holds.
  async deadlock() {
    compute(500);
    await once(spawn('seq', ['10000000'], { timeout: Math.ceil(left()) + 1 }), 'exit');
  },

  async memory_spike() {
    await sleep(2000);
    Buffer.alloc(40 * MEGABYTE, 1);
    await rest();
  },

  memory_hog: () => once(start('hog'), 'exit'),

  nested_storm: () => Promise.all(times(120, () => once(execFile('timeout', ['9', 'sleep', '4']), 'exit'))),

  async healthy_sender() {
    const socket = dgram.createSocket('udp4');
    await once(socket.bind(0, '127.0.0.1'), 'listening');
    const { port } = socket.address();
    const send = (packet) => socket.send(packet, port, '127.0.0.1');
    socket.on('message', send);
    send(Buffer.alloc(1200));
    await rest();
  },

  async healthy_pool() {
    const workers = times(120, () => start('serve'));
    await every(1, (id) => workers[id % workers.length].send({ id }));
    for (const worker of workers) worker.send({ quit: true });
    await Promise.all(workers.map((worker) => once(worker, 'exit')));
  },
};

/** What the programs above run as children. */
const parts = {
  async log() {
    process.on('uncaughtException', (error) => (running() ? process.stderr.write(`${error.stack}\n`) : process.exit()));
    await every(100, () => process.stderr.write('working\n'));
  },

  async crash() {
    await sleep(80);
    process.kill(process.pid, 'SIGSEGV');
  },

  fail() {
    compute(100);
    throw new Error('no configuration');
  },

  async hog() {
    const kept = [];
    while (kept.length < 20) {
      kept.push(Buffer.alloc(20 * MEGABYTE, 1));
      await sleep(50);
    }
  },

  serve() {
    process.on('message', ({ quit }) => (quit ? process.disconnect() : compute(0.3)));
    return once(process, 'disconnect');
  },
};

async function main() {
  const program = programs[name] ?? parts[name];
  if (!program) console.error('usage: faults.js NAME [SECONDS]');
  await program?.();
  process.exit(program ? 0 : 2);
}

main();
