import { type Command, Option } from 'commander';
import { MACHINE_INTERVAL_MS } from '../sampling/watch-machine';
import { addCaptureFlags, type CaptureFlags, deliver, stopOnSignals, toWatchOptions, untilDone } from './capture';
import { addTargetFlags, chooseScope, requireMatch, type TargetFlags, watchScope } from './flags/target';
import { addHelp } from './help';
import { addOnFindingFlags, toKeepOptions, type OnFindingFlags } from './on-finding/flags';
import { Responder } from './on-finding/responder';
import { DASH, STDERR, STDOUT } from './terminal/output';
import { showStatusLine } from './terminal/status-line';

async function attach(pids: number[], flags: CaptureFlags & TargetFlags & OnFindingFlags): Promise<void> {
  const chosen = chooseScope(pids, flags);
  const options = toWatchOptions(flags);
  const keepOptions = toKeepOptions(flags);
  await requireMatch(chosen);
  const sampler = watchScope(chosen, { ...options, ...keepOptions });
  const responder = new Responder(sampler, flags);
  stopOnSignals(sampler, responder.stopSignals);
  showStatusLine(sampler, STDERR);
  const stream = [flags.json, flags.html, flags.markdown].includes(DASH) ? STDERR : STDOUT;
  try {
    const summary = await untilDone(sampler, flags);
    const failure = await responder.saveLast();
    const output = failure ? undefined : options.output;
    const status = await deliver(summary, { ...flags, output }, stream, chosen.title);
    if (failure) throw failure;
    process.exitCode = status;
  } finally {
    await responder.finish();
  }
}

export function define(program: Command): void {
  const all = new Option('--all', `the whole machine, every ${MACHINE_INTERVAL_MS}ms`);
  const targeted = addTargetFlags(program.command('attach')).addOption(all.implies({ interval: MACHINE_INTERVAL_MS }));
  const command = addOnFindingFlags(addCaptureFlags(targeted))
    .summary('report on a process tree that is already running')
    .description('Samples running processes and their descendants until Ctrl-C, --duration or their end, and reports.')
    .action(attach);
  addHelp(command, {
    common: ['--name', '--service', '--all', '--duration', '--syscalls', '--html', '--output'],
    examples: [
      '--all --duration 10s',
      '--name nomad --duration 30s --syscalls',
      '4242 4250 --duration 5s --json -',
      '4242 --keep 1m --output night.ndjson.gz --on-finding \'gcore "$PROCSCOPE_PID"\'',
    ],
  });
}
