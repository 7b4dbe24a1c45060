import { expect, test } from 'vitest';
import { randomness } from '../../../src/tools/helm/render/randomness.js';

const objectIn = (namespace, drawn) => ({
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { name: 'a', ...(namespace && { namespace }) },
  spec: { drawn },
});

test.each([
  ['shop', 'shop', ['/spec/drawn']],
  [undefined, 'shop', ['/spec/drawn']],
  [undefined, undefined, ['/spec/drawn']],
  ['shop', undefined, ['/spec/drawn']],
  ['shop', 'other', []],
])('the random values of a manifest with the namespace %s, for an object in %s', (written, resolved, pointers) => {
  const render = (drawn) => [{ object: objectIn(written, drawn), source: 'test' }];
  expect(randomness(render('one'), render('two')).randomIn(objectIn(resolved, 'one'))).toEqual(pointers);
});
