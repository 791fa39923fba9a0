// Any process chooses its own command line, and each one is masked on the host's event loop.
const assert = require('node:assert/strict');
const fc = require('fast-check');
const { maskArguments } = require('../../dist/analysis/secrets/mask');
const t = require('../support');

const PIECES = [
  ...String.raw`a - -u a: = @ a:@/ @a. @[ ://a: ://a:a/ " \" ' \ ( [ { , ; key= key=1,Value= key=./ "key":[ "key":1,value
    ;pwd=1; ;pwd={ <key> 'token= -p 1 _1 eyJ eyJaaaaaaaaa. | chpasswd| jdbc:oracle:a:a/ mysql / aB`.split(/\s+/),
  ...[' ', '\n', '\\\n', 'mysql ', 'set key ', 'user ', '--key ', 'curl -u ', 'with password ', 'bearer '],
];
/** At four times the longest command line, a quadratic step takes many seconds. */
const LENGTH = 2 ** 17;

function assertQuick(start, piece, end) {
  const text = start + piece.repeat(LENGTH / piece.length) + end;
  for (const argv of [[text], text.split(' ')]) {
    const before = process.cpuUsage();
    maskArguments(argv);
    t.assertBetween(process.cpuUsage(before).user / 1000, 0, 1000, `ms for ${JSON.stringify([start, piece, end])}`);
  }
}

describe('masking', function () {
  this.timeout(t.scaled(120_000, 1_200_000));
  const pieces = (minLength) =>
    fc.array(fc.constantFrom(...PIECES), { minLength, maxLength: 3 }).map((chosen) => chosen.join(''));

  it('takes linear time on each piece of its own syntax, repeated', () => {
    for (const piece of PIECES) {
      for (const start of ['', 'mysql a@/ key', 'curl --key ']) assertQuick(start, piece, '!');
    }
  });

  it('takes linear time on mixtures of them', () => {
    fc.assert(fc.property(pieces(0), pieces(1), pieces(0), assertQuick), {
      ...t.trials(200, 5000),
      endOnFailure: true,
    });
  });

  it('hides any password, wherever it is given', () => {
    const places = [
      'psql postgres://me@corp.test:S@db/x',
      'app app:S@tcp(db:3306)/x',
      'redis-server --requirepass S',
      'mongodump -p S',
      'curl -su a:S',
      'env KEY=S',
      'app --key S',
      'env API_KEY_PROD=S',
    ];
    const password = fc.stringMatching(/^[\w!#%*+.:=?@^~]{0,12}$/).map((text) => `Zq${text}Zq`);
    const property = fc.property(fc.constantFrom(...places), password, (place, secret) => {
      const line = place.replace('S@', `${secret}@`).replace(/S$/, secret);
      for (const argv of [line.split(' '), [line], ['sh', '-c', line.replaceAll(' ', ' \\\n  ')]]) {
        assert.doesNotMatch(maskArguments(argv).join(' '), /Zq/);
      }
    });
    fc.assert(property, t.trials(3000, 300_000));
  });
});
