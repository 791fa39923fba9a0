import type { Command } from 'commander';
import { watch } from '../sampling/watch';
import { addCaptureFlags, type CaptureFlags, deliver, stopOnSignals, toWatchOptions, untilDone } from './capture';
import { DASH, STDERR, STDOUT } from './output';
import { showStatusLine } from './status-line';
import { addTargetFlags, chooseTarget, requireMatch, type TargetFlags } from './target';

async function attach(pids: number[], flags: CaptureFlags & TargetFlags): Promise<void> {
  const chosen = chooseTarget(pids, flags);
  const options = toWatchOptions(flags);
  await requireMatch(chosen);
  const sampler = watch(chosen.target, options);
  stopOnSignals(sampler);
  showStatusLine(sampler, STDERR);
  const summary = await untilDone(sampler, flags);
  const stream = flags.json === DASH || flags.html === DASH ? STDERR : STDOUT;
  process.exitCode = await deliver(summary, { ...flags, output: options.output }, stream, chosen.title);
}

export function defineAttach(program: Command): void {
  addCaptureFlags(addTargetFlags(program.command('attach')))
    .summary('report on a process tree that is already running')
    .description('Samples running processes and their descendants until Ctrl-C, --duration or their end, and reports.')
    .addHelpText(
      'after',
      `
Examples:
  procscope attach 4242
  procscope attach --name nomad --duration 30s --pss
  procscope attach --service nomad --syscalls
  procscope attach 4242 4250 --duration 5s --json -`,
    )
    .action(attach);
}
