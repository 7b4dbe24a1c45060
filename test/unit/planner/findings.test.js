import { expect, test } from 'vitest';
import { sourceIntent } from '../../../src/intent/from-manifests.js';
import { toPointer } from '../../../src/objects/path.js';
import { planTarget } from '../../../src/planner/target.js';
import { configMap } from '../../support/objects.js';

test.each(['stamp', 'example.com/stamp'])('in source mode, a random value under %s has no known cause', async (key) => {
  const manifests = (value) => [{ object: configMap('a', {}, { annotations: { [key]: value } }), source: 'test' }];
  const unknown = [toPointer(['metadata', 'annotations', key])];
  const steps = sourceIntent(manifests('one'), manifests('two')).steps.map((step) => ({ ...step, unknown }));
  const target = await planTarget({ name: { cluster: null }, intent: { steps }, cluster: null }, { mode: 'source' });
  expect(target.changes[0].fields.map(({ cause }) => cause)).toEqual(['unknown']);
});
