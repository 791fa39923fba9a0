import { type Command, InvalidArgumentError } from 'commander';
import { explainGap, isVirtualMachine } from '../analysis/gaps';
import { snapshot } from '../sampling/snapshot';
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

/** A name that matches nothing is most likely misspelt. */
export async function requireMatch({ name }: TargetFlags): Promise<void> {
  if (name === undefined || (await snapshot({ name })).processes.length > 0) return;
  if (isVirtualMachine(name)) throw new UsageError(explainGap('wsl-vm').message);
  throw new UsageError(`no process is named ${name}; start it first, or check the name`);
}
