// A tool waits at its prompt, and its plugin burns a core meanwhile. With no answer, it gives up after five seconds.
const { createInterface } = require('node:readline');
const { start, stopAll } = require('./plugins');

start('provider');
const prompt = createInterface({ input: process.stdin });
console.log('Do you want to perform these actions? Enter a value:');

const timer = setTimeout(finish, 5000);
prompt.once('line', finish);

function finish() {
  clearTimeout(timer);
  prompt.close();
  console.log('Cancelled.');
  stopAll();
}
