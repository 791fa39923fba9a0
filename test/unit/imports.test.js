const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT } = require('../support');

const LIB = path.join(ROOT, 'lib');
const sourceOf = (name) => name + (fs.existsSync(path.join(LIB, `${name}.ts`)) ? '.ts' : '.tsx');

describe('the modules of lib', () => {
  it('import each other in no cycle, not even for types', () => {
    const cleared = new Set();
    const visit = (file, above) => {
      assert.ok(!above.includes(file), [...above, file].join(' → '));
      if (cleared.has(file)) return;
      for (const [, name] of fs.readFileSync(path.join(LIB, file), 'utf8').matchAll(/ from '(\.[^']+)'/g))
        visit(sourceOf(path.join(file, '..', name)), [...above, file]);
      cleared.add(file);
    };
    for (const file of fs.readdirSync(LIB, { recursive: true })) if (/\.tsx?$/.test(file)) visit(file, []);
    assert.ok(cleared.has(path.join('model', 'comparison.ts')));
  });
});
