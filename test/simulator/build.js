// Builds the simulator from the addon's own sources. It gets no real kernel, so a part that called one would not link.
const fs = require('node:fs');
const path = require('node:path');
const { compileObjects, gypTargets, ROOT, run } = require('../../scripts/binaries/gyp');

const FOLDER = path.join(ROOT, '.cache', 'simulator');
const FLAGS = ['-O1', '-D_GLIBCXX_ASSERTIONS'];
const [ADDON] = gypTargets('linux');
const SOURCES = [
  ...ADDON.sources.filter(
    (source) => !/node\/|capture|\/machine|posix|snapshot|listings|kernel\/(?!proc\/parse)/.test(source),
  ),
  'test/simulator/main.cc',
];

async function link(name, objects) {
  await run('g++', [...objects, '-o', path.join(FOLDER, name)]);
  return path.join(FOLDER, name);
}

const compileAll = () => compileObjects('simulator', 'g++', { ...ADDON, sources: SOURCES }, FLAGS);
const buildSimulator = async () => link('simulator', await compileAll());

/** With each `[before, after]` of `edits` made in one source. */
async function buildWithFault(source, edits) {
  const objects = await compileAll();
  const copy = path.join(FOLDER, 'faulty.cc');
  const edit = (text, [before, after]) => {
    if (!text.includes(before)) throw new Error(`${source} no longer has "${before}"`);
    return text.replace(before, after);
  };
  fs.writeFileSync(copy, edits.reduce(edit, fs.readFileSync(path.join(ROOT, source), 'utf8')));
  await run('g++', ['-std=c++17', ...ADDON.flags, '-c', copy, '-o', `${copy}.o`]);
  return link('faulty', objects.with(SOURCES.indexOf(source), `${copy}.o`));
}

module.exports = { buildSimulator, buildWithFault };
