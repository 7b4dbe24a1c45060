import { expect, test } from 'vitest';
import { withoutSupplied } from '../../../src/rollout/other-targets.js';

const lacks = { apiVersion: 'v1', kind: 'Secret', namespace: 'shop', name: 'db' };
const creation = { ...lacks, after: {}, outcome: 'applied' };

test.each([
  ['another profile on the cluster creates it', 'warning', 'one', creation, 0],
  ['it is created on another cluster', 'warning', 'two', creation, 1],
  ['its creation is refused', 'warning', 'one', { ...creation, outcome: 'rejected' }, 1],
  ['the deploy waits, and may come first', 'error', 'one', creation, 1],
])('a missing object, where %s', (_, severity, cluster, change, left) => {
  const [needy] = withoutSupplied([
    { cluster: 'one', changes: [], problems: [{ severity, lacks }] },
    { cluster, changes: [change], problems: [] },
  ]);
  expect(needy.problems).toHaveLength(left);
});
