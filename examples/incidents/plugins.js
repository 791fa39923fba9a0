const { execFileSync, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');

const SOURCE = path.join(__dirname, 'plugin.cc');
const PROGRAM = path.join(
  __dirname,
  '..',
  '..',
  '.cache',
  process.platform,
  `plugin${process.platform === 'win32' ? '.exe' : ''}`,
);
const running = [];

function build() {
  if (fs.statSync(PROGRAM, { throwIfNoEntry: false })?.mtimeMs > fs.statSync(SOURCE).mtimeMs) return;
  fs.mkdirSync(path.dirname(PROGRAM), { recursive: true });
  execFileSync(process.env.CXX ?? 'g++', ['-O1', '-pthread', '-static', SOURCE, '-o', PROGRAM], { stdio: 'inherit' });
}

function start(...args) {
  running.push(spawn(PROGRAM, args.map(String), { stdio: ['pipe', 'ignore', 'ignore'] }));
}

async function stopAll() {
  await Promise.all(running.map((plugin) => plugin.stdin.end() && once(plugin, 'exit')));
}

build();
module.exports = { start, stopAll };
