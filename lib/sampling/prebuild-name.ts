import { readFileSync } from 'node:fs';

/** Asks what this process has loaded, as a machine can have both libraries. musl's file has no fixed name. */
function runsOnMusl(): boolean {
  try {
    return !/\/libc(\.so\.6|-2\.[\d.]+so)/.test(readFileSync('/proc/self/maps', 'latin1'));
  } catch {
    // The addon says what is wrong with /proc.
    return false;
  }
}

/** The folder of prebuilds/ that suits this process, whether or not the package has it. */
export function prebuildName(): string {
  return `${process.platform}-${process.arch}${process.platform === 'linux' && runsOnMusl() ? '-musl' : ''}`;
}
