import { type Command, InvalidArgumentError } from 'commander';
import { isVirtualMachine } from '../../analysis/blind-spots';
import { explainGap } from '../../analysis/gaps';
import { addon } from '../../sampling/addon';
import type { WatchOptions } from '../../sampling/options';
import type { Sampler } from '../../sampling/sampler';
import { snapshot } from '../../sampling/snapshot';
import { WINDOWS } from '../../sampling/system/platform';
import { isPid } from '../../sampling/target';
import { watch } from '../../sampling/watch';
import { watchMachine } from '../../sampling/watch-machine';
import { UsageError } from '../terminal/output';

export interface TargetFlags {
  name?: string;
  service?: string;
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
    .argument('[pid...]', '', addPid)
    .option('--name <name>', 'every process of this name, restarts included')
    .option('--service <name>', 'a Windows service or a systemd unit, restarts included');
}

export interface Chosen {
  target: number[] | { name: string } | { service: string };
  title: string;
  /** What to say while nothing matches. Pids have their own errors. */
  absence?: string;
}

/** It also takes up the right to open other accounts' processes, which `run` must not pass on to its command. */
export function chooseTarget(pids: number[], { name, service }: TargetFlags): Chosen {
  if ([pids[0], name, service].filter((given) => given !== undefined).length > 1)
    throw new UsageError('give only one of pids, --name and --service');
  if (!name && !service && pids.length === 0)
    throw new UsageError('say what to watch: a pid, --name and a program name, or --service and a service name');
  addon().claimPrivileges();
  if (name) return { target: { name }, title: name, absence: `no process is named ${name}` };
  if (service)
    return { target: { service }, title: `service ${service}`, absence: `no running service is named ${service}` };
  return { target: pids, title: `${pids.length > 1 ? 'pids' : 'pid'} ${pids.join(' ')}` };
}

/** What `attach` and `top` sample. */
export type Scope = Chosen | { target?: undefined; title: string; absence?: undefined };

export const namesTarget = (pids: number[], { name, service }: TargetFlags): boolean =>
  pids.length > 0 || name !== undefined || service !== undefined;

export function chooseScope(pids: number[], flags: TargetFlags & { all?: boolean; syscalls?: boolean }): Scope {
  if (!flags.all && !namesTarget(pids, flags))
    throw new UsageError('say what to watch: a pid, --name and a program name, --service and a service name, or --all');
  if (!flags.all) return chooseTarget(pids, flags);
  if (namesTarget(pids, flags)) throw new UsageError('give only one of pids, --name, --service and --all');
  if (flags.syscalls)
    throw new UsageError('--syscalls stops the threads that it looks at, so it needs a pid, --name or --service');
  addon().claimPrivileges();
  return { title: 'the whole machine' };
}

export function watchScope({ target }: Scope, options: WatchOptions): Sampler {
  return target ? watch(target, options) : watchMachine(options);
}

/** A name that matches nothing is most likely misspelt. */
export async function requireMatch({ target, absence }: Scope): Promise<void> {
  if (absence === undefined || (await snapshot(target)).processes.length > 0) return;
  if ('name' in target && isVirtualMachine(target.name)) throw new UsageError(explainGap('wsl-vm').message);
  const list = 'service' in target ? ` in \`${WINDOWS ? 'sc.exe query' : 'systemctl list-units'}\`` : '';
  throw new UsageError(`${absence}; start it first, or check the name${list}`);
}
