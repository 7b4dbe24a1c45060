// What is worth a look, though nothing is certain to break.
import { expect, test } from 'vitest';
import {
  all,
  autoscaler,
  budget,
  configMap,
  deployment,
  image,
  loads,
  mounts,
  networkPolicy,
  reads,
  replicas,
  withMetadata,
} from '../../rollouts/objects.js';
import { forecastLines, livePod } from '../../support/scenes.js';

const web = (...parts) => deployment('web', all(...parts));
const LOADS = loads({ configMapRef: { name: 'settings' } });
const edited = (workload, next = workload) => ({
  old: [configMap('settings', { a: '1', b: '1' }), workload],
  new: [configMap('settings', { a: '2', b: '1' }), next],
});
const BLOCKED = /^PodDisruptionBudget.web eviction-blocked: /;

test.each([
  [
    'a ConfigMap in the environment',
    edited(web(LOADS)),
    '^Deployment/web config-not-reloaded: ConfigMap shop/settings changes, but nothing restarts',
  ],
  ['a key that stays', edited(web(reads({ configMapKeyRef: { name: 'settings', key: 'b' } })))],
  ['a mounted file, which the kubelet renews', edited(web(mounts({ configMap: { name: 'settings' } })))],
  ['pods that restart anyway', edited(web(LOADS), web(LOADS, image(2)))],
  [
    'pods that Reloader restarts',
    edited(withMetadata(web(LOADS), { annotations: { 'reloader.stakater.com/auto': 'true' } })),
  ],
  [
    'a budget for all pods',
    { new: [web(), budget('web', { minAvailable: 2 })] },
    'with 2 pods and minAvailable: 2, it will allow no eviction',
  ],
  ['a share that rounds up to all', { new: [web(), budget('web', { minAvailable: '60%' })] }, BLOCKED],
  ['none unavailable', { new: [web(), budget('web', { maxUnavailable: 0 })] }, BLOCKED],
  ['a share that rounds up to one', { new: [web(), budget('web', { maxUnavailable: '10%' })] }],
  ['fewer replicas', { beside: [budget('web', { minAvailable: 1 })], old: [web()], new: [web(replicas(1))] }, BLOCKED],
  [
    'an autoscaler that adds one',
    { new: [web(replicas(1)), autoscaler('web', 'web'), budget('web', { minAvailable: 1 })] },
  ],
  [
    'a budget that allowed none before',
    { beside: [budget('web', { maxUnavailable: 0 })], old: [web()], new: [web(replicas(3))] },
  ],
  [
    'the first policy',
    { beside: [web()], new: [networkPolicy('deny')] },
    '^NetworkPolicy/deny pods-isolated: it is the first policy for the incoming traffic of Deployment shop/web',
  ],
  [
    'the first for outgoing traffic',
    {
      beside: [livePod('p', {}), networkPolicy('in')],
      new: [networkPolicy('deny', { policyTypes: ['Ingress', 'Egress'] })],
    },
    'for the outgoing traffic of Pod shop/p,',
  ],
  ['a second policy', { beside: [web(), networkPolicy('in')], new: [networkPolicy('deny')] }],
  ['a policy that allows all', { beside: [web()], new: [networkPolicy('open', { ingress: [{}] })] }],
  ['a policy that comes with its pods', { new: [web(), networkPolicy('deny')] }],
])('%s', async (_, deploy, ...expected) => {
  expect(await forecastLines(deploy)).toEqual(expected.map((line) => expect.stringMatching(line)));
});
