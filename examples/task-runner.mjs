// A small task runner with procscope inside: it prints what each task cost, and warns of a spin as it happens.
import { fileURLToPath } from 'node:url';
import { launch } from 'procscope';

const TASKS = { build: 'busy-build/build.js', deploy: 'incidents/spin.js' };

for (const [name, script] of Object.entries(TASKS)) {
  const task = launch(process.execPath, [fileURLToPath(new URL(script, import.meta.url))], { stdio: 'ignore' });
  // Messages hold process names, so they are quoted before they reach a terminal.
  task.on('finding', ({ kind, message }) => console.warn(`${name}: ${kind}: ${JSON.stringify(message)}`));

  const { exitCode, cpuMs, peakRssBytes, roles } = await task.done;
  const memory = peakRssBytes === null ? '' : ` and ${(peakRssBytes / 1e6).toFixed(0)} MB`;
  const cost = `${(cpuMs / 1000).toFixed(1)} s of CPU${memory}`;
  console.log(`${name}: exit ${exitCode}, ${cost}, most of it in ${JSON.stringify(roles[0].name)}`);
}
