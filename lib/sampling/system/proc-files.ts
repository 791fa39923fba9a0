// The few readings of /proc that are made outside the addon.
import { readdirSync, readFileSync } from 'node:fs';

const FIELDS = { session: 6, startTime: 22 };

export function readOrEmpty(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

/** Undefined if there is no such process, or no /proc. */
export function statField(pid: number, field: keyof typeof FIELDS): number | undefined {
  const stat = readOrEmpty(`/proc/${pid}/stat`);
  // The name, which is field 2, can hold anything.
  return stat ? Number(stat.slice(stat.lastIndexOf(')')).split(' ')[FIELDS[field] - 2]) : undefined;
}

/** None if there is no /proc, or if its pids are another namespace's. */
export function membersOfSession(session: number): number[] {
  if (parseInt(readOrEmpty('/proc/self/stat')) !== process.pid) return [];
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0 && statField(pid, 'session') === session);
}
