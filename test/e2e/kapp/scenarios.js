// `old` is deployed as the app `app`, `drift` edits the cluster, and the plan is for deploying `new`.
// `expected` is the plan in brief, as `Kind/name: action`, with the outcome unless that is `applied`.
import { configMap, deployment, secret, service } from '../../support/objects.js';

/** Metadata with these `kapp.k14s.io/` annotations. */
const marked = (marks) => ({
  annotations: Object.fromEntries(Object.entries(marks).map(([name, value]) => [`kapp.k14s.io/${name}`, value])),
});
const config = (fields) => ({ apiVersion: 'kapp.k14s.io/v1alpha1', kind: 'Config', ...fields });
const ALL = [{ allMatcher: {} }];
const ofKind = (apiVersion, kind) => [{ apiVersionKindMatcher: { apiVersion, kind } }];
const patch = (what, fields) => (work) => work.kubectl(['patch', what, '--type=merge', '-p', JSON.stringify(fields)]);
const edits =
  (...steps) =>
  async (work) => {
    for (const step of steps) await step(work);
  };

const versioned = (marks) => marked({ versioned: '', ...marks });
const consumer = (metadata) =>
  deployment(
    'web',
    {
      container: {
        envFrom: [{ configMapRef: { name: 'settings' } }, { configMapRef: { name: 'other' } }],
        env: [{ name: 'DB', valueFrom: { secretKeyRef: { name: 'login', key: 'password' } } }],
      },
      pod: { volumes: [{ name: 'login', secret: { secretName: 'login' } }] },
    },
    metadata,
  );
const reselected = (metadata) => {
  const moved = deployment('web', { selector: { matchLabels: { tier: 'front' } } }, metadata);
  moved.spec.template.metadata.labels = { tier: 'front' };
  return moved;
};
const pod = { restartPolicy: 'Never', containers: [{ name: 'main', image: 'registry.example/app:1' }] };
const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
const WORKLOADS = [
  deployment('web'),
  deployment('loose', {}, marked({ 'disable-default-ownership-label-rules': '', 'disable-label-scoping': '' })),
  service('web', { type: 'NodePort' }),
  service('external', { type: 'ExternalName', externalName: 'db.example', selector: undefined }),
  { ...deployment('db', { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }] }), kind: 'StatefulSet' },
  { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'once' }, spec: { template: { spec: pod } } },
  {
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    metadata: { name: 'nightly' },
    spec: { schedule: '0 3 * * *', jobTemplate: { spec: { template: { spec: pod } } } },
  },
  { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec: claim },
  secret('login', { password: 'CANARY-one' }),
];

const JOB = WORKLOADS.find(({ kind }) => kind === 'Job');
const WITHOUT_JOB = WORKLOADS.filter((object) => object !== JOB);

const LONG = 'a line that is long enough to be folded by the writer of YAML, since it passes eighty columns; ';
/** `stringData` is never stored, so kapp's fingerprint covers every one of these as YAML text. */
const AWKWARD_TEXTS = Object.fromEntries(
  [
    ...[
      '',
      'true',
      'null',
      '~',
      '1e3',
      '0x1F',
      '12:30',
      '2024-01-02',
      '2024-01-02T03:04:05Z',
      '<<',
      '=',
      'a: b',
      'a #b',
    ],
    ...[
      '- x',
      '-x',
      '? x',
      "it's",
      "'quoted'",
      '"quoted"',
      ' lead',
      'trail ',
      '---',
      '*star',
      'back\\slash',
      'tab\there',
    ],
    ...[
      'two\nlines',
      'ends\n',
      'keeps\n\n',
      '\n',
      '\nstarts',
      ' indented\nblock',
      'space \nbreak',
      'a\n\n b\n',
      'cr\r\nlf',
    ],
    ...['größe', '日本語', 'smile 😀', 'nbsp\u00a0here', 'bell\u0007', LONG.repeat(3).trim(), LONG.repeat(3)],
    ...[`${LONG}  double  spaces  ${LONG}x`, `\t${LONG}  double  spaces  ${LONG}`, `{"json": "${LONG.repeat(2)}"}`],
  ].map((text, index) => [['k', 'K', 'k-', 'k_0', '0'][index % 5] + index * 7, text]),
);

const widgets = (group) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `widgets.${group}` },
  spec: {
    group,
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: {
            type: 'object',
            properties: { spec: { type: 'object', properties: { size: { type: 'integer' } } } },
          },
        },
      },
    ],
  },
});
const widget = (group, spec) => ({ apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name: 'one' }, spec });
const autoscaler = (apiVersion) => ({
  apiVersion,
  kind: 'HorizontalPodAutoscaler',
  metadata: { name: 'web' },
  spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 3 },
});
const account = (metadata) => ({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'robot', ...metadata } });
const deployAs = (app, dir) => (work) =>
  work.mustRun(['kapp', 'deploy', '-a', app, '-f', dir, '--yes', '--wait=false']);
/** Gives an object that kapp did not write the app's label, as a controller would. */
const transient = (name, metadata) => async (work) => {
  const { labelValue } = JSON.parse((await work.get('configmap', 'app')).data.spec);
  await work.apply([configMap(name, {}, { labels: { 'kapp.k14s.io/app': labelValue }, ...metadata })]);
};

const YTT_RULE = `#@ load("@ytt:data", "data")
#@ load("@ytt:overlay", "overlay")
#@overlay/match by=overlay.all
---
data:
  #@overlay/match missing_ok=True
  seen: #@ data.values.existing.data.a + "+" + data.values.new.data.a
`;

export const SCENARIOS = {
  'new-app': {
    new: WORKLOADS,
    expected: Object.fromEntries(WORKLOADS.map(({ kind, metadata }) => [`${kind}/${metadata.name}`, 'create'])),
  },
  'nothing-differs': { old: WITHOUT_JOB, new: WITHOUT_JOB, expected: {}, sendsNothing: true },
  // A PUT would be refused, for the selector that the server added. That holds the Job's UID, so it cannot be restored.
  'job-is-left-alone': { old: [JOB], new: [JOB], expected: {}, sendsNothing: true, liveOnly: true },
  'fingerprint-of-awkward-values': {
    old: [
      secret('texts', AWKWARD_TEXTS),
      widgets('fingerprint.kplan.test'),
      // The server prunes all but `size`.
      widget('fingerprint.kplan.test', {
        size: 1,
        n: [0, 1.5, 1e6, 123456, 1e-7, -2],
        m: [[], {}, [[1]], { a: null }],
      }),
      deployment('web', { container: { resources: { limits: { cpu: 0.5, memory: 2000000 } }, args: [] } }),
    ],
    get new() {
      return this.old;
    },
    expected: {},
    sendsNothing: true,
  },
  'edited-object-is-put-back': {
    old: [deployment('web', { replicas: 2 }), deployment('idle')],
    new: [deployment('web', { replicas: 2 }), deployment('idle')],
    drift: edits(
      patch('deployment/web', { metadata: { annotations: { note: 'lost' } }, spec: { replicas: 5 } }),
      patch('deployment/idle', { metadata: { annotations: { 'deployment.kubernetes.io/revision': '4' } } }),
    ),
    expected: { 'Deployment/web': 'update' },
  },
  'against-the-live-object': {
    old: [deployment('web', {}, marked({ 'update-strategy': 'always-replace' }))],
    new: [deployment('web', {}, marked({ 'update-strategy': 'always-replace' }))],
    args: ['--diff-against-last-applied=false'],
    expected: { 'Deployment/web': 'replace' },
  },
  'always-replace': {
    old: [
      service('web', {}, marked({ 'update-strategy': 'always-replace' })),
      configMap('same', {}, marked({ 'update-strategy': 'always-replace' })),
    ],
    new: [
      service('web', { ports: [{ port: 81 }] }, marked({ 'update-strategy': 'always-replace' })),
      configMap('same', {}, marked({ 'update-strategy': 'always-replace' })),
    ],
    expected: { 'Service/web': 'replace' },
  },
  'fallback-on-replace': {
    old: [deployment('web'), configMap('plain', { a: '1' })],
    new: [reselected(), configMap('plain', { a: '2' })],
    drift: patch('deployment/web', { metadata: { annotations: { 'deployment.kubernetes.io/revision': '4' } } }),
    args: ['--apply-default-update-strategy=fallback-on-replace'],
    expected: { 'Deployment/web': 'replace', 'ConfigMap/plain': 'update' },
  },
  'skip-update': {
    old: [configMap('seed', { a: '1' })],
    new: [configMap('seed', { a: '2' }, marked({ 'update-strategy': 'skip' }))],
    expected: {},
    problems: ['kapp-skips-update'],
    sendsNothing: true,
  },
  'unknown-strategy': {
    old: [configMap('one', { a: '1' })],
    new: [configMap('one', { a: '2' }, marked({ 'update-strategy': 'replace' }))],
    fails: true,
    expected: { 'ConfigMap/one': 'update rejected' },
    problems: ['kapp-refuses'],
  },
  'create-falls-back-on-update': {
    old: [configMap('first')],
    drift: (work) => work.apply([configMap('a', { by: 'hand' }), configMap('b', { by: 'hand' })]),
    new: [
      configMap('first'),
      configMap('a', { by: 'kapp' }, marked({ 'create-strategy': 'fallback-on-update' })),
      configMap('b', { by: 'kapp' }, marked({ 'create-strategy': 'fallback-on-update-or-noop' })),
    ],
    args: ['--existing-non-labeled-resources-check=false'],
    expected: { 'ConfigMap/a': 'update', 'ConfigMap/b': 'update' },
  },
  'create-finds-the-object': {
    old: [configMap('first')],
    drift: (work) => work.apply([configMap('a', { by: 'hand' })]),
    new: [configMap('first'), configMap('a', { by: 'kapp' })],
    args: ['--existing-non-labeled-resources-check=false'],
    fails: true,
    expected: { 'ConfigMap/a': 'create rejected' },
  },
  'adopts-an-unlabelled-object': {
    drift: (work) => work.apply([service('web', {}, { annotations: { note: 'lost' } })]),
    new: [service('web')],
    expected: { 'Service/web': 'update' },
  },
  'owned-by-another-app': {
    files: { 'other/all.yaml': [configMap('shared')] },
    drift: deployAs('other', 'other'),
    new: [configMap('shared'), configMap('mine')],
    fails: true,
    expected: { 'ConfigMap/shared': 'update not-reached', 'ConfigMap/mine': 'create not-reached' },
    problems: ['ownership'],
  },
  'ownership-overridden': {
    files: { 'other/all.yaml': [configMap('shared')] },
    drift: deployAs('other', 'other'),
    new: [configMap('shared')],
    args: ['--dangerous-override-ownership-of-existing-resources'],
    expected: { 'ConfigMap/shared': 'update' },
  },
  'exists-and-noop': {
    files: { 'other/all.yaml': [configMap('theirs', { a: '1' })] },
    old: [configMap('frozen', { a: '1' })],
    drift: deployAs('other', 'other'),
    new: [
      configMap('theirs', { a: '2' }, marked({ exists: '' })),
      configMap('frozen', { a: '2' }, marked({ noop: '' })),
      configMap('never', {}, marked({ noop: '' })),
    ],
    expected: {},
    sendsNothing: true,
  },
  'nonce-and-renewal': {
    old: [
      configMap('always', {}, marked({ nonce: '' })),
      configMap('due', {}, marked({ 'renew-duration': '1ms' })),
      configMap('fresh', {}, marked({ 'renew-duration': '24h' })),
    ],
    get new() {
      return this.old;
    },
    expected: { 'ConfigMap/always': 'update', 'ConfigMap/due': 'update' },
  },
  'versioned-changes': {
    old: [
      configMap('settings', { a: '1' }, versioned()),
      secret('login', { password: 'CANARY-one' }, versioned()),
      consumer(),
    ],
    new: [
      configMap('settings', { a: '2' }, versioned()),
      secret('login', { password: 'CANARY-one' }, versioned()),
      consumer(),
    ],
    expected: { 'ConfigMap/settings-ver-2': 'create', 'Deployment/web': 'update' },
  },
  'versioned-prunes-and-goes': {
    files: Object.fromEntries(
      [2, 3].map((n) => [
        `v${n}/all.yaml`,
        [configMap('settings', { a: `${n}` }, versioned()), secret('login', { n: `${n}` }, versioned())],
      ]),
    ),
    old: [configMap('settings', { a: '1' }, versioned()), secret('login', { n: '1' }, versioned())],
    drift: edits(deployAs('app', 'v2'), deployAs('app', 'v3')),
    new: [configMap('settings', { a: '4' }, versioned({ 'num-versions': '2' }))],
    expected: {
      'ConfigMap/settings-ver-4': 'create',
      'ConfigMap/settings-ver-1': 'delete',
      ...Object.fromEntries([1, 2, 3].map((n) => [`Secret/login-ver-${n}`, 'delete'])),
    },
  },
  'versioned-keeps-original-and-explicit-references': {
    old: [configMap('settings', { a: '1' })],
    new: [
      configMap('settings', { a: '1' }, versioned({ 'versioned-keep-original': '' })),
      configMap(
        'reader',
        {},
        versioned({ 'versioned-explicit-ref.login': '{ "name": "login", "kind": "Secret", "apiVersion": "v1" }' }),
      ),
      secret('login', { password: 'CANARY-two' }, versioned()),
      consumer(marked({ 'versioned-explicit-ref': 'apiVersion: v1\nkind: ConfigMap\nname: settings' })),
    ],
    expected: {
      'ConfigMap/settings': 'update',
      'ConfigMap/settings-ver-1': 'create',
      'ConfigMap/reader-ver-1': 'create',
      'Secret/login-ver-1': 'create',
      'Deployment/web': 'create',
    },
  },
  'config-rebase-rules': {
    old: [configMap('one', { a: '1', gone: '1' }), configMap('two', { a: '1' }), deployment('web')],
    drift: edits(
      patch('configmap/one', {
        metadata: { annotations: { 'ops/a': '1', 'ops/b': '2', other: '3' } },
        data: { live: '1' },
      }),
      patch('configmap/two', { data: { live: '1' } }),
      (work) => work.kubectl(['set', 'image', 'deployment/web', 'main=registry.example/app:hotfix']),
    ),
    new: [
      config({
        rebaseRules: [
          {
            path: ['metadata', 'annotations', { regex: '^ops/' }],
            type: 'copy',
            sources: ['existing'],
            resourceMatchers: ALL,
          },
          {
            paths: [['data', 'live']],
            type: 'copy',
            sources: ['new', 'existing'],
            resourceMatchers: [
              {
                andMatcher: {
                  matchers: [
                    { hasNamespaceMatcher: {} },
                    { notMatcher: { matcher: { emptyFieldMatcher: { path: ['data', 'gone'] } } } },
                  ],
                },
              },
            ],
          },
          {
            path: ['data', 'gone'],
            type: 'remove',
            resourceMatchers: [{ apiGroupKindMatcher: { apiGroup: '', kind: 'ConfigMap' } }],
          },
          { path: ['data', 'a'], type: 'remove' },
          {
            path: ['data', 'a'],
            type: 'remove',
            resourceMatchers: [{ customResourceMatcher: {} }, { hasAnnotationMatcher: { keys: ['absent'] } }],
          },
          {
            path: ['spec', 'template', 'spec', 'containers', { allIndexes: true }, 'image'],
            type: 'copy',
            sources: ['existing', 'new'],
            resourceMatchers: [{ anyMatcher: { matchers: ofKind('apps/v1', 'Deployment') } }],
          },
        ],
      }),
      configMap('one', { a: '2', gone: '1' }),
      configMap('two', { a: '2' }),
      deployment('web', { replicas: 3 }),
    ],
    expected: { 'ConfigMap/one': 'update', 'ConfigMap/two': 'update', 'Deployment/web': 'update' },
  },
  'config-in-a-config-map': {
    old: [service('web'), configMap('settings', { a: '1' }, versioned())],
    new: [
      configMap(
        'rules',
        {
          'config.yml': JSON.stringify(
            config({
              additionalLabels: { team: 'shop' },
              ownershipLabelRules: [{ path: ['metadata', 'annotations'], resourceMatchers: ofKind('v1', 'Service') }],
              labelScopingRules: [
                { path: ['data'], resourceMatchers: [{ hasAnnotationMatcher: { keys: ['never'] } }] },
              ],
              templateRules: [
                {
                  resourceMatchers: ofKind('v1', 'ConfigMap'),
                  affectedResources: {
                    objectReferences: [
                      { path: ['data'], nameKey: 'from', resourceMatchers: ofKind('v1', 'ConfigMap') },
                    ],
                  },
                },
              ],
            }),
          ),
        },
        { labels: { 'kapp.k14s.io/config': '' } },
      ),
      service('web'),
      configMap('settings', { a: '1' }, versioned()),
      configMap('pointer', { from: 'settings' }),
    ],
    args: ['--default-label-scoping-rules=false'],
    expected: {
      'ConfigMap/rules': 'create',
      'ConfigMap/pointer': 'create',
      'ConfigMap/settings-ver-2': 'create',
      'Service/web': 'update',
    },
  },
  'ytt-rule': {
    needs: 'ytt',
    old: [configMap('one', { a: '1' })],
    new: [
      config({ rebaseRules: [{ ytt: { overlayContractV1: { 'overlay.yml': YTT_RULE } }, resourceMatchers: ALL }] }),
      configMap('one', { a: '2' }),
    ],
    expected: { 'ConfigMap/one': 'update' },
  },
  'generated-secrets-stay': {
    old: [account()],
    drift: patch('serviceaccount/robot', {
      secrets: [{ name: 'robot-token-abc' }, { name: 'by-hand' }, { name: 'robot-dockercfg-abc' }],
      imagePullSecrets: [{ name: 'robot-dockercfg-abc' }],
    }),
    new: [{ ...account({ labels: { tier: 'back' } }), imagePullSecrets: [{ name: 'registry' }] }],
    expected: { 'ServiceAccount/robot': 'update' },
  },
  'api-version-moves': {
    old: [autoscaler('autoscaling/v1')],
    new: [autoscaler('autoscaling/v2')],
    expected: { 'HorizontalPodAutoscaler/web': 'update' },
  },
  'definition-and-its-object': {
    new: [widget('order.kplan.test', { size: 2 }), widgets('order.kplan.test')],
    args: ['--wait=true', '--wait-check-interval=200ms'],
    expected: { 'CustomResourceDefinition/widgets.order.kplan.test': 'create', 'Widget/one': 'create' },
  },
  'unknown-kind': {
    old: [configMap('one', { a: '1' })],
    new: [configMap('one', { a: '2' }), widget('absent.kplan.test', {})],
    fails: true,
    expected: { 'ConfigMap/one': 'update not-reached', 'Widget/one': 'create not-reached' },
    problems: ['missing-kind'],
  },
  'refusal-stops-later-waves': {
    old: [{ ...configMap('fixed', { a: '1' }), immutable: true }, deployment('web')],
    new: [deployment('web', { replicas: 2 }), { ...configMap('fixed', { a: '2' }), immutable: true }],
    fails: true,
    expected: { 'ConfigMap/fixed': 'update rejected', 'Deployment/web': 'update not-reached' },
  },
  'refusal-stops-only-dependants': {
    old: [deployment('web'), service('gone')],
    new: [
      reselected(marked({ 'change-group': 'shop.example/{name}' })),
      configMap('after', {}, marked({ 'change-rule': 'upsert after upserting shop.example/web' })),
      configMap('free'),
    ],
    args: ['--exit-early-on-apply-error=false', '--apply-timeout=1s'],
    fails: true,
    expected: {
      'Deployment/web': 'update rejected',
      'ConfigMap/after': 'create not-reached',
      'ConfigMap/free': 'create',
      'Service/gone': 'delete',
    },
  },
  'rules-make-a-cycle': {
    new: ['a', 'b'].map((name, index) =>
      configMap(name, {}, marked({ 'change-group': name, 'change-rule': `upsert after upserting ${'ba'[index]}` })),
    ),
    fails: true,
    expected: { 'ConfigMap/a': 'create not-reached', 'ConfigMap/b': 'create not-reached' },
    problems: ['kapp-refuses'],
  },
  'patch-deletes-nothing': {
    old: [configMap('one', { a: '1' }), configMap('two')],
    new: [configMap('one', { a: '2' })],
    args: ['--patch'],
    expected: { 'ConfigMap/one': 'update' },
  },
  'filters-narrow-both-sides': {
    old: [configMap('web-old'), configMap('db-old'), service('web')],
    new: [configMap('web-new'), configMap('db-new')],
    args: ['--filter-kind=ConfigMap', '--filter-name=web%'],
    expected: { 'ConfigMap/web-new': 'create', 'ConfigMap/web-old': 'delete' },
  },
  'into-a-new-namespace': {
    old: [configMap('one')],
    new: [configMap('one'), { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'kapp-elsewhere' } }],
    args: [
      '--into-ns=kapp-elsewhere',
      '--filter={"not":{"resource":{"kindNamespaces":["ConfigMap/into-a-new-namespace"]}}}',
    ],
    expected: { 'ConfigMap/one': 'create', 'Namespace/kapp-elsewhere': 'create' },
  },
  'namespace-of-the-app-is-missing': {
    new: [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'kapp-home' } }],
    args: ['--app-namespace=kapp-home'],
    fails: true,
    expected: { 'Namespace/kapp-home': 'create not-reached' },
  },
  'allow-check': {
    new: [configMap('one', {}, { namespace: 'default' })],
    args: ['--allow-check'],
    fails: true,
    expected: { 'ConfigMap/one': 'create not-reached' },
    problems: ['kapp-refuses'],
  },
  'empty-input': {
    old: [configMap('one')],
    new: [],
    fails: true,
    expected: { 'ConfigMap/one': 'delete not-reached' },
    problems: ['kapp-refuses'],
  },
  'app-by-label': {
    old: [configMap('one', { a: '1' }), service('web')],
    new: [configMap('one', { a: '2' })],
    installArgs: ['-a', 'label:shop.example/app=front'],
    args: ['-a', 'label:shop.example/app=front'],
    expected: { 'ConfigMap/one': 'update', 'Service/web': 'delete' },
  },
  'app-renamed': {
    old: [configMap('one'), configMap('two')],
    new: [configMap('one')],
    args: ['-a', 'renamed', '--prev-app', 'app'],
    expected: { 'ConfigMap/two': 'delete' },
  },
  'deploy-leaves-what-controllers-made': {
    old: [configMap('one'), configMap('two')],
    drift: transient('made'),
    new: [configMap('one')],
    expected: { 'ConfigMap/two': 'delete' },
  },
  'delete-app': {
    old: [
      deployment('web'),
      secret('login', { password: 'CANARY-one' }),
      configMap('kept', {}, marked({ 'delete-strategy': 'orphan' })),
    ],
    drift: transient('claimed', marked({ 'owned-for-deletion': '' })),
    command: ['kapp', 'delete', '-a', 'app', '--yes', '--wait-check-interval=200ms'],
    expected: {
      'Deployment/web': 'delete',
      'Secret/login': 'delete',
      'ConfigMap/kept': 'orphan',
      'ConfigMap/claimed': 'delete',
    },
  },
};

/** The kapp folders of test/cases, whose results are kept too. */
export const CASES = {
  'kapp-rebases-service': { 'Service/web': 'update' },
  'kapp-custom-rebase-rule': { 'Deployment/web': 'update' },
  'kapp-orphans-and-deletes': {
    'ConfigMap/created': 'create',
    'ConfigMap/deleted': 'delete',
    'ConfigMap/orphaned': 'orphan',
  },
};
