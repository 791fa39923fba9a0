import fs from 'node:fs';
import { Option } from 'commander';
import { UsageError } from '../terminal/output';

export interface LogFlags {
  log?: string[];
}

export function logOption(): Option {
  return new Option('--log <file>', "show the lines of the program's own log at their times (repeatable)").argParser(
    (file: string, files: string[] = []) => [...files, file],
  );
}

/** A capture reads its logs when it ends. One need not exist yet, but a pipe or a terminal would hold up the report. */
export function checkLogs({ log = [] }: LogFlags): void {
  const special = log.find((file) => fs.existsSync(file) && !fs.statSync(file).isFile());
  if (special !== undefined) throw new UsageError(`--log takes an ordinary file here, which ${special} is not`);
}
