// For the tests of process events and of tracing.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const t = require('.');

/** For inNode: launches a command, and gives its Summary, output, exit events, and a little of each sample. */
async function launchAndCollect({ launch }, [options, file, ...args]) {
  const sampler = launch(file, args, { intervalMs: 10, ...options });
  const [exits, samples] = [[], []];
  sampler.on('exit', (event) => exits.push(event));
  sampler.on('sample', ({ unattributedMs }) => samples.push({ unattributedMs, exits: exits.length }));
  const output = await require('node:stream/consumers').text(sampler.stdout);
  return { summary: await sampler.done, output, exits, samples };
}

const usageIn = (output) => Number(/^usage (\S+)/m.exec(output)[1]);
const reasons = ({ gaps }) => gaps.map(({ reason }) => reason);

function withSetIdSubject(test) {
  t.requires(test, process.getuid() === 0, 'root, to make a set-id program');
  const user = t.asOrdinaryUser();
  // Set-id to another user who owns nothing.
  const setId = `${user.subject}-set-id`;
  fs.copyFileSync(user.subject, setId);
  fs.chownSync(setId, 65533, 65534);
  fs.chmodSync(setId, 0o4550);
  return [user, setId];
}

const tracerOf = (pid) => Number(/TracerPid:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);

/** Checked, as it is about to be killed, and an orphan's parent is not ours. */
function launcherOf(command) {
  const pid = Number(t.statFields(command)[1]);
  assert.match(fs.readFileSync(`/proc/${pid}/comm`, 'utf8'), /^procscope-launc/);
  return pid;
}

module.exports = { launchAndCollect, launcherOf, reasons, tracerOf, usageIn, withSetIdSubject };
