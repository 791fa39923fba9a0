import { type Command, Option } from 'commander';
import { MACHINE_INTERVAL_MS } from '../sampling/machine';
import { addCaptureFlags, type CaptureFlags, deliver, stopOnSignals, toWatchOptions, untilDone } from './capture';
import { DASH, STDERR, STDOUT } from './output';
import { showStatusLine } from './status-line';
import { addTargetFlags, chooseScope, requireMatch, type TargetFlags, watchScope } from './target';

async function attach(pids: number[], flags: CaptureFlags & TargetFlags): Promise<void> {
  const chosen = chooseScope(pids, flags);
  const options = toWatchOptions(flags);
  await requireMatch(chosen);
  const sampler = watchScope(chosen, options);
  stopOnSignals(sampler);
  showStatusLine(sampler, STDERR);
  const summary = await untilDone(sampler, flags);
  const stream = flags.json === DASH || flags.html === DASH ? STDERR : STDOUT;
  process.exitCode = await deliver(summary, { ...flags, output: options.output }, stream, chosen.title);
}

export function defineAttach(program: Command): void {
  const all = new Option('--all', `every process of the machine instead, at an --interval of ${MACHINE_INTERVAL_MS}ms`);
  addCaptureFlags(addTargetFlags(program.command('attach')).addOption(all.implies({ interval: MACHINE_INTERVAL_MS })))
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
  procscope attach 4242 4250 --duration 5s --json -`,
    )
    .action(attach);
}
