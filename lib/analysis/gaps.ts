import type { Gap } from '../model/types';

const MESSAGES: Record<string, string> = {
  backlog: 'JavaScript was blocked for so long that some short-lived processes were counted only as unattributed CPU.',
  'events-lost': 'Processes started faster than their events could be read, so some are missing from the counts.',
  'launcher-killed': 'The launcher was killed, so the exit status, and daemons that started later, are unknown.',
  'no-job': 'The command could not be put in a job object, so processes that lived between two snapshots are missing.',
  'wsl-vm': 'vmmem is the whole WSL 2 virtual machine. To see its processes, run procscope inside WSL.',
  'no-launcher':
    'The launcher program could not be run, so the last moments of the command, and daemons that it started, may be ' +
    'missing. Reinstall procscope where programs may be executed.',
};

export function explainGap(reason: string): Gap {
  return { reason, message: MESSAGES[reason] ?? reason };
}

/** All that Windows can see of WSL 2. */
export function isVirtualMachine(name: string): boolean {
  return /^vmmem(wsl)?(\.exe)?$/i.test(name);
}
