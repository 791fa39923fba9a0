// The program that `doctor` samples. It starts a child, computes on its main thread, calls the kernel on another, and
// prints what the system says that it used. Only one thread works at a time, so the process's clock times each.
import { spawn } from 'node:child_process';
import { existsSync, writeSync } from 'node:fs';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import type { OwnAccount } from './types';

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function workFor(ms: number, work: () => unknown): void {
  for (const untilMs = cpuMs() + ms; cpuMs() < untilMs;) for (let i = 0; i < 200; i++) work();
}

if (isMainThread) {
  spawn(process.execPath, ['-e', 'process.stdin.resume()'], { stdio: ['pipe', 'ignore', 'ignore'] });
  const numbers = new Float64Array(4096);
  workFor(600, () => numbers.fill(Math.random()));
  process.stdin.resume().on('end', () => process.exit());
  const worker = new Worker(__filename);
  const beforeMs = cpuMs();
  worker.once('message', () => {
    const [rssBytes, kernelMs, totalMs] = [process.memoryUsage.rss(), process.cpuUsage().system / 1000, cpuMs()];
    const account: OwnAccount = { cpuMs: totalMs, kernelMs, workerMs: totalMs - beforeMs, rssBytes };
    // The first console.log would load code, and that time would be missing from the account.
    writeSync(1, `${JSON.stringify(account)}\n`);
  });
} else {
  workFor(350, () => existsSync(__filename));
  // A listener keeps this thread alive.
  parentPort?.on('message', () => {}).postMessage('done');
}
