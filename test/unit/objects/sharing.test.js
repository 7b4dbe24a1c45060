import fc from 'fast-check';
import { expect, test } from 'vitest';
import { equal, sharingWith } from '../../../src/objects/json.js';

test('the equal parts of a value become those of the model', () => {
  const model = { kept: { list: [1, 2] }, edited: [{ a: 1 }, { b: 1 }], gone: {} };
  const value = { kept: { list: [1, 2] }, edited: [{ a: 1 }, { b: 2 }], added: {} };
  const shared = sharingWith(value, model);
  expect(shared).toEqual(value);
  expect(shared.kept).toBe(model.kept);
  expect(shared.edited[0]).toBe(model.edited[0]);
});

test('no model changes what the value says', () => {
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 0, 1, ''),
      fc.array(tie('json'), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom('0', 'a'), tie('json')),
    ),
  }));
  fc.assert(fc.property(json, json, (value, model) => equal(sharingWith(value, model), value)));
});
