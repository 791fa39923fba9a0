// --fail-on
import { type Command, InvalidArgumentError } from 'commander';
import { KINDS } from '../../model/kinds';
import type { Finding, Limits, Summary } from '../../model/types';
import { complain, UsageError } from '../terminal/output';

export interface GateFlags {
  failOn?: string[];
  limit?: Limits;
}

export const GATE_STATUS = 123;
const CHOICES = [...Object.keys(KINDS), 'warning'];

function addChoices(text: string, chosen: string[] = []): string[] {
  const words = text.split(',');
  if (words.every((word) => CHOICES.includes(word))) return [...chosen, ...words];
  throw new InvalidArgumentError(`Choose from ${CHOICES.join(', ')}.`);
}

export function addGateFlag(command: Command): Command {
  return command.option(
    '--fail-on <kind>',
    `exit with ${GATE_STATUS} on a kind of finding, or on any "warning"`,
    addChoices,
  );
}

/** A gate that cannot close is a mistake. */
export function requireLimits({ failOn = [] }: GateFlags, limits: Limits = {}): void {
  if (failOn.includes('limit') && Object.keys(limits).length === 0)
    throw new UsageError('--fail-on limit needs a limit, such as --limit rssBytes=2GB');
}

export function nameOf(finding: Finding): string {
  return `${finding.kind} in ${finding.role}${finding.kind === 'limit' ? ` (${finding.evidence.name})` : ''}`;
}

export function gateStatus({ findings, processes }: Summary, { failOn = [], limit }: GateFlags): number {
  const isCrowded = findings.some((each) => each.kind === 'limit' && each.evidence.name === 'processes');
  if (limit?.processes !== undefined && !processes.complete && !isCrowded)
    complain('the limit on processes was not fully checked, as some may not have been seen');
  const found = findings.find(({ kind, severity }) => failOn.includes(kind) || failOn.includes(severity));
  if (found) complain(`failing on ${nameOf(found)}`);
  return found ? GATE_STATUS : 0;
}
