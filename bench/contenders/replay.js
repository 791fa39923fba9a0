const { replay } = require('../..');

const startMs = performance.now();
let liveMb = 0;
// Near the end, what is left after a collection is what the replay holds.
const onSample = ({ timeMs }) => {
  if (liveMb > 0 || timeMs < 0.99 * Number(process.argv[3])) return;
  globalThis.gc();
  liveMb = process.memoryUsage().heapUsed / 1e6;
};
replay(process.argv[2], { onSample }).then(({ durationMs }) => {
  const [seconds, peakMb] = [(performance.now() - startMs) / 1000, (process.resourceUsage().maxRSS * 1024) / 1e6];
  console.log(JSON.stringify({ durationMs, seconds, peakMb, liveMb }));
});
