import { expect, test } from 'vitest';
import { lastingDrift } from '../../../src/compare/drift.js';
import { refOf } from '../../../src/objects/object.js';

test.each([
  ['kubernetes.io/metadata.name', false],
  ['team', true],
])("the label %s, which a namespace's creator owns, is drift: %s", (label, isDrift) => {
  const desired = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } };
  const live = { ...desired, metadata: { name: 'shop', labels: { [label]: 'shop' } } };
  const fieldsV1 = { 'f:metadata': { 'f:labels': { [`f:${label}`]: {} } } };
  const states = {
    ...{ ref: refOf(desired), previous: desired, desired, submitted: desired, before: live, after: live },
    managedFields: [{ manager: 'kubectl-create', operation: 'Update', fieldsV1 }],
    ...{ manager: 'tool', alliedManagers: [], isFoundInPlace: false, unknown: [] },
  };
  expect(lastingDrift(states, undefined) !== undefined).toBe(isDrift);
});
