// The program that `doctor` samples. It starts a child, computes on its main thread, calls the kernel on another, and
// prints what the system says that it used. Only one thread works at a time, so the process's clock times each.
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';

export interface OwnAccount {
  cpuMs: number;
  kernelMs: number;
  workerMs: number;
  rssBytes: number;
}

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
  const beforeMs = cpuMs();
  new Worker(__filename).once('message', () => {
    const [totalMs, kernelMs, rssBytes] = [cpuMs(), process.cpuUsage().system / 1000, process.memoryUsage.rss()];
    const account: OwnAccount = { cpuMs: totalMs, kernelMs, workerMs: totalMs - beforeMs, rssBytes };
    console.log(JSON.stringify(account));
    process.stdin.resume().on('end', () => process.exit());
  });
} else {
  workFor(350, () => existsSync(__filename));
  // A listener keeps this thread alive.
  parentPort?.on('message', () => {}).postMessage('done');
}
