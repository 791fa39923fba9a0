#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { ProcscopeError } from '../model/errors';
import { closeHungUpTerminalsAtExit, complain, STDERR, STDOUT, UsageError, write } from './terminal/output';

// eslint-disable-next-line @typescript-eslint/no-require-imports -- outside the compiler's root
const { version } = require('../../package.json') as { version: string };

/** Loaded on demand, so that `run` does not keep its command waiting for the others. */
const VERBS: Record<string, () => Promise<{ define: (program: Command) => void }>> = {
  run: () => import('./run/run.js'),
  attach: () => import('./attach.js'),
  top: () => import('./top.js'),
  report: () => import('./report.js'),
  compare: () => import('./compare.js'),
  serve: () => import('./serve.js'),
  doctor: () => import('./doctor/doctor.js'),
};

function failureStatus(error: unknown): number {
  if (process.argv[2] !== 'run') return 2;
  // As with env and timeout, these stand apart from the statuses that commands use.
  if (error instanceof ProcscopeError && error.code === 'ERR_COMMAND_NOT_FOUND') return 127;
  return error instanceof ProcscopeError && error.code === 'ERR_LAUNCH_FAILED' ? 126 : 125;
}

const program = new Command('procscope')
  .description('Finds which processes and threads of a tree use the machine, and whether the time goes to the kernel.')
  .version(version)
  .enablePositionalOptions()
  .exitOverride()
  .configureHelp({ subcommandTerm: (command) => command.name() })
  .configureOutput({
    writeOut: (text) => write(STDOUT, text),
    writeErr: (text) => write(STDERR, text),
    outputError: (text) =>
      complain(
        text
          .replace(/^error: /, '')
          .trim()
          .replaceAll('\n', ' '),
      ),
  })
  .addHelpText(
    'after',
    `
Examples:
  procscope run -- terraform apply
  procscope attach --all --duration 10s
  procscope run --help`,
  );

async function main(): Promise<void> {
  const named = Object.keys(VERBS).filter((verb) => verb === process.argv[2]);
  for (const [verb, load] of Object.entries(VERBS)) {
    if (named.length === 0 || named.includes(verb)) (await load()).define(program);
  }
  await program.parseAsync();
}

closeHungUpTerminalsAtExit();
main().catch((error: unknown) => {
  if (error instanceof ProcscopeError || error instanceof UsageError) complain(error.message);
  else if (!(error instanceof CommanderError)) throw error;
  process.exitCode ||= error instanceof CommanderError && error.exitCode === 0 ? 0 : failureStatus(error);
});
