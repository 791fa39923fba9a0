// A program's own logs, as the reports show them. The rest of this folder puts their lines at their times.
import type { Log, LogLine } from '../../model/timeline';

export interface AlignedFile {
  name: string;
  lines: LogLine[];
  notice: string;
}

/** Lines of the same time stay in the order of their files. */
export function mergeLogs(logs: AlignedFile[]): Log {
  const files = logs.map(({ name, lines, notice }) => ({ name, shown: lines.length, notice: `${name}: ${notice}` }));
  const lines = logs.flatMap((log) =>
    logs.length > 1 ? log.lines.map((line) => ({ ...line, file: log.name })) : log.lines,
  );
  return { lines: lines.sort((a, b) => a.timeMs - b.timeMs), files };
}

export function logNotices(log: Log | undefined): string[] {
  return log?.files.map(({ notice }) => notice) ?? [];
}

/** The last few lines up to a moment, and the first after it. */
export function linesAround({ lines }: Log, timeMs: number): LogLine[] {
  const after = lines.findLastIndex((line) => line.timeMs <= timeMs) + 1;
  return lines.slice(Math.max(0, after - 3), after + 2);
}
