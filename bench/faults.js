// Whether each known fault gets its right answer in each language, and how often the Go spin is found.
// ONLY: a pattern for the cases' titles.
const { cleanUp } = require('../test/support');
const { CASES, runFault } = require('../test/support/faults');
const { FAULTS } = require('../workloads/faults');

const SPIN_RUNS = 20;
const wanted = new RegExp(process.env.ONLY ?? '');

async function outcomeOf(language, title) {
  const summary = await runFault(language, title);
  const found = summary.findings.map(({ severity, kind }) => `${severity} ${kind}`).join(', ') || 'nothing';
  try {
    CASES[title].check(summary);
    return { isRight: true, found };
  } catch (error) {
    console.log(
      `${title} in ${language}: ${error.message}`,
      summary.findings.map(({ message }) => message),
    );
    return { isRight: false, found };
  }
}

/** As many at once as leave each hot one a core. */
async function inBatches(size, jobs) {
  const results = [];
  for (let at = 0; at < jobs.length; at += size) {
    results.push(...(await Promise.all(jobs.slice(at, at + size).map((job) => job())).finally(cleanUp)));
  }
  return results;
}

module.exports = async () => {
  const titles = Object.keys(CASES).filter((title) => wanted.test(title));
  const table = Object.fromEntries(titles.map((title) => [title, {}]));
  const jobsOf = (isHot) =>
    Object.entries(FAULTS).flatMap(([language, names]) =>
      titles
        .filter((title) => Boolean(CASES[title].hot) === isHot && names.includes(title.split(' ')[0]))
        .map((title) => async () => {
          const { isRight, found } = await outcomeOf(language, title);
          table[title][language] = `${isRight ? '' : 'WRONG: '}${found}`;
          return isRight;
        }),
    );
  const rights = [...(await inBatches(5, jobsOf(false))), ...(await inBatches(2, jobsOf(true)))];
  console.table(table);

  const spins = await inBatches(
    2,
    Array(wanted.test('runtime_spin') ? SPIN_RUNS : 0).fill(() => outcomeOf('go', 'runtime_spin')),
  );
  const count = (results) => `${results.filter(Boolean).length} of ${results.length}`;
  const found = spins.map(({ isRight }) => isRight);
  return [
    [`each fault gets its right answer: ${count(rights)}`, rights.every(Boolean)],
    ...(spins.length > 0 ? [[`the Go spin is found in each run: ${count(found)}`, found.every(Boolean)]] : []),
  ];
};
