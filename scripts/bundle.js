// Runs after tsc. Bundles the page, and joins the library and the command into a file each: to find and load a hundred
// modules takes Node longer than a short capture does. The other entry points and the unit tests use tsc's files.
const { accessSync } = require('node:fs');
const path = require('node:path');
const { build } = require('esbuild');

const common = { absWorkingDir: path.join(__dirname, '..'), bundle: true, logLevel: 'warning' };

/** There must be one error class and one addon in a process, whichever entry points it uses. */
const SHARED = ['model/errors', 'sampling/addon'];

const leaveShared = {
  name: 'shared',
  setup(bundler) {
    for (const name of SHARED) accessSync(path.join(common.absWorkingDir, 'lib', `${name}.ts`));
    bundler.onResolve({ filter: /\/(errors|addon)$/ }, ({ path: specifier, resolveDir }) => {
      const name = path.relative(path.join(common.absWorkingDir, 'lib'), path.join(resolveDir, specifier));
      const shared = SHARED.find((each) => path.normalize(each) === name);
      return shared && { path: `./${shared}`, external: true };
    });
  },
};

// Names stay, for stack traces.
const compact = { minifyWhitespace: true, minifySyntax: true, lineLimit: 200 };
const forNode = { ...common, ...compact, platform: 'node', target: 'node20', packages: 'external' };

Promise.all([
  build({ ...forNode, entryPoints: ['lib/library.ts'], outdir: 'dist', plugins: [leaveShared] }),
  build({ ...forNode, entryPoints: ['lib/cli/main.ts'], outdir: 'dist/cli', supported: { 'dynamic-import': false } }),
  build({
    ...common,
    entryPoints: ['lib/page/main.tsx', 'lib/page/worker.ts', 'lib/page/style.css'],
    outdir: 'dist/page',
    minify: true,
    alias: { 'string-width': './lib/page/no-terminal.ts' },
    legalComments: 'inline',
    banner: {
      js: '/*! The page includes uPlot, (c) Leon Sorokin, and Preact, (c) Jason Miller, under the MIT licence */',
    },
  }),
]).catch(() => (process.exitCode = 1));
