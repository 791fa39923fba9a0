// Runs a command, and saves its last minute at a warning or if it fails. Past 500 MB, it ends the whole tree.
// usage: node supervisor.mjs COMMAND [ARGUMENT...]
import { launch } from 'procscope';

const [command, ...args] = process.argv.slice(2);
const service = launch(command, args, { stdio: 'inherit', keepMs: 60_000, limits: { rssBytes: 500e6 } });

async function save(reason) {
  await service.save(`${reason}.ndjson`);
  console.error(`Saved the last minute. Read it with: procscope report ${reason}.ndjson`);
}

service.on('finding', async ({ kind, severity }) => {
  if (severity === 'warning') await save(kind);
  if (kind === 'limit') await service.killTree();
});

const { exitCode } = await service.done;
if (exitCode !== 0) await save('failure');
process.exitCode = exitCode ?? 1;
