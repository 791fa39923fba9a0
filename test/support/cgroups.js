// Folders of cgroup files that only one test's processes see. The guest has real cgroups.
const fs = require('node:fs');
const path = require('node:path');
const t = require('.');

/** `membership` stands in for /proc/PID/cgroup of the wrapped process, and of `pids`. */
function fakeCgroups({ membership, pids = [] } = {}) {
  const root = t.scratchFolder();
  const write = (file, text) => {
    fs.mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
    fs.writeFileSync(path.join(root, file), text);
  };
  const mounts = [`mount --bind ${root} /sys/fs/cgroup`];
  if (membership) {
    write('membership', membership);
    mounts.push(...['$$', ...pids].map((pid) => `mount --bind ${root}/membership /proc/${pid}/cgroup`));
  }
  return { write, wrapper: ['unshare', '--mount', 'sh', '-c', `${mounts.join(' && ')} && exec "$@"`, 'sh'] };
}

module.exports = { fakeCgroups };
