// What a recording says does not depend on how it is packed, or on the order of its columns.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { gzipSync } = require('node:zlib');
const fc = require('fast-check');
const { ProcscopeError, replay } = require('../..');
const { renderText } = require('../../dist/report/text');
const t = require('../support');
const { Story } = require('../support/story');

/** Where the columns of each kind of line start. */
const FIRST = { p: 3, t: 3, s: 2 };
const KINDS = Object.keys(FIRST);

describe('a recording', function () {
  this.timeout(t.scaled(60_000, 1_200_000));
  let file, text, expected;

  beforeEach(async () => {
    const story = new Story().spawn(1, 'né✓').spawn(2, 'job');
    story.during(1500, (i) => story.use(1 + (i % 2), { userMs: i, kernelMs: 1, rssBytes: 1e6 * i, readBytes: i * i }));
    file = story.exit(2).tick().save(path.join(t.scratchFolder(), 'input'));
    text = fs.readFileSync(file);
    expected = await replay(file);
  });

  /** Gives the Summary, or the code of the error. */
  async function read(contents) {
    fs.writeFileSync(file, contents);
    const result = await replay(file).catch((error) => error);
    if (result instanceof ProcscopeError) return result.code;
    if (result instanceof Error) throw result;
    assert.doesNotMatch(renderText(result, { width: 100, color: false }), /NaN|undefined|Infinity/);
    return result;
  }

  const parse = () => String(text).trim().split('\n').map(JSON.parse);
  const join = (lines) => lines.map((line) => JSON.stringify(line)).join('\n');

  it('is the same in any members of gzip', () => {
    const cut = fc.record({ at: fc.nat(text.length), level: fc.nat(9), strategy: fc.nat(4) });
    const property = fc.asyncProperty(fc.array(cut), async (cuts) => {
      const parts = [{ at: 0 }, ...cuts.toSorted((a, b) => a.at - b.at)];
      const members = parts.map(({ at, ...options }, i) => gzipSync(text.subarray(at, parts[i + 1]?.at), options));
      assert.deepEqual(await read(Buffer.concat(members)), expected);
    });
    return fc.assert(property, t.trials(100, 20_000));
  });

  it('is whole, or says that it was cut, or is refused, when its gzip is damaged', async () => {
    const packed = gzipSync(text);
    const outcomes = new Set();
    const edit = fc.record({ at: fc.nat(packed.length - 1), drop: fc.nat(2), add: fc.uint8Array({ maxLength: 2 }) });
    const property = fc.asyncProperty(
      fc.array(edit, { maxLength: 2 }),
      fc.nat(3 * packed.length),
      async (edits, end) => {
        const bytes = [...packed];
        for (const { at, drop, add } of edits) bytes.splice(at, drop, ...add);
        const result = await read(Buffer.from(bytes.slice(0, end)));
        const outcome = result.gaps?.at(-1)?.reason ?? (result.gaps ? 'whole' : result);
        // Only the checksum at the end can tell that a digit has changed.
        if (outcome === 'whole' && end >= bytes.length) assert.deepEqual(result, expected);
        outcomes.add(outcome);
      },
    );
    await fc.assert(property, t.trials(400, 100_000));
    for (const outcome of ['whole', 'recording-cut', 'ERR_NOT_A_RECORDING']) assert.ok(outcomes.has(outcome), outcome);
  });

  it('is the same with its columns in any order, among others that we do not know', () => {
    const { columns } = parse()[0];
    const unknown = ['later', '', '__proto__', 'constructor', 'length', '0'];
    const orderOf = (names) =>
      fc
        .subarray(unknown)
        .chain((more) => fc.shuffledSubarray([...names, ...more], { minLength: names.length + more.length }));
    const orders = fc.record(Object.fromEntries(KINDS.map((kind) => [kind, orderOf(columns[kind])])));
    const property = fc.asyncProperty(orders, fc.jsonValue({ maxDepth: 1 }), async (order, other) => {
      const [header, ...lines] = parse();
      for (const line of lines.filter(Array.isArray)) {
        const values = line.splice(FIRST[line[0]]);
        const places = order[line[0]].map((name) => columns[line[0]].indexOf(name));
        line.push(...places.map((place) => (place < 0 ? other : place < values.length ? values[place] : 0)));
      }
      assert.deepEqual(await read(join([{ ...header, columns: order }, ...lines])), expected);
    });
    return fc.assert(property, t.trials(150, 30_000));
  });

  it('gives a report or a coded error, whatever its header calls its columns', async () => {
    const { columns } = parse()[0];
    const outcomes = new Set();
    const edit = fc.record({
      kind: fc.constantFrom(...KINDS),
      how: fc.constantFrom('swap', 'swap', 'swap', 'rename', 'drop', 'replace'),
      at: fc.nat(),
      other: fc.nat(),
      value: fc.oneof(fc.constantFrom(...Object.values(columns).flat()), fc.jsonValue({ maxDepth: 1 })),
    });
    const property = fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 3 }), async (edits) => {
      const lines = parse();
      for (const { kind, how, at, other, value } of edits) {
        const names = lines[0].columns[kind];
        if (!Array.isArray(names) || names.length === 0) continue;
        const [a, b] = [at % names.length, other % names.length];
        if (how === 'swap') [names[a], names[b]] = [names[b], names[a]];
        if (how === 'rename') names[a] = value;
        if (how === 'drop') names.splice(a, 1);
        if (how === 'replace') lines[0].columns[kind] = structuredClone(value);
      }
      const result = await read(join(lines));
      outcomes.add(result.gaps ? 'report' : result);
    });
    await fc.assert(property, t.trials(400, 100_000));
    assert.deepEqual([...outcomes].sort(), ['ERR_NOT_A_RECORDING', 'ERR_RECORDING_DAMAGED', 'report']);
  });
});
