const js = require('@eslint/js');
const { defineConfig } = require('eslint/config');
const globals = require('globals');
const typescript = require('typescript-eslint');

/** What each folder of lib/ may import, beside itself and model/. This leaves no room for a cycle between folders. */
const IMPORTS = {
  model: [],
  analysis: [],
  page: ['analysis', 'recording', 'report'],
  recording: ['analysis'],
  report: ['analysis'],
  render: ['recording', 'report'],
  sampling: ['analysis', 'recording'],
  compat: ['sampling'],
  metrics: ['sampling'],
  cli: ['analysis', 'recording', 'report', 'render', 'sampling', 'metrics'],
  '.': ['recording', 'sampling'],
};

const directions = Object.entries(IMPORTS).map(([folder, allowed]) => {
  const others = Object.keys(IMPORTS).filter((other) => ![folder, 'model', '.', ...allowed].includes(other));
  const patterns = [{ regex: `^[./]+/((${others.join('|')})/|index$)`, message: 'Imports point toward model/.' }];
  return {
    files: [folder === '.' ? 'lib/*.ts' : `lib/${folder}/**/*.{ts,tsx,mts}`],
    rules: { 'no-restricted-imports': ['error', { patterns }] },
  };
});

module.exports = defineConfig(
  { ignores: ['build', 'dist', '.cache'] },
  js.configs.recommended,
  { files: ['**/*.js'], languageOptions: { sourceType: 'commonjs', globals: globals.node } },
  { files: ['**/*.mjs'], languageOptions: { globals: globals.node } },
  { files: ['test/**/*.js'], languageOptions: { globals: globals.mocha } },
  {
    files: ['lib/**/*.{ts,tsx,mts}'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  directions,
);
