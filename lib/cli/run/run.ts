import type { Command } from 'commander';
import { startCommand } from '../../sampling/launch';
import { WINDOWS } from '../../sampling/system/platform';
import { signalNumber } from '../../sampling/system/signals';
import { addCaptureFlags, type CaptureFlags, deliver, toWatchOptions, untilDone } from '../capture';
import { addHelp } from '../help';
import { STDERR, UsageError, write } from '../terminal/output';
import { inheritedStdio, letGo, letGoAtExit } from './inherited';
import { deferOptimiser } from './optimiser';
import { readOriginal } from './original';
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

  deferOptimiser(sampler.done);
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
  const command = addCaptureFlags(program.command('run'))
    .option('--trace', 'see every brief process (sudo and debuggers then fail)')
    .summary('run a command and report on its process tree')
    .description(
      'Runs a command, which keeps the terminal, and reports on its process tree to standard error. ' +
        "The exit status is the command's.",
    )
    .usage('[options] -- <command> [arguments...]')
    .argument('[command...]')
    .passThroughOptions()
    .action(run);
  addHelp(command, {
    common: ['--trace', '--syscalls', '--html', '--json', '--output', '--duration', '--fail-on'],
    examples: [
      '-- terraform apply',
      '--trace --html build.html -- make -j8',
      '--log app.log --html app.html -- ./app',
      '--limit rssBytes=2GB --fail-on warning -- npm test',
    ],
  });
}
