// Asks whether a file has appeared, without ever waiting. It gives up after ten seconds.
const { existsSync } = require('node:fs');
const path = require('node:path');

const marker = path.join(__dirname, 'rebuild');
while (performance.now() < 10_000 && !existsSync(marker));
