// For the tests and the benchmark of killTree, which end real processes only in a PID namespace of their own.
const t = require('.');

/** It forks every 4 ms into new sessions. The children ignore SIGTERM, and their parents do not. */
const FORKING = 'repeat 2000 [ fork [ new-session fork [ ignore-term say child hold ] hold ] sleep 4 ]';

/** Runs in the namespace. `others()` gives the state of each live process but the host and its ancestors. */
function makeTools(subject) {
  const fs = require('node:fs');
  const { setTimeout: delay } = require('node:timers/promises');
  const until = async (condition) => {
    for (const deadline = Date.now() + 20_000; !condition(); await delay(2)) {
      if (Date.now() > deadline) throw new Error(`gave up waiting for ${condition}`);
    }
  };
  const others = () =>
    fs.readdirSync('/proc').flatMap((name) => {
      try {
        const [state] = fs.readFileSync(`/proc/${Number(name)}/stat`, 'utf8').split(') ')[1];
        return Number(name) > process.pid && state !== 'Z' ? { pid: Number(name), state } : [];
      } catch {
        return [];
      }
    });
  const start = async (script, word, count = 1, file = subject) => {
    const child = require('node:child_process').spawn(file, script.split(' '), { stdio: ['ignore', 'pipe', 'ignore'] });
    let text = '';
    child.stdout.on('data', (data) => (text += data)).unref();
    child.unref();
    child.said = (what) => [...text.matchAll(new RegExp(`^${what} (\\d+) `, 'gm'))].map(([, pid]) => Number(pid));
    await until(() => child.said(word).length >= count);
    return child;
  };
  return { others, start, until };
}

/** As inNode, for `body(procscope, tools, input)`. The host's parent is a shell, which is pid 1 and reaps orphans. */
function inNamespace(body, { subject = t.SUBJECT, wrapper = [], script = '"$@"; exit $?', ...options } = {}) {
  return t.inNode(`(procscope, input) => (${body})(procscope, (${makeTools})(${JSON.stringify(subject)}), input)`, {
    ...options,
    wrapper: [...t.IN_PID_NAMESPACE, 'sh', '-c', script, 'sh', ...wrapper],
  });
}

module.exports = { FORKING, inNamespace };
