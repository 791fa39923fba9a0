const { replay } = require('../..');

const startMs = performance.now();
replay(process.argv[2]).then(({ durationMs }) => {
  const [seconds, peakMb] = [(performance.now() - startMs) / 1000, (process.resourceUsage().maxRSS * 1024) / 1e6];
  console.log(JSON.stringify({ durationMs, seconds, peakMb }));
});
