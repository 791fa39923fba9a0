// Fails a test that leaves a process running, and ends that process: mocha --require ./mocha-leaks.mjs
import { setTimeout as delay } from 'node:timers/promises';
import { killTree, watch } from 'procscope';

const sampler = watch(process.pid).unref();
let known;

async function alive() {
  await sampler.sampleNow();
  return sampler.tree().processes;
}

/** The workers of a server that was running before the test belong to that server. */
async function leaks() {
  const processes = await alive();
  for (const { id, ppid, parentId } of processes) if (ppid !== process.pid && known.has(parentId)) known.add(id);
  return processes.filter(({ id }) => !known.has(id));
}

export const mochaHooks = {
  async beforeEach() {
    known = new Set((await alive()).map(({ id }) => id));
  },
  async afterEach() {
    // One that the test has just signalled takes a moment to end.
    for (let wait = 0; wait < 10 && (await leaks()).length > 0; wait++) await delay(30);
    const leaked = await leaks();
    if (leaked.length === 0) return;
    await killTree(
      leaked.map(({ pid }) => pid),
      { signal: 'SIGKILL' },
    );
    // A hook that throws would stop the whole run.
    this.test.error(new Error(`it left running: ${JSON.stringify(leaked.map(({ role }) => role))}`));
  },
  afterAll() {
    if (!sampler.summary().processes.complete)
      console.warn('Not every process could be seen, so a daemon whose parent ended at once may have leaked.');
  },
};
