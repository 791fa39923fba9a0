import { Option } from 'commander';

export interface LogFlags {
  log?: string[];
}

export function logOption(): Option {
  return new Option('--log <file>', "put the program's own log lines at their times (repeatable)").argParser(
    (file: string, files: string[] = []) => [...files, file],
  );
}
