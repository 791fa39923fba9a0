/** ISO 8601 in local time, with its offset from UTC. */
export function toTimestamp(epochMs: number, offsetMinutes = -new Date(epochMs).getTimezoneOffset()): string {
  const local = new Date(epochMs + offsetMinutes * 60_000).toISOString().slice(0, -1);
  const offset = new Date(Math.abs(offsetMinutes) * 60_000).toISOString().slice(11, 16);
  return `${local}${offsetMinutes < 0 ? '-' : '+'}${offset}`;
}

/** Keeps its offset. */
export function shiftTimestamp(timestamp: string, byMs: number): string {
  const epochMs = Date.parse(timestamp);
  return toTimestamp(epochMs + byMs, (Date.parse(`${timestamp.slice(0, -6)}Z`) - epochMs) / 60_000);
}
