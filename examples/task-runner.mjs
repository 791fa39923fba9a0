// A small task runner with procscope inside: it prints what each task cost, and warns of a spin as it happens.
import { spawn } from 'node:child_process';
import { watch } from 'procscope';

const sampler = watch(process.pid).unref();
// Messages hold process names, so they are quoted before they reach a terminal.
sampler.on('finding', ({ kind, message }) => console.warn(`${kind}: ${JSON.stringify(message)}`));

for (const [name, script] of Object.entries({ build: 'busy-build/build.js', deploy: 'incidents/spin.js' })) {
  const child = spawn(process.execPath, [script], { cwd: import.meta.dirname, stdio: 'ignore' });
  const { exitCode, cpuMs, processes } = await sampler.track(child, { name }).done;
  console.log(`${name}: exit ${exitCode}, ${(cpuMs / 1000).toFixed(1)} s of CPU in ${processes.total} processes`);
}
