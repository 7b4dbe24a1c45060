// Services, what sends requests to them, and autoscalers.
import { expect, test } from 'vitest';
import {
  all,
  autoscaler,
  custom,
  deployment,
  empowered,
  image,
  ingress,
  job,
  replicas,
  service,
} from '../../rollouts/objects.js';
import { forecastLines, livePod } from '../../support/scenes.js';

const web = (...parts) => deployment('web', all(...parts));
const front = (port) => service('web', { app: 'web' }, port);
const leader = service('leader', { app: 'web', role: 'leader' });
const prometheus = custom('monitoring.coreos.com/v1', 'Prometheus', 'main', {});
const labelling = {
  ...custom('rbac.authorization.k8s.io/v1', 'Role', 'r'),
  rules: [{ resources: ['pods'], verbs: ['patch'] }],
};
const manager = (verb) => [
  deployment('manager', { pod: { serviceAccountName: 'manager' } }),
  ...empowered('manager', [verb], ['pods']),
];
const workers = (role) => service('workers', { role });
const route = (backend) =>
  custom('gateway.networking.k8s.io/v1', 'HTTPRoute', 'public', {
    rules: [{ backendRefs: [{ name: 'web', port: 80, ...backend }] }],
  });
const target = { namespace: 'shop', name: 'web', port: 80 };
const webhook = {
  ...custom('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'guard'),
  webhooks: [{ clientConfig: { service: target } }],
};
const api = custom('apiregistration.k8s.io/v1', 'APIService', 'v1.example.com', { service: target });
const NAMED = { container: { ports: [{ name: 'http', containerPort: 80 }] } };

test.each([
  [
    'a new Service with a slip',
    { new: [web(), service('web', { app: 'wbe' })] },
    'Service/web now: no pod will have the labels app=wbe$',
  ],
  ['a deleted workload', { beside: [front()], old: [web()] }, 'app=web: this command deletes Deployment shop/web$'],
  [
    'its pods, which go with it',
    { beside: [front(), livePod('web-1', { app: 'web' })], old: [web()] },
    '^Service/web now',
  ],
  ['pods of another workload', { beside: [front(), deployment('canary', { labels: { app: 'web' } })], old: [web()] }],
  ['pods that may not be listed', { beside: [front()], old: [web()], unreadable: ['Pod'] }],
  [
    'a switch to an idle workload',
    { beside: [deployment('green', replicas(0)), web()], old: [front()], new: [service('web', { app: 'green' })] },
    '^Service/web now',
  ],
  ['a new Service for an idle workload', { new: [web(replicas(0)), front()] }],
  ['a Service for the pods of others', { new: [front()] }],
  ['a Service for the pods of an operator', { new: [web(), prometheus, service('p', { app: 'prometheus' })] }],
  [
    'pods that an operator takes over',
    { old: [web(), front()], new: [prometheus, front()] },
    '^Service/web no-endpoints: .*; but an operator may make the pods for Prometheus',
  ],
  [
    'a manager that starts pods',
    { new: [...manager('create'), workers('engine')] },
    '^Service/workers no-endpoints: .*; but Deployment shop/manager of this command may start such pods$',
  ],
  ['a manager that only reads pods', { new: [...manager('list'), workers('engine')] }, '^Service/workers now'],
  [
    "other labels for a manager's pods",
    {
      beside: [livePod('worker-1', { role: 'engine' })],
      old: [...manager('create'), workers('engine')],
      new: [...manager('create'), workers('motor')],
    },
    '^Service/workers no-endpoints: .*may start such pods$',
  ],
  [
    "a slip in the manager's own Service",
    {
      old: [...manager('create'), service('manager', { app: 'manager' })],
      new: [...manager('create'), service('manager', { app: 'manger' })],
    },
    '^Service/manager now',
  ],
  ['a leader that labels itself', { new: [web(), labelling, leader] }],
  ['a label that nothing gives', { new: [web(), leader] }, '^Service/leader now'],
  [
    'a label that the running leader has',
    {
      beside: [leader, livePod('web-1', { app: 'web', role: 'leader', v: '1' })],
      old: [web({ labels: { v: '1' } })],
      new: [web({ labels: { v: '2' } })],
    },
  ],
  [
    'a port of another protocol',
    { new: [web(NAMED), front({ targetPort: 'http', protocol: 'UDP' })] },
    'leads to the port named "http"',
  ],
  [
    "a sidecar's port",
    {
      beside: [
        front({ targetPort: 'http' }),
        livePod('web-1', { app: 'web' }, { containers: [{ name: 'proxy', ...NAMED.container }] }),
      ],
      old: [web({ labels: { v: '1' } })],
      new: [web(image(2))],
    },
  ],
  [
    'an Ingress without its named port',
    { new: [web(), front(), ingress('public', 'web', { name: 'https' })] },
    'Ingress/public now: it sends requests to port "https" of Service shop/web, which has no such port$',
  ],
  ['an Ingress that was broken', { old: [ingress('public', 'web')], new: [ingress('public', 'web', { number: 81 })] }],
  ["an action of AWS's controller", { new: [ingress('public', 'redirect', { name: 'use-annotation' })] }],
  ["an Ingress for an operator's Service", { new: [prometheus, ingress('public', 'prometheus-operated')] }],
  [
    'a route',
    { beside: [route()], old: [front()] },
    '^HTTPRoute/public now: it sends requests to Service shop/web, which this command deletes$',
  ],
  ['a route to another kind', { new: [route({ group: 'example.com', kind: 'Bucket' })] }],
  [
    'a webhook and an API',
    { beside: [webhook, api], old: [front()] },
    '^ValidatingWebhookConfiguration/guard now',
    '^APIService/v1.example.com now',
  ],
  [
    'a webhook that loses the namespace',
    { beside: [webhook, front()], old: [custom('v1', 'Namespace', 'shop')] },
    '^ValidatingWebhookConfiguration/guard now',
  ],
  ['a webhook that goes too', { old: [webhook, front()] }],
  [
    'a webhook that a Job may remove',
    { beside: [webhook], old: [front()], new: [job('clean-up')] },
    'guard missing-backend: .* may remove it$',
  ],
  [
    'an autoscaler',
    { beside: [autoscaler('web', 'web')], old: [web()] },
    'now: it scales Deployment shop/web, which this command deletes$',
  ],
  ['an autoscaler that comes with its target', { new: [autoscaler('web', 'web'), web()] }],
])('%s', async (_, deploy, ...expected) => {
  expect(await forecastLines(deploy)).toEqual(expected.map((line) => expect.stringMatching(line)));
});
