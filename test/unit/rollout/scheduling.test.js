// Whether there are nodes for the pods.
import { expect, test } from 'vitest';
import {
  all,
  asks,
  configMap,
  daemonSet,
  deployment,
  image,
  replicas,
  rolling,
  withMetadata,
} from '../../rollouts/objects.js';
import { forecastLines, livePod, node, reported } from '../../support/scenes.js';

const web = (...parts) => deployment('web', all(...parts));
const TWO = [node('a', { labels: { zone: '1', size: '2' } }), node('b', { labels: { zone: '2', size: '4' } })];
const tainted = (key) => [node('a', { taints: [{ key, value: 'x', effect: 'NoSchedule' }] })];
const ARM = { pod: { nodeSelector: { pool: 'arm' } } };
const cpu = (amount) => asks({ requests: { cpu: amount } });
const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const nodeTerms = (...terms) => ({
  pod: {
    affinity: {
      nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: terms.map((one) => ({ matchExpressions: [one] })) } },
    },
  },
});
const term = (app, more) => ({
  topologyKey: 'kubernetes.io/hostname',
  labelSelector: { matchLabels: { app } },
  ...more,
});
const apart = (app, more) => ({ pod: { affinity: { podAntiAffinity: { [REQUIRED]: [term(app, more)] } } } });
const beside = (app) => ({ pod: { affinity: { podAffinity: { [REQUIRED]: [term(app)] } } } });
const spread = (more) => ({
  pod: { topologySpreadConstraints: [term('web', { maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', ...more })] },
});
const PORT = { container: { ports: [{ containerPort: 80, hostPort: 80 }] } };
const PER_REVISION = apart('web', { matchLabelKeys: ['pod-template-hash'] });
const MAY_GROW = /^Deployment.web pod-unschedulable: .*; but an autoscaler may add nodes$/;
const NO_SURGE = /now: its rolling update must start a new pod before it stops an old one/;

test.each([
  ['a label that no node has', { beside: TWO, new: [web(ARM)] }, 'web now: no node has the label pool=arm$'],
  ['a cluster with no nodes', { new: [web(ARM)] }],
  ['nodes that may not be read', { beside: TWO, new: [web(ARM)], unreadable: ['Node'] }],
  ['Karpenter', { beside: TWO, new: [web(ARM)], groups: ['karpenter.sh'] }, MAY_GROW],
  [
    'the cluster autoscaler',
    {
      beside: [...TWO, withMetadata(configMap('cluster-autoscaler-status'), { namespace: 'kube-system' })],
      new: [web(ARM)],
    },
    MAY_GROW,
  ],
  ['another scheduler', { beside: TWO, new: [web(ARM, { pod: { schedulerName: 'volcano' } })] }],
  [
    'a selector that admission replaces',
    {
      beside: TWO,
      new: [web(ARM)],
      dryRun: (pod) => ({ accepted: true, object: { ...pod, spec: { ...pod.spec, nodeSelector: {} } } }),
    },
  ],
  [
    'a node that loses its label',
    { beside: [web(ARM)], old: [node('a', { labels: { pool: 'arm' } })], new: [node('a')] },
    '^Deployment/web next-start',
  ],
  [
    'a node affinity',
    { beside: TWO, new: [web(nodeTerms({ key: 'size', operator: 'Gt', values: ['4'] }))] },
    'required node affinity$',
  ],
  [
    'one term of two',
    {
      beside: TWO,
      new: [web(nodeTerms({ key: 'x', operator: 'Exists' }, { key: 'size', operator: 'Lt', values: ['3'] }))],
    },
  ],
  ['a taint', { beside: tainted('gpu'), new: [web()] }, 'does not tolerate: gpu=x:NoSchedule$'],
  [
    'a toleration of another value',
    { beside: tainted('gpu'), new: [web({ pod: { tolerations: [{ key: 'gpu', value: 'y' }] } })] },
    'gpu=x',
  ],
  [
    'a toleration of everything',
    { beside: tainted('gpu'), new: [web({ pod: { tolerations: [{ operator: 'Exists' }] } })] },
  ],
  ['a cordon', { beside: tainted('node.kubernetes.io/unschedulable'), new: [web()] }],
  ['a request', { beside: TWO, new: [web(cpu('5'))] }, 'it requests cpu=5, and a node that it may use has at most 4$'],
  [
    'a device that no node has',
    { beside: TWO, new: [web(asks({ limits: { 'example.com/gpu': 1 } }))] },
    'now: it requests example.com/gpu=1',
  ],
  [
    'too many large pods',
    { beside: TWO, new: [web(cpu('3'), replicas(3))] },
    'the size of the nodes leaves room for only 2 of its 3 pods',
  ],
  [
    'smaller pods that find no room beside the old',
    { beside: TWO, old: [web(cpu('3'))], new: [web(cpu('2'))] },
    NO_SURGE,
  ],
  ['small pods beside large ones', { beside: TWO, old: [web(cpu('3'))], new: [web(cpu('1'))] }],
  ['anti-affinity', { beside: TWO, old: [web(apart('web'))], new: [web(apart('web'), image(2))] }, NO_SURGE],
  ["the old pods' anti-affinity", { beside: TWO, old: [web(apart('web'))], new: [web()] }, NO_SURGE],
  ['anti-affinity within one revision', { beside: TWO, old: [web(PER_REVISION)], new: [web(PER_REVISION, image(2))] }],
  [
    'anti-affinity with a node to spare',
    { beside: [...TWO, node('c')], old: [web(apart('web'))], new: [web(apart('web'), image(2))] },
  ],
  [
    'old pods that are down anyway',
    { beside: TWO, old: [reported(web(apart('web')), 0)], new: [web(apart('web'), image(2))] },
  ],
  [
    'a quarter of four that may be down',
    {
      beside: [...TWO, node('c'), node('d')],
      old: [web(apart('web'), replicas(4))],
      new: [web(apart('web'), replicas(4), image(2))],
    },
  ],
  ['no surge at all', { beside: TWO, old: [web(PORT)], new: [web(PORT, image(2), rolling({ maxSurge: 0 }))] }],
  [
    'pods to run beside',
    { beside: [...TWO, livePod('c', { app: 'cache' }, { nodeName: 'a' })], new: [web(beside('cache'))] },
  ],
  ['none to run beside', { beside: TWO, new: [web(beside('cache'))] }, 'it must run beside pods with app=cache'],
  [
    'pods to keep away from',
    { beside: [node('a'), livePod('c', { app: 'cache' }, { nodeName: 'a' })], new: [web(apart('cache'))] },
    'it must keep away',
  ],
  [
    'too few zones',
    { beside: TWO, new: [web(spread({ topologyKey: 'zone', minDomains: 3 }), replicas(3))] },
    'its topology spread leaves room for only 2',
  ],
  [
    'a spread that is only a wish',
    { beside: TWO, new: [web(spread({ topologyKey: 'rack', whenUnsatisfiable: 'ScheduleAnyway' }))] },
  ],
  [
    'a host port on one node of a DaemonSet',
    {
      beside: [...TWO, livePod('old', {}, { nodeName: 'a', containers: [PORT.container] })],
      new: [daemonSet('agent', PORT)],
    },
    'on 1 of its 2 nodes, the host port 80/TCP is taken where it would go, by Pod shop/old$',
  ],
  ['a DaemonSet for nodes of another kind', { beside: TWO, new: [daemonSet('agent', all(ARM, image('+')))] }],
  [
    'a DaemonSet that must surge past its own port',
    {
      beside: TWO,
      old: [daemonSet('agent', PORT)],
      new: [
        daemonSet(
          'agent',
          all(PORT, image(2), { spec: { updateStrategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } } }),
        ),
      ],
    },
    NO_SURGE,
  ],
])('%s', async (_, deploy, ...expected) => {
  expect(await forecastLines(deploy)).toEqual(expected.map((line) => expect.stringMatching(line)));
});
