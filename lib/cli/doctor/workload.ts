// The program that `doctor` samples. It starts a child, computes on its main thread, calls the kernel on another, and
// prints what the system says that it used, then and when its input ends. Only one thread works at a time, so the
// process's clock times each.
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

function printAccount(workerMs: number): void {
  const [rssBytes, kernelMs, totalMs] = [process.memoryUsage.rss(), process.cpuUsage().system / 1000, cpuMs()];
  const account: OwnAccount = { cpuMs: totalMs, kernelMs, workerMs, rssBytes };
  // The first console.log would load code, and that time would widen the check.
  writeSync(1, `${JSON.stringify(account)}\n`);
}

if (isMainThread) {
  spawn(process.execPath, ['-e', 'process.stdin.resume()'], { stdio: ['pipe', 'ignore', 'ignore'] });
  const numbers = new Float64Array(4096);
  workFor(600, () => numbers.fill(Math.random()));
  let workerMs = 0;
  process.stdin.resume().on('end', () => {
    printAccount(workerMs);
    process.exit();
  });
  const worker = new Worker(__filename);
  const beforeMs = cpuMs();
  worker.once('message', () => printAccount((workerMs = cpuMs() - beforeMs)));
} else {
  workFor(350, () => existsSync(__filename));
  // A listener keeps this thread alive.
  parentPort?.on('message', () => {}).postMessage('done');
}
