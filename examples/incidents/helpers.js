// An agent keeps a helper for each task, and each helper polls. None of them is busy.
// usage: helpers.js [TASKS] [PERIOD_MS]
const { start, stopAll } = require('./plugins');

const [tasks = 50, periodMs = 500] = process.argv.slice(2).map(Number);
for (let task = 0; task < tasks; task++) start('executor', periodMs);
setTimeout(stopAll, 7000);
