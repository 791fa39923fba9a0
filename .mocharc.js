// `npm test` runs the suites of this system. A command line that names files runs only those.
const suites = ['contract', 'unit', { win32: 'windows', darwin: 'macos' }[process.platform] ?? 'linux'];
const namesFiles = process.argv.slice(2).some((arg) => /^test[\\/]/.test(arg));

module.exports = {
  spec: namesFiles ? [] : suites.map((suite) => `test/${suite}/*.test.js`),
  require: 'test/support/hooks.js',
  reporter: 'test/support/reporter.js',
  timeout: 30_000,
  slow: 3000,
};
