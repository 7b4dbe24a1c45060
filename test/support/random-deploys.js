// Random pairs of manifests and random hand edits, from a seed.

/** A small seeded generator (mulberry32). */
export function randomFrom(seed) {
  let state = seed;
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let t = Math.imul(state ^ (state >>> 15), 1 | state);
    t = (t + Math.imul(t ^ (t >>> 7), 61 | t)) ^ t;
    return ((t ^ (t >>> 14)) >>> 0) / 2 ** 32;
  };
  return { chance: (p) => next() < p, pick: (items) => items[Math.floor(next() * items.length)] };
}

const map = (properties, more) => ({ type: 'object', properties, ...more });
const text = { type: 'string' };
export const WIDGET_DEFINITION = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.random.kplan.test' },
  spec: {
    group: 'random.kplan.test',
    names: { kind: 'Widget', plural: 'widgets' },
    scope: 'Namespaced',
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: map({
            spec: map({
              size: { type: 'integer', minimum: 0 },
              colour: { ...text, default: 'grey' },
              tags: { type: 'array', items: text },
              parts: {
                type: 'array',
                items: map({ name: text, weight: { type: 'integer', default: 1 } }, { required: ['name'] }),
                'x-kubernetes-list-type': 'map',
                'x-kubernetes-list-map-keys': ['name'],
              },
              extra: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
            }),
          }),
        },
      },
    ],
  },
};

const _ = undefined;
const env = (...names) => names.map((name) => ({ name, value: `${name}-value` }));
const labels = (c, at) => c(`${at} labels`, [_, {}, { tier: 'web' }, { tier: 'db', team: 'a' }, null]);

function podSpec(c, at) {
  const probe = (name) =>
    c(`${at} ${name}`, [
      _,
      { httpGet: { path: '/', port: 80 } },
      { tcpSocket: { port: 80 }, periodSeconds: 5 },
      { exec: { command: ['true'] } },
    ]);
  const main = {
    name: 'main',
    image: c(`${at} image`, ['app:1', 'app:2', 'app:latest']),
    args: c(`${at} args`, [_, [], ['-a'], ['-a', '-b'], ['-b', '-a'], null]),
    env: c(
      `${at} env`,
      [
        _,
        env('A'),
        env('A', 'B'),
        env('B', 'A', 'C'),
        env('C', 'D'),
        [
          { name: 'A', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
          { name: 'B', value: '' },
        ],
        null,
      ],
      [env('A', 'B', 'A')],
    ),
    ports: c(`${at} ports`, [
      _,
      [{ containerPort: 80 }],
      [
        { name: 'http', containerPort: 80 },
        { name: 'admin', containerPort: 90 },
      ],
      [{ name: 'http', containerPort: 8080 }],
      [
        { name: 'http', containerPort: 80, protocol: 'TCP' },
        { name: 'quic', containerPort: 80, protocol: 'UDP' },
      ],
    ]),
    resources: c(`${at} resources`, [
      _,
      {},
      { requests: { cpu: '500m' } },
      { requests: { cpu: 0.5 }, limits: { memory: '1024Mi' } },
      { limits: { memory: '1Gi' } },
    ]),
    livenessProbe: probe('liveness'),
    imagePullPolicy: c(`${at} pull`, [_, _, 'Always', 'IfNotPresent']),
    ...c(`${at} typo`, [{}], [{ imagePullPolcy: 'Never' }]),
  };
  const helper = { name: 'helper', image: 'helper:1' };
  return {
    containers: c(`${at} containers`, [[main], [main], [main, helper], [helper, main]]),
    volumes: c(`${at} volumes`, [
      _,
      [{ name: 'v', emptyDir: {} }],
      [{ name: 'v', configMap: { name: 'settings' } }],
      [
        { name: 'w', emptyDir: {} },
        { name: 'v', secret: { secretName: 'keys' } },
      ],
    ]),
    tolerations: c(`${at} tolerations`, [
      _,
      [],
      [{ key: 'a', operator: 'Exists' }],
      [
        { key: 'b', value: 'x' },
        { key: 'a', operator: 'Exists' },
      ],
    ]),
    nodeSelector: c(`${at} nodes`, [_, {}, { disk: 'ssd' }, { zone: 'a' }]),
    hostNetwork: c(`${at} host`, [_, false]),
    serviceAccountName: c(`${at} account`, [_, _, 'one', 'two']),
  };
}

const workload = (c, at) => {
  const selected = { app: c(`${at} selector`, [at], [`${at}-2`]) };
  const annotations = c(`${at} stamp`, [_, { stamp: '1' }, { stamp: '2' }]);
  return {
    replicas: c(`${at} replicas`, [_, 1, 2, 3], [-1]),
    selector: { matchLabels: selected },
    template: { metadata: { labels: selected, annotations }, spec: podSpec(c, at) },
  };
};
const claim = (storage) => [
  { metadata: { name: 'data' }, spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } } },
];
const rule = (resource, ...verbs) => ({ apiGroups: [''], resources: [resource], verbs });

/** Each kind: where it lives, its fields given a chooser `c(name, usual, rare)`, and edits that a person might make. */
export const KINDS = [
  {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    resource: 'configmaps',
    name: 'settings',
    body: (c) => ({
      data: c('data', [_, {}, { a: '1' }, { a: '2', b: 'x\ny\n' }, { b: 'x\nz\n', 'c.conf': '' }]),
      immutable: c('immutable', [_], [true]),
    }),
    edits: [{ data: { a: 'hand' } }, { data: { byhand: '1' } }, { data: { b: null } }],
  },
  {
    apiVersion: 'v1',
    kind: 'Secret',
    resource: 'secrets',
    name: 'keys',
    body: (c) =>
      c(
        'keys',
        [
          { stringData: { a: 'one' } },
          { stringData: { a: 'two', b: 'x' } },
          { data: { a: 'b25l' } },
          { data: { c: 'eA==' }, stringData: { b: 'x' } },
        ],
        [{ type: 'example/other' }],
      ),
    edits: [{ stringData: { a: 'hand' } }, { data: { b: null } }],
  },
  {
    apiVersion: 'v1',
    kind: 'Service',
    resource: 'services',
    name: 'web',
    body: (c) => ({
      spec: {
        type: c('type', [_, 'ClusterIP', 'NodePort', 'LoadBalancer']),
        clusterIP: c('address', [_], ['None']),
        selector: c('service selector', [{ app: 'web' }, { app: 'web', tier: 'x' }]),
        ports: c('service ports', [
          [{ name: 'http', port: 80 }],
          [
            { name: 'http', port: 80, targetPort: 'http' },
            { name: 'admin', port: 90 },
          ],
          [{ name: 'http', port: 8080 }],
          [
            { name: 'http', port: 80 },
            { name: 'quic', port: 80, protocol: 'UDP' },
          ],
        ]),
      },
    }),
    edits: [
      { spec: { sessionAffinity: 'ClientIP' } },
      { spec: { type: 'NodePort' } },
      { spec: { ports: [{ name: 'debug', port: 9999 }] } },
    ],
  },
  {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    resource: 'deployments',
    name: 'web',
    body: (c) => ({
      spec: {
        ...workload(c, 'web'),
        strategy: c('strategy', [_, { type: 'Recreate' }, { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1 } }]),
      },
    }),
    edits: [
      { spec: { replicas: 7 } },
      ...[
        { image: 'app:hand' },
        { env: env('HAND') },
        { env: [{ name: 'A', value: 'hand' }] },
        { livenessProbe: null },
        { args: ['-z'] },
      ].map((edit) => ({
        spec: { template: { spec: { containers: [{ name: 'main', ...edit }] } } },
      })),
      { spec: { template: { spec: { containers: [{ name: 'injected', image: 'proxy:1' }] } } } },
    ],
  },
  {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    resource: 'statefulsets',
    name: 'db',
    body: (c) => ({
      spec: {
        ...workload(c, 'db'),
        serviceName: 'db',
        volumeClaimTemplates: c('claims', [claim('1Gi'), claim('1024Mi')], [claim('2Gi'), _]),
      },
    }),
    edits: [{ spec: { replicas: 5 } }, { spec: { template: { metadata: { annotations: { restarted: 'now' } } } } }],
  },
  {
    apiVersion: 'batch/v1',
    kind: 'Job',
    resource: 'jobs',
    name: 'once',
    body: (c) => ({
      spec: {
        backoffLimit: c('backoff', [_, 2]),
        template: {
          spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: c('job image', ['job:1'], ['job:2']) }] },
        },
      },
    }),
    edits: [{ spec: { suspend: true } }],
  },
  {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    resource: 'poddisruptionbudgets',
    name: 'web',
    body: (c) => ({
      spec: {
        ...c('budget', [{ minAvailable: 1 }, { maxUnavailable: '10%' }]),
        selector: { matchLabels: c('budget selector', [{ app: 'web' }, { tier: 'x' }]) },
      },
    }),
    edits: [{ spec: { selector: { matchLabels: { hand: 'yes' } } } }],
  },
  {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'Role',
    resource: 'roles',
    name: 'reader',
    body: (c) => ({
      rules: c('rules', [_, [], [rule('pods', 'get')], [rule('pods', 'get', 'list'), rule('secrets', 'get')]]),
    }),
    edits: [{ rules: [rule('pods', '*')] }],
  },
  {
    apiVersion: 'random.kplan.test/v1',
    kind: 'Widget',
    resource: 'widgets',
    name: 'one',
    isCustom: true,
    body: (c) => ({
      spec: {
        size: c('size', [_, 1, 2], [-1, null]),
        colour: c('colour', [_, 'red', 'grey']),
        tags: c('tags', [_, [], ['a'], ['b', 'a']]),
        parts: c('parts', [_, [{ name: 'a' }], [{ name: 'b', weight: 2 }, { name: 'a' }]]),
        extra: c('extra', [_, {}, { deep: { a: 1 } }, { deep: { b: [1] } }]),
        ...c('widget typo', [{}], [{ sise: 1 }]),
      },
    }),
    edits: [
      { spec: { size: 9 } },
      { spec: { tags: null } },
      { spec: { parts: [{ name: 'hand' }] } },
      { spec: { extra: { hand: true } } },
    ],
  },
];

/** The old objects avoid the rare, mostly invalid choices. The new ones keep most of the old choices. */
export function randomPair(random) {
  const chosen = new Map();
  const objects = (isNew) =>
    KINDS.flatMap(({ apiVersion, kind, name, body }) => {
      const c = (choice, usual, rare = []) => {
        if (isNew && rare.length > 0 && random.chance(0.03)) return random.pick(rare);
        if (!chosen.has(choice) || random.chance(0.2)) {
          chosen.set(choice, random.pick(usual.map((_value, index) => index)));
        }
        return usual[chosen.get(choice)];
      };
      const given = labels(c, kind);
      const metadata = { name, labels: { ...given, set: 'all' }, annotations: labels(c, `${kind} notes`) };
      return c(`has ${kind}`, [true, true, false]) || kind === 'ConfigMap'
        ? [{ apiVersion, kind, metadata, ...body(c) }]
        : [];
    });
  return { old: objects(false), next: objects(true) };
}

/** As `{ type, patch }`; a null patch deletes the object. */
export function randomEdits(random) {
  const anywhere = [
    null,
    { metadata: { labels: { hand: 'yes' } } },
    { metadata: { labels: { tier: 'hand' } } },
    { metadata: { annotations: { 'helm.sh/resource-policy': 'keep' } } },
  ];
  return KINDS.flatMap((type) =>
    random.chance(0.2) ? [{ type, patch: random.pick([...anywhere, ...type.edits, ...type.edits]) }] : [],
  );
}
