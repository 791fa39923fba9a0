// Joins the sources of native/ into a few units, as most of the time to compile one goes to the standard headers.
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');

const ROOT = path.join(__dirname, '..', '..');
const FOLDER = path.join('.cache', 'unity');
const digest = (texts) => createHash('sha256').update(texts.join('\n')).digest('hex').slice(0, 12);

/** What an anonymous namespace declares: clang-format starts each declaration in the first column. */
function privateNames(code) {
  const blocks = code.match(/(?<=^namespace \{)[^]*?^\} +\/\/ namespace$/gm)?.join('\n') ?? '';
  const declared = blocks.match(/^(?!template|using namespace)\w.*?\w(?=\(| =|\[|;| ?\{| final| : )/gm) ?? [];
  const enumerators = blocks.match(/(?<=^enum (?!class)[^{]*\{)[^}]*/gm)?.join() ?? '';
  return [...declared.map((start) => /\w+$/.exec(start)[0]), ...(enumerators.match(/\bk\w+/g) ?? [])];
}

function describe(source) {
  const text = fs.readFileSync(path.join(ROOT, source), 'utf8');
  const words = new Set(text.replace(/\/\/.*/g, '').match(/(?<!\.|->|std::)\b\w+/g));
  return { source, text, words, names: privateNames(text) };
}

const sees = (file, other) => other.names.some((name) => file.words.has(name));

function writeUnit(files) {
  const includes = files.map(({ source }) => `#include "${source.slice('native/'.length)}"`);
  const unit = path.join(FOLDER, `${digest(includes)}.cc`);
  // The unit changes when one of its files does, and only then.
  const text = `// ${digest(files.map((file) => file.text))}\n${includes.map((line) => `${line} // NOLINT(bugprone-suspicious-include)\n`).join('')}`;
  const file = path.join(ROOT, unit);
  if (fs.existsSync(file) && fs.readFileSync(file, 'utf8') === text) return unit;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  // Another build may be reading it.
  fs.writeFileSync(`${file}.${process.pid}`, text);
  fs.renameSync(`${file}.${process.pid}`, file);
  return unit;
}

/** Gives units to compile, with -Inative, in place of `sources`. No file meets one that keeps a word of it private. */
function unify(sources) {
  const isNative = (source) => source.startsWith('native/');
  // Two, for two cores. A fixed number keeps the binaries the same on every machine.
  const units = [[], []];
  for (const file of sources.filter(isNative).map(describe)) {
    const [shortest] = units
      .filter((unit) => !unit.some((other) => sees(file, other) || sees(other, file)))
      .sort((a, b) => a.length - b.length);
    if (shortest) shortest.push(file);
    else units.push([file]);
  }
  return [...sources.filter((source) => !isNative(source)), ...units.filter((unit) => unit.length > 0).map(writeUnit)];
}

module.exports = { unify };
