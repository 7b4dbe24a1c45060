// What the server says to the pods: by dry run, by estimate, and by quota.
import { expect, test } from 'vitest';
import {
  all,
  asks,
  custom,
  daemonSet,
  deployment,
  image,
  limitRange,
  podPolicy,
  quota,
  replicas,
  rolling,
  secret,
  reads,
  withMetadata,
} from '../../rollouts/objects.js';
import { forecastLines, node, reported } from '../../support/scenes.js';

const web = (...parts) => deployment('web', all(...parts));
const cpu = (amount) => asks({ requests: { cpu: amount } });
const ON_HOST = { pod: { hostNetwork: true } };
const namespace = (level) =>
  withMetadata(custom('v1', 'Namespace', 'shop'), { labels: { 'pod-security.kubernetes.io/enforce': level } });
const refusing = (message) => () => ({
  accepted: false,
  status: { code: 403, message: `pods "web-x" is forbidden: ${message}`, causes: [] },
});
const admitting = (pod) => ({ accepted: true, object: pod });
const byPolicy = refusing("ValidatingAdmissionPolicy 'shop' with binding 'shop' denied request: no");
const byWebhook = (words) => refusing(`admission webhook "guard.example" denied the request: ${words}`);
const using = (hard, used) => ({ ...quota(hard), status: { used } });
const scoped = (spec) => custom('v1', 'ResourceQuota', 'quota', { hard: { pods: '1' }, ...spec });
const NOW = /^Deployment.web now: /;

test.each([
  [
    'Pod Security, estimated',
    { beside: [namespace('baseline')], new: [web(ON_HOST)] },
    'now: .* level baseline, which forbids: host namespaces$',
  ],
  ['Pod Security that exempts the pod', { beside: [namespace('baseline')], new: [web(ON_HOST)], dryRun: admitting }],
  [
    'an estimate that running pods disprove',
    { beside: [namespace('baseline')], old: [reported(web(ON_HOST))], new: [web(ON_HOST, image(2))] },
  ],
  [
    'a level that the command raises',
    { beside: [web(ON_HOST)], old: [namespace('privileged')], new: [namespace('baseline')] },
    '^Deployment/web next-start',
  ],
  [
    'a level that the command lowers',
    {
      old: [namespace('baseline')],
      new: [namespace('privileged'), web(ON_HOST)],
      dryRun: refusing('violates PodSecurity "baseline"'),
    },
  ],
  [
    'a maximum',
    { beside: [limitRange({ max: { cpu: '1' } })], new: [web(asks({ limits: { cpu: '2' } }))] },
    'a limit of at most cpu=1$',
  ],
  ['a minimum', { beside: [limitRange({ min: { cpu: '1' } })], new: [web(cpu('100m'))] }, 'to request at least cpu=1$'],
  [
    'a ratio',
    {
      beside: [limitRange({ maxLimitRequestRatio: { cpu: '2' } })],
      new: [web(asks({ requests: { cpu: '1' }, limits: { cpu: '3' } }))],
    },
    'within 2 times its request$',
  ],
  [
    'bounds that the defaults meet',
    { beside: [limitRange({ min: { cpu: '100m' }, max: { cpu: '1' } })], new: [web()] },
  ],
  [
    'a quota that wants limits',
    { beside: [quota({ 'limits.memory': '1Gi' })], new: [web()] },
    'wants every container to set limits.memory$',
  ],
  ['limits that stand for requests', { beside: [quota({ cpu: '4' })], new: [web(asks({ limits: { cpu: '1' } }))] }],
  [
    'a policy',
    { beside: podPolicy('shop', 'false'), new: [web()], dryRun: byPolicy },
    "now: the server refuses its pods: ValidatingAdmissionPolicy 'shop'",
  ],
  [
    'a policy that asks who',
    { beside: podPolicy('shop', 'request.userInfo.username == "x"'), new: [web()], dryRun: byPolicy },
  ],
  [
    'a policy that the command changes',
    { old: podPolicy('shop', 'false'), new: [...podPolicy('shop', 'true'), web()], dryRun: byPolicy },
  ],
  ['a webhook', { new: [web()], dryRun: byWebhook('the image is not signed') }, NOW],
  ['a webhook that speaks of the user', { new: [web()], dryRun: byWebhook('user "ci" may not create pods') }],
  [
    'a webhook that refuses the running pods too',
    { old: [reported(web())], new: [web(image(2))], dryRun: byWebhook('no') },
  ],
  [
    'a webhook that may miss a new object',
    {
      new: [secret('db'), web(reads({ secretKeyRef: { name: 'db', key: 'password' } }))],
      dryRun: byWebhook('not found'),
    },
  ],
  ['a quota that is full only for now', { new: [web()], dryRun: refusing('exceeded quota: q') }],
  [
    'workloads that fit only one by one',
    { beside: [quota({ cpu: '2' })], new: [deployment('a', all(cpu('500m'), replicas(3))), web(cpu('500m'))] },
    'web now: the quota "quota" allows cpu=2, and with its 2 pods the namespace would reach 2500m$',
  ],
  [
    'only the added pods',
    {
      beside: [using({ cpu: '2' }, { cpu: '1500m' })],
      old: [web(cpu('500m'), replicas(3))],
      new: [web(cpu('500m'), replicas(4))],
    },
  ],
  [
    'room that a deletion makes',
    { beside: [using({ pods: '2' }, { pods: '2' })], old: [deployment('old')], new: [web()] },
  ],
  [
    'no room to surge',
    { beside: [using({ pods: '3' }, { pods: '3' })], old: [web()], new: [web(image(2))] },
    'with the extra pod that its rolling update needs the namespace would reach 4$',
  ],
  [
    'no room for the last new pod',
    { beside: [using({ cpu: '2' }, { cpu: '1' })], old: [web(cpu('500m'))], new: [web(cpu('1'))] },
    'would reach 2500m$',
  ],
  [
    'no need to surge',
    {
      beside: [using({ pods: '2' }, { pods: '2' })],
      old: [web(rolling({ maxUnavailable: 1 }))],
      new: [web(rolling({ maxUnavailable: 1 }), image(2))],
    },
  ],
  [
    'a pod for each node',
    { beside: [quota({ pods: '1' }), node('a'), node('b')], new: [daemonSet('agent')] },
    '^DaemonSet/agent now: .* with its 2 pods',
  ],
  ['a scope that takes the pod in', { beside: [scoped({ scopes: ['BestEffort'] })], new: [web()] }, NOW],
  [
    'a scope that leaves it out',
    {
      beside: [
        scoped({
          scopeSelector: { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values: ['high'] }] },
        }),
      ],
      new: [web()],
    },
  ],
])('%s', async (_, deploy, ...expected) => {
  expect(await forecastLines(deploy)).toEqual(expected.map((line) => expect.stringMatching(line)));
});
