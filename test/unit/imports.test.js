const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT } = require('../support');

const LIB = path.join(ROOT, 'lib');

describe('the modules of lib', () => {
  it('import each other in no cycle, not even for types', () => {
    const cleared = new Set();
    const visit = (file, above) => {
      assert.ok(!above.includes(file), [...above, file].join(' → '));
      if (cleared.has(file)) return;
      for (const [, name] of fs.readFileSync(path.join(LIB, file), 'utf8').matchAll(/ from '(\.[^']+)'/g))
        visit(path.join(file, '..', `${name}.ts`), [...above, file]);
      cleared.add(file);
    };
    for (const file of fs.readdirSync(LIB, { recursive: true })) if (file.endsWith('.ts')) visit(file, []);
    assert.ok(cleared.has(path.join('model', 'comparison.ts')));
  });
});
