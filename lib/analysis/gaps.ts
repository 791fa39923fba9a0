import type { Gap } from '../model/types';

const MESSAGES: Record<string, string> = {
  backlog: 'JavaScript was blocked for so long that some short-lived processes were counted only as unattributed CPU.',
  'no-launcher':
    'The launcher program could not be run, so the last moments of the command, and daemons that it started, may be ' +
    'missing. Reinstall procscope where programs may be executed.',
};

export function explainGap(reason: string): Gap {
  return { reason, message: MESSAGES[reason] ?? reason };
}
