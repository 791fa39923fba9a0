import { type Command, InvalidArgumentError } from 'commander';
import { explainGap, isVirtualMachine } from '../analysis/gaps';
import type { Sampler } from '../sampling/sampler';
import { isPid } from '../sampling/target';
import { UsageError } from './output';

export interface TargetFlags {
  name?: string;
}

function addPid(text: string, pids: number[] = []): number[] {
  // pgrep -d, and pidof print several in one argument.
  const words = text.trim().split(/[\s,]+/);
  if (!words.every((word) => /^\d+$/.test(word) && isPid(Number(word)))) {
    throw new InvalidArgumentError('That is no pid; for a program name, use --name.');
  }
  return [...pids, ...words.map(Number)];
}

export function addTargetFlags(command: Command): Command {
  return command
    .argument('[pid...]', 'the roots of the tree', addPid)
    .option('--name <name>', 'every process of this name instead, restarts included');
}

export function chooseTarget(
  pids: number[],
  { name }: TargetFlags,
): { target: number[] | { name: string }; title: string } {
  if (name !== undefined && pids.length > 0) throw new UsageError('give pids or --name, not both');
  if (name) return { target: { name }, title: name };
  if (pids.length === 0) throw new UsageError('say what to watch: a pid, or --name and a program name');
  return { target: pids, title: `${pids.length > 1 ? 'pids' : 'pid'} ${pids.join(' ')}` };
}

/** Waits for the first sample. A name that matches nothing by then is most likely misspelt. */
export async function requireMatch(sampler: Sampler, { name }: TargetFlags): Promise<void> {
  await Promise.race([new Promise((resolve) => sampler.once('sample', resolve)), sampler.done]);
  if (name === undefined || sampler.summary().processes.total > 0) return;
  await sampler.stop();
  if (isVirtualMachine(name)) throw new UsageError(explainGap('wsl-vm').message);
  throw new UsageError(`no process is named ${name}; start it first, or check the name`);
}
