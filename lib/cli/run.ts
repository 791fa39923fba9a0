import type { Command } from 'commander';
import { startCommand } from '../sampling/launch';
import { WINDOWS } from '../sampling/platform';
import { signalNumber } from '../sampling/signals';
import { addCaptureFlags, type CaptureFlags, deliver, toWatchOptions, untilDone } from './capture';
import { inheritedStdio, letGo, letGoAtExit } from './inherited';
import { readOriginal } from './original';
import { STDERR, UsageError, write } from './output';
import { SignalRelay } from './relay';

async function run([file, ...args]: string[], flags: CaptureFlags & { trace?: boolean }): Promise<void> {
  if (!file) throw new UsageError('say what to run, as in: procscope run -- make -j8');
  const options = toWatchOptions(flags);
  const signals = new SignalRelay();
  const stdio = inheritedStdio();
  const original = WINDOWS ? undefined : readOriginal([file, ...args]);
  const { sampler, command } = startCommand([file, ...args], { ...options, stdio, trace: flags.trace }, original);
  command.isUnattended = true;
  signals.connect(command);
  letGo(stdio, [flags.json, flags.html, flags.markdown, flags.output]);

  const summary = await untilDone(sampler, flags);
  try {
    write(STDERR, '\n');
    process.exitCode = await deliver(summary, { ...flags, output: options.output }, STDERR);
    letGoAtExit();
  } finally {
    // The command's own failure comes first.
    const { exitCode, exitSignal } = await sampler.exited;
    const status = exitSignal === null ? exitCode : 128 + signalNumber(exitSignal);
    if (status) process.exitCode = status;
    if (exitSignal === 'SIGINT') signals.dieIfInterrupted();
  }
}

export function define(program: Command): void {
  addCaptureFlags(program.command('run'))
    .option('--trace', 'see every process without root, by ptrace; the command then cannot use sudo or a debugger')
    .summary('run a command and report on its process tree')
    .description(
      'Runs a command, which keeps the terminal, and reports on its process tree to standard error. ' +
        "The exit status is the command's.",
    )
    .usage('[options] -- <command> [arguments...]')
    .argument('[command...]')
    .passThroughOptions()
    .addHelpText(
      'after',
      `
Examples:
  procscope run -- terraform apply
  procscope run --json build.json -- make -j8
  procscope run --log app.log --html app.html -- ./app
  procscope run --interval 1ms --duration 10s -- node server.js`,
    )
    .action(run);
}
