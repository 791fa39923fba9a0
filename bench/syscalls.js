// What naming its calls costs a thread that spins in epoll_wait for 10 s.
const { inRounds, median, procscopeRun, runTarget } = require('./measure');

module.exports = async () => {
  const spin = (wrapper) => () => runTarget(wrapper, ['spin', 10]);
  const results = await inRounds(3, {
    alone: spin([]),
    'procscope run --syscalls': spin(procscopeRun('--syscalls')),
    'strace -c -f': spin(['strace', '-c', '-f']),
  });
  const rates = Object.entries(results).map(([name, rounds]) => [name, median(rounds.map(({ figure }) => figure))]);
  const loss = (rate) => 100 * (1 - rate / rates[0][1]);
  console.table(
    Object.fromEntries(
      rates.map(([name, rate]) => [name, { 'calls/s': Math.round(rate), '% lost': Number(loss(rate).toFixed(1)) }]),
    ),
  );
  return [
    [
      'the call is named',
      results['procscope run --syscalls'].every(({ report }) => /epoll_p?wait 100% at once/.test(report)),
    ],
    [`under 5% of its throughput lost: ${loss(rates[1][1]).toFixed(1)}%`, loss(rates[1][1]) < 5],
  ];
};
