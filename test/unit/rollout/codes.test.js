// Programs and kplan.yaml name a finding by its code, and lead a reader to it by its path.
import { expect, test } from 'vitest';
import {
  autoscaler,
  budget,
  claim,
  configMap,
  deployment,
  image,
  ingress,
  limitRange,
  loads,
  mounts,
  networkPolicy,
  quota,
  service,
  asks,
} from '../../rollouts/objects.js';
import { forecast, livePod, node } from '../../support/scenes.js';

const web = (parts) => deployment('web', parts);
const POD = 'spec.template.spec';
const MAIN = `${POD}.containers[name=main]`;
const loading = web(loads({ configMapRef: { name: 'c' } }));
const user = livePod('p', {}, mounts({ persistentVolumeClaim: { claimName: 'data' } }).pod);

test.each([
  ['container-invalid', `${MAIN}.image`, { new: [web(image('+'))] }],
  ['pod-refused', POD, { beside: [limitRange({ max: { cpu: '1' } })], new: [web(asks({ limits: { cpu: '2' } }))] }],
  ['pods-exceed-quota', 'spec.replicas', { beside: [quota({ pods: '1' })], new: [web()] }],
  [
    'pod-unschedulable',
    `${MAIN}.resources.requests.cpu`,
    { beside: [node('a')], new: [web(asks({ requests: { cpu: '9' } }))] },
  ],
  [
    'no-endpoints',
    'spec.ports[port=80].targetPort',
    { new: [web(), service('web', { app: 'web' }, { targetPort: 'x' })] },
  ],
  ['missing-backend', 'spec.rules[0].http.paths[0].backend.service', { new: [ingress('public', 'web')] }],
  ['missing-scale-target', 'spec.scaleTargetRef', { new: [autoscaler('web', 'web')] }],
  [
    'config-not-reloaded',
    `${MAIN}.envFrom[0].configMapRef`,
    { beside: [loading], old: [configMap('c')], new: [configMap('c', { mode: 'slow' })] },
  ],
  ['eviction-blocked', 'spec.minAvailable', { new: [web(), budget('web', { minAvailable: 2 })] }],
  ['pods-isolated', 'spec.podSelector', { beside: [web()], new: [networkPolicy('deny')] }],
  ['claim-in-use', undefined, { beside: [user], old: [claim('data')] }],
])('%s, at %s', async (code, path, deploy) => {
  const problems = await forecast(deploy);
  expect(problems.map((problem) => [problem.code, problem.path, typeof problem.hint])).toEqual([
    [code, path, 'string'],
  ]);
});
