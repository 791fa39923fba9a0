import fs from 'node:fs';

/** What each descriptor of a process is open on. Empty where there is no /proc. */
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

/**
 * A `stdio` that passes on every descriptor that we were given, such as make's job server or a shell's `<(...)`.
 * Node marks them close-on-exec like its own, which are event sources, and pipes of which it alone has both ends.
 */
export function inheritedStdio(): (number | 'inherit' | 'ignore')[] {
  const ours = descriptorsOf('self').filter(([fd]) => fd > 2);
  const parents = new Set(descriptorsOf(process.ppid).map(([, target]) => target));
  const isNodes = (target: string): boolean =>
    target.startsWith('anon_inode:') ||
    (target.startsWith('pipe:') && !parents.has(target) && ours.filter(([, other]) => other === target).length > 1);
  const given = new Set(ours.filter(([, target]) => !isNodes(target)).map(([fd]) => fd));
  return Array.from({ length: Math.max(2, ...given) + 1 }, (_, fd) =>
    fd <= 2 ? 'inherit' : given.has(fd) ? fd : 'ignore',
  );
}
