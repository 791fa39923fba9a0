// --role, --threshold and --limit for a recording: its records as they would have been with those flags.
import type { ExecRecord, SpawnRecord } from '../model/records';
import type { Thresholds } from '../model/types';
import type { Amend } from '../recording/replay';
import { LONGEST_OWN_ROLE } from '../sampling/decode/labels';
import { checkOptions, WATCH_RULES } from '../sampling/options';
import type { RolePatterns } from './flags/sampling';
import { type GateFlags, requireLimits } from './flags/gate';
import { complain } from './terminal/output';

export interface AmendFlags extends GateFlags {
  role?: RolePatterns;
  threshold?: Partial<Thresholds>;
}

/** Gives `read` the change to make to each record of `file`, and then says where the flags could not take hold. */
export async function amended<T>(file: string, flags: AmendFlags, read: (amend: Amend) => Promise<T>): Promise<T> {
  const { role = {}, threshold, limit } = flags;
  checkOptions({ thresholds: threshold, limits: limit }, WATCH_RULES);
  const patterns = Object.entries(role);
  const unmatched = new Set(Object.keys(role));
  let hasArguments = false;

  const relabel = <Named extends SpawnRecord | ExecRecord>(record: Named): Named => {
    hasArguments ||= record.argv !== null;
    const texts = record.argv ? [record.argv.join(' ')] : [record.name, record.role];
    const [name] = patterns.find(([, pattern]) => texts.some((text) => pattern.test(text))) ?? [];
    if (name === undefined) return record;
    unmatched.delete(name);
    return { ...record, role: name.slice(0, LONGEST_OWN_ROLE) };
  };
  const result = await read((record) => {
    if (record.type !== 'start')
      return patterns.length > 0 && (record.type === 'spawn' || record.type === 'exec') ? relabel(record) : record;
    const limits = { ...record.limits, ...limit };
    requireLimits(flags, limits);
    return { ...record, thresholds: { ...record.thresholds, ...threshold }, limits };
  });
  if (patterns.length > 0 && !hasArguments)
    complain(`${file} has no command lines, as with --no-args, so --role saw only names and roles`);
  for (const name of unmatched) complain(`--role ${name} matched no process of ${file}`);
  return result;
}
