// Asks whether a file has appeared, without ever waiting. It gives up after ten seconds.
const { existsSync } = require('node:fs');

// A long way round, like a path deep in node_modules.
const marker = `${__dirname}${'/../busy-build'.repeat(8)}/rebuild`;
while (performance.now() < 10_000 && !existsSync(marker));
