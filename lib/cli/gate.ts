// --fail-on
import { type Command, InvalidArgumentError } from 'commander';
import { DETECTORS } from '../analysis/findings/detectors';
import type { Limits, Summary } from '../model/types';
import { complain, UsageError } from './output';

export interface GateFlags {
  failOn?: string[];
}

export const GATE_STATUS = 123;
const CHOICES = [...Object.keys(DETECTORS), 'warning'];

function addChoices(text: string, chosen: string[] = []): string[] {
  const words = text.split(',');
  if (words.every((word) => CHOICES.includes(word))) return [...chosen, ...words];
  throw new InvalidArgumentError(`Choose from ${CHOICES.join(', ')}.`);
}

export function addGateFlag(command: Command): Command {
  return command.option(
    '--fail-on <kind>',
    `exit with ${GATE_STATUS} on such a finding: ${CHOICES.join(', ')}`,
    addChoices,
  );
}

/** A gate that cannot close is a mistake. */
export function requireLimits({ failOn = [] }: GateFlags, limits: Limits = {}): void {
  if (failOn.includes('limit') && Object.keys(limits).length === 0)
    throw new UsageError('--fail-on limit needs a limit, such as --limit rssBytes=2GB');
}

export function gateStatus({ findings }: Summary, { failOn = [] }: GateFlags): number {
  const found = findings.find(({ kind, severity }) => failOn.includes(kind) || failOn.includes(severity));
  if (found)
    complain(`failing on ${found.kind} in ${found.role}${found.kind === 'limit' ? ` (${found.evidence.name})` : ''}`);
  return found ? GATE_STATUS : 0;
}
