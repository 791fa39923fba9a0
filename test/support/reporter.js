const fs = require('node:fs');
const { reporters } = require('mocha');

/** The spec reporter, which also appends its counts to the file that PROCSCOPE_COUNTS names. */
module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    const file = process.env.PROCSCOPE_COUNTS;
    runner.once('end', () => file && fs.appendFileSync(file, `${runner.stats.passes} ${runner.stats.failures}\n`));
  }
};
