// The size of a long recording of one busy thread at 100 Hz, and the time and memory that its replay takes.
// Ten real seconds are recorded. Their lines are differences, so repeating them makes a longer capture.
const fs = require('node:fs');
const path = require('node:path');
const { finished, scratchFolder, spawnOwned, start, until, watching } = require('../test/support');

async function recordSteadyState(folder) {
  const output = path.join(folder, 'real.ndjson');
  const sampler = await watching(start('burn 1e9'), { output });
  await until(() => sampler.summary().durationMs > 11_000);
  await sampler.stop();
  const lines = fs.readFileSync(output, 'utf8').split('\n');
  const ticks = lines.flatMap((line, i) => (line.startsWith('["s"') ? i + 1 : []));
  return [lines.slice(0, ticks[20]), lines.slice(ticks[20], ticks[1020])].map((part) => `${part.join('\n')}\n`);
}

module.exports = async () => {
  const folder = scratchFolder();
  const [opening, tenSeconds] = await recordSteadyState(folder);
  const rows = {};
  for (const hours of [1, 10, 20]) {
    const file = path.join(folder, 'long.ndjson');
    fs.writeFileSync(file, opening);
    for (let part = 0; part < 360 * hours; part++) fs.appendFileSync(file, tenSeconds);
    const { stdout, stderr } = await finished(
      spawnOwned(process.execPath, [
        '--expose-gc',
        path.join(__dirname, 'contenders', 'replay.js'),
        file,
        String(hours * 3.6e6),
      ]),
    );
    if (stderr) throw new Error(stderr);
    const { durationMs, seconds, peakMb, liveMb } = JSON.parse(stdout);
    const figures = {
      hours: durationMs / 3.6e6,
      'file MB': fs.statSync(file).size / 1e6,
      'replay s': seconds,
      'peak RSS MB': peakMb,
      'live heap MB': liveMb,
    };
    rows[hours] = Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, Number(value.toFixed(1))]));
  }
  console.table(rows);
  const [one, ten] = [rows[1], rows[10]];
  return [
    ['an hour is under 60 MB', one['file MB'] < 60],
    ['it replays in under 5 s and 200 MB', one['replay s'] < 5 && one['peak RSS MB'] < 200],
    ['ten hours take at most 12 times as long', ten['replay s'] < 12 * one['replay s']],
    ['and hold no more, within a tenth', ten['live heap MB'] < 1.1 * one['live heap MB']],
    // V8 grows its young generation during the first seconds of any busy program.
    ['peak RSS has stopped growing by then', rows[20]['peak RSS MB'] < 1.1 * ten['peak RSS MB']],
  ];
};
