import { expect, test } from 'vitest';
import { havingRead, rememberingReads } from '../../../src/cluster/remembering.js';

test('an object is read once for each version that it is asked for at', async () => {
  const asked = [];
  const cluster = rememberingReads({ get: async ({ apiVersion }) => asked.push(apiVersion) });
  for (const apiVersion of ['autoscaling/v1', 'autoscaling/v2', 'autoscaling/v1']) {
    await cluster.get({ apiVersion, kind: 'HorizontalPodAutoscaler' }, { namespace: 'shop', name: 'web' });
  }
  expect(asked).toEqual(['autoscaling/v1', 'autoscaling/v2']);
});

const wanted = (...names) =>
  names.map((name) => ({ type: { apiVersion: 'v1', kind: 'Pod' }, namespace: 'shop', name }));

/** Holds every object but "absent", and refuses to read "forbidden". */
function recordingCluster() {
  const asked = [];
  const getMany = async (all) => {
    const names = all.map(({ name }) => name);
    asked.push(...names);
    if (names.includes('forbidden')) throw new Error('forbidden');
    return names.map((name) => (name === 'absent' ? null : { name }));
  };
  return { asked, getMany };
}

test('what was read ahead is not read again, and the rest is read when it is asked for', async () => {
  const cluster = recordingCluster();
  const found = await havingRead(wanted('a', 'absent'), cluster).getMany(wanted('new', 'absent', 'a'));
  expect(found).toEqual([{ name: 'new' }, null, { name: 'a' }]);
  expect(cluster.asked).toEqual(['a', 'absent', 'new']);
});

test('a failure of reading ahead counts only for an object that is then asked for', async () => {
  const cluster = havingRead(wanted('a', 'forbidden'), recordingCluster());
  expect(await cluster.getMany(wanted('a'))).toEqual([{ name: 'a' }]);
  await expect(cluster.getMany(wanted('forbidden'))).rejects.toThrow('forbidden');
});
