import { expect, test } from 'vitest';
import { rememberingReads } from '../../../src/cluster/remembering.js';

test('an object is read once for each version that it is asked for at', async () => {
  const asked = [];
  const cluster = rememberingReads({ get: async ({ apiVersion }) => asked.push(apiVersion) });
  for (const apiVersion of ['autoscaling/v1', 'autoscaling/v2', 'autoscaling/v1']) {
    await cluster.get({ apiVersion, kind: 'HorizontalPodAutoscaler' }, { namespace: 'shop', name: 'web' });
  }
  expect(asked).toEqual(['autoscaling/v1', 'autoscaling/v2']);
});
