// Half a second of honest computing.
const { pbkdf2Sync } = require('node:crypto');

while (process.cpuUsage().user < 500_000) pbkdf2Sync('source', 'salt', 20_000, 32, 'sha256');
