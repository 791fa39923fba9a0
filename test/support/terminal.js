const { execFileSync, spawnSync } = require('node:child_process');
const path = require('node:path');
const t = require('.');

/** Runs the command in tmux. When it has ended, the screen says `status N`; or else `shell` runs it, as "$@". */
function openTerminal(test, args, { columns = 100, rows = 40, env = '', shell } = {}) {
  t.requires(test, spawnSync('tmux', ['-V']).status === 0, 'tmux');
  const socket = path.join(t.scratchFolder(), 'tmux');
  const tmux = (...words) =>
    execFileSync('tmux', ['-u', '-f', '/dev/null', '-S', socket, ...words.map(String)]).toString();
  // Node takes CI in the environment to mean that there are no colours, and is slow to start with certificates.
  const script =
    shell ??
    `trap : INT; env -u CI -u NO_COLOR -u NODE_EXTRA_CA_CERTS -u TMUX TERM=xterm ${env} "$@"; echo status $?; exec sleep 60`;
  tmux('new-session', '-d', '-x', columns, '-y', rows, 'sh', '-c', script, 'sh', process.execPath, t.CLI, ...args);
  const group = Number(tmux('display-message', '-p', '#{pane_pid}'));
  t.afterTest(() => {
    spawnSync('tmux', ['-S', socket, 'kill-server']);
    t.killQuietly(-group);
  });

  const read = (...flags) => tmux('capture-pane', '-p', ...flags);
  return {
    read,
    tmux,
    type: (...keys) => tmux('send-keys', ...keys),
    shows: (pattern) => t.until(() => [read()].find((screen) => pattern.test(screen)), pattern),
  };
}

module.exports = { openTerminal };
