import fc from 'fast-check';
import { expect, test } from 'vitest';
import { equal, rememberingEqual, sharingWith } from '../../../src/objects/json.js';

const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, 0, 1, ''),
    fc.array(tie('json'), { maxLength: 2 }),
    fc.dictionary(fc.constantFrom('0', 'a'), tie('json')),
  ),
}));

test('the equal parts of a value become those of the model', () => {
  const model = { kept: { list: [1, 2] }, edited: [{ a: 1 }, { b: 1 }], gone: {} };
  const value = { kept: { list: [1, 2] }, edited: [{ a: 1 }, { b: 2 }], added: {} };
  const shared = sharingWith(value, model);
  expect(shared).toEqual(value);
  expect(shared.kept).toBe(model.kept);
  expect(shared.edited[0]).toBe(model.edited[0]);
});

test('no model changes what the value says', () => {
  fc.assert(fc.property(json, json, (value, model) => equal(sharingWith(value, model), value)));
});

test('an equality that remembers gives the same answers, however often it is asked', () => {
  const agrees = (values) => {
    const isEqual = rememberingEqual();
    const pairs = values.flatMap((a) => [...values, structuredClone(a), undefined].map((b) => [a, b]));
    return [...pairs, ...pairs].every(([a, b]) => isEqual(a, b) === equal(a, b));
  };
  fc.assert(fc.property(fc.array(json, { maxLength: 5 }), agrees));
});
