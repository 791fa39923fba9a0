import { type Command, Option } from 'commander';
import { MACHINE_INTERVAL_MS } from '../sampling/machine';
import { addCaptureFlags, type CaptureFlags, deliver, stopOnSignals, toWatchOptions, untilDone } from './capture';
import { DASH, STDERR, STDOUT } from './output';
import { showStatusLine } from './status-line';
import { addTargetFlags, chooseScope, requireMatch, type TargetFlags, watchScope } from './target';
import { addVigilFlags, toVigilOptions, type VigilFlags } from './vigil/flags';
import { Vigil } from './vigil/vigil';

async function attach(pids: number[], flags: CaptureFlags & TargetFlags & VigilFlags): Promise<void> {
  const chosen = chooseScope(pids, flags);
  const options = toWatchOptions(flags);
  const vigilOptions = toVigilOptions(flags);
  await requireMatch(chosen);
  const sampler = watchScope(chosen, { ...options, ...vigilOptions });
  const vigil = new Vigil(sampler, flags);
  stopOnSignals(sampler, vigil.stopSignals);
  showStatusLine(sampler, STDERR);
  const stream = [flags.json, flags.html, flags.markdown].includes(DASH) ? STDERR : STDOUT;
  try {
    const summary = await untilDone(sampler, flags);
    const failure = await vigil.saveLast();
    const output = failure ? undefined : options.output;
    const status = await deliver(summary, { ...flags, output }, stream, chosen.title);
    if (failure) throw failure;
    process.exitCode = status;
  } finally {
    await vigil.finish();
  }
}

export function define(program: Command): void {
  const all = new Option('--all', `every process of the machine instead, at an --interval of ${MACHINE_INTERVAL_MS}ms`);
  const command = addTargetFlags(program.command('attach')).addOption(all.implies({ interval: MACHINE_INTERVAL_MS }));
  addVigilFlags(addCaptureFlags(command))
    .summary('report on a process tree that is already running')
    .description('Samples running processes and their descendants until Ctrl-C, --duration or their end, and reports.')
    .addHelpText(
      'after',
      `
Examples:
  procscope attach 4242
  procscope attach --all --duration 10s
  procscope attach --name nomad --duration 30s --pss
  procscope attach --service nomad --syscalls
  procscope attach 4242 4250 --duration 5s --json -
  procscope attach 4242 --keep 1m --output night.ndjson.gz --on-finding 'gcore "$PROCSCOPE_PID"'`,
    )
    .action(attach);
}
