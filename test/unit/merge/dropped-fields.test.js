import { expect, test } from 'vitest';
import { droppedPaths, dropsFields } from '../../../src/merge/dropped-fields.js';

const text = { type: 'string' };
const map = (properties) => ({ type: 'object', properties });
const list = (items) => ({ type: 'array', items });
const anyKeys = (additionalProperties) => ({ type: 'object', additionalProperties });
const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

test.each([
  ['a new field', map({ a: text }), map({ a: text, b: text }), { a: '1' }, false, []],
  ['a field in use', map({ a: text, b: text }), map({ a: text }), { b: '1' }, true, ['spec.b']],
  ['a field not in use', map({ a: text, b: text }), map({ a: text }), { a: '1' }, true, []],
  ['a mere default', map({ b: { ...text, default: 'x' } }), map({}), { b: 'x' }, true, []],
  ['in a list', list(map({ b: text })), list(map({})), [{}, { b: '1' }], true, ['spec[*].b']],
  ['in a map', anyKeys(map({ b: text })), anyKeys(map({})), { k: { b: '1' } }, true, ['spec[*].b']],
  ['a map that gets fixed keys', anyKeys(text), map({ a: text }), { a: '1', k: '2' }, true, ['spec[*]']],
  ['unknown fields no longer kept', open, map({ a: text }), { a: '1', b: '2' }, true, ['spec.b']],
  ['unknown fields now kept', map({ b: text }), open, { b: '1' }, false, []],
  ['unknown fields kept as before', open, open, { b: '1' }, false, []],
])('%s', (_, ...[before, after, spec, drops, paths]) => {
  const schemas = [map({ spec: before, status: map({ old: text }) }), map({ spec: after, status: map({}) })];
  expect(dropsFields(...schemas)).toBe(drops);
  expect(droppedPaths({ spec, status: { old: '1' } }, ...schemas)).toEqual(paths);
});
