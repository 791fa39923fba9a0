// Programs with known faults. `npm run bench -- faults` runs them in every language.
const t = require('../support');
const { CASES, runFault } = require('../support/faults');

const itFinds = (it, language, title) =>
  it(`${title}, in ${language}`, async () =>
    CASES[title].check(await runFault(language, title, CASES[title].hot ? 7 : 12)));

describe('known faults (cases 28 to 42)', function () {
  this.timeout(120_000);
  const titles = Object.keys(CASES);

  t.sideBySide((it) => {
    for (const title of titles.filter((title) => !CASES[title].hot)) itFinds(it, 'cpp', title);
  });

  const hot = [
    ...titles.filter((title) => CASES[title].hot).map((title) => ['cpp', title]),
    ['go', 'runtime_spin'],
    ['node', 'runtime_spin --syscalls'],
  ];
  for (let at = 0; at < hot.length; at += 2) {
    t.sideBySide((it) => hot.slice(at, at + 2).forEach(([language, title]) => itFinds(it, language, title)));
  }
});
