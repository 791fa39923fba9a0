// The descriptors that `run` was given, which are its command's.
import fs from 'node:fs';
import { isatty } from 'node:tty';
import { WINDOWS } from '../../sampling/system/platform';
import { readOrEmpty } from '../../sampling/system/proc-files';
import { DASH, STDERR, STDOUT } from '../terminal/output';

type Stdio = (number | 'inherit' | 'ignore')[];

const O_CLOEXEC = 0o2000000;

/** What each descriptor of a process is open on. Empty where there is no /proc, as on macOS. */
function descriptorsOf(pid: number | 'self'): [fd: number, target: string][] {
  const attempt = <T>(read: () => T[]): T[] => {
    try {
      return read();
    } catch {
      return [];
    }
  };
  const folder = `/proc/${pid}/fd`;
  return attempt(() => fs.readdirSync(folder)).flatMap((fd) =>
    attempt((): [number, string][] => [[Number(fd), fs.readlinkSync(`${folder}/${fd}`)]]),
  );
}

function closesOnExec(fd: number): boolean {
  const [, flags = '0'] = /^flags:\s*(\d+)/m.exec(readOrEmpty(`/proc/self/fdinfo/${fd}`)) ?? [];
  return (parseInt(flags, 8) & O_CLOEXEC) !== 0;
}

/**
 * A `stdio` that passes on every descriptor that we were given, such as make's job server or a shell's `<(...)`.
 * Node marks them close-on-exec like its own, which are event sources, and pipes of which it alone has both ends.
 */
export function inheritedStdio(): Stdio {
  const ours = descriptorsOf('self').filter(([fd]) => fd > 2);
  const parents = new Set(descriptorsOf(process.ppid).map(([, target]) => target));
  const isNodes = (target: string): boolean =>
    target.startsWith('anon_inode:') ||
    (target.startsWith('pipe:') && !parents.has(target) && ours.filter(([, other]) => other === target).length > 1);
  // Past 15, Node's marking stopped at the first free number. So a marked one beyond that was opened here, by a preload.
  const unmarkedFrom = Math.min(...ours.filter(([fd, target]) => fd > 15 && isNodes(target)).map(([fd]) => fd));
  const given = new Set(
    ours.filter(([fd, target]) => !isNodes(target) && !(fd > unmarkedFrom && closesOnExec(fd))).map(([fd]) => fd),
  );
  return Array.from({ length: Math.max(2, ...given) + 1 }, (_, fd) =>
    fd <= 2 ? 'inherit' : given.has(fd) ? fd : 'ignore',
  );
}

/** A standard number must not stay free, or the next file that is opened would get stray output. */
function close(fd: number): void {
  if (fd <= STDERR && !fs.existsSync('/dev/null')) return;
  fs.closeSync(fd);
  if (fd <= STDERR) fs.openSync('/dev/null', 'r+');
}

function identify(file: string | number): string | undefined {
  try {
    const { dev, ino } = typeof file === 'number' ? fs.fstatSync(file) : fs.statSync(file);
    return `${dev}:${ino}`;
  } catch {
    return undefined;
  }
}

/**
 * Closes our copies, so that the other end of a pipe notices when the command closes its own. Standard error stays, and
 * so does whatever `outputs` name, as /dev/fd/63 does. It must come before the sampling thread starts to open files.
 */
export function letGo(stdio: Stdio, outputs: (string | undefined)[]): void {
  if (WINDOWS) return;
  const needed = new Set(outputs.flatMap((file) => (file && file !== DASH && identify(file)) || []));
  const kept = new Set([STDERR, ...(outputs.includes(DASH) ? [STDOUT] : [])]);
  if (process.channel) {
    // Under child_process.fork, Node reads this one itself, and would take the command's messages.
    kept.add((process.channel as unknown as { fd: number }).fd);
    process.disconnect();
  }
  stdio.forEach((use, fd) => {
    if (use !== 'ignore' && !kept.has(fd) && !needed.has(identify(fd) ?? '')) close(fd);
  });
}

/** As it exits, Node puts back the modes that its terminal began with, which would undo a command like stty. */
export function letGoAtExit(): void {
  if (!WINDOWS) process.once('exit', () => [0, STDOUT, STDERR].filter(isatty).forEach((fd) => fs.closeSync(fd)));
}
