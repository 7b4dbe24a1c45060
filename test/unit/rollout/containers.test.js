import { expect, test } from 'vitest';
import { flawInImage } from '../../../src/rollout/checks/containers.js';
import { deployment } from '../../rollouts/objects.js';
import { forecastLines } from '../../support/scenes.js';

const DIGEST = `sha256:${'a'.repeat(64)}`;

test.each([
  ['nginx', undefined],
  ['localhost:5000/a/b__c--d:V1.2_x', undefined],
  [`Registry.Example/app:1@${DIGEST}`, undefined],
  ['[::1]:5000/app', undefined],
  ['app:1.2+build5', 'its tag is not valid'],
  ['app:', 'its tag is not valid'],
  ['app:%!s(float64=1.2)', 'its tag is not valid'],
  [`app:${DIGEST}`, 'its name is not valid'],
  ['app@sha256:abc', 'its digest is not valid'],
  ['registry.example/Shop/app', 'its name must be in lower case'],
  ['/app:1', 'its name is not valid'],
  ['https://registry.example/app', 'its name is not valid'],
  [`registry.example/${'a'.repeat(256)}`, 'its name is too long'],
])('the image %s', (image, flaw) => {
  expect(flawInImage(image)).toBe(flaw);
});

test.each([
  [{ runAsNonRoot: true, runAsUser: 0 }, {}, 1],
  [{ runAsNonRoot: true }, { runAsUser: 0 }, 1],
  [{ runAsNonRoot: true }, { runAsUser: 0, runAsNonRoot: false }, 0],
  [{ runAsNonRoot: true, runAsUser: 0 }, { runAsUser: 1000 }, 0],
  [{ runAsNonRoot: true }, {}, 0],
])('a pod with %o and a container with %o', async (ofPod, ofContainer, count) => {
  const parts = { pod: { securityContext: ofPod }, container: { securityContext: ofContainer } };
  expect(await forecastLines({ new: [deployment('web', parts)] })).toHaveLength(count);
});

test('an image that a webhook puts right is no fault', async () => {
  const dryRun = (pod) => ({
    accepted: true,
    object: { ...pod, spec: { containers: [{ name: 'main', image: 'app' }] } },
  });
  expect(await forecastLines({ new: [deployment('web', { container: { image: '$(IMAGE)' } })], dryRun })).toEqual([]);
});
