// What no recording covers of Argo CD's syncs: when they start, their order, projects, deletion and destinations.
import fs from 'node:fs';
import { load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { render } from '../../../src/index.js';
import { argoRepository } from '../../support/argocd.js';
import {
  annotated,
  application,
  appliedBy,
  ARGO_DEFINITIONS,
  argoObject,
  argoSecret,
  argoSettings,
  FINALIZER,
  IN_CLUSTER,
  namespace,
  project,
  synced,
} from '../../support/argocd-objects.js';
import { REMOTE } from '../../support/flux-objects.js';
import { chartFiles } from '../../support/folders.js';
import { restore, runRecipe, useClusterWith } from '../../support/gitops.js';
import { configMap, deployment, secret, service } from '../../support/objects.js';
import { asReader } from '../../support/readers.js';
import { definition, widget } from '../../support/widgets.js';

const cluster = useClusterWith(ARGO_DEFINITIONS);
const repository = (base, live) => argoRepository(cluster, base, live);
const settings = (name, k = '1') => configMap(name, { k });
const inWave = (wave, object) => annotated(object, { 'sync-wave': wave });
const withOptions = (options, object) => annotated(object, { 'sync-options': options });
const BY_HAND = { syncPolicy: { automated: undefined } };
const claim = (name) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
});

/** Each Application, synced, with a ConfigMap of its name. */
function withOneEach(apps, live = [], base = {}) {
  const files = apps.map(({ metadata: { name } }) => [`${name}/all.yaml`, [settings(name)]]);
  return repository({ ...Object.fromEntries(files), ...base }, [
    ...apps.flatMap((app) => synced(app, [settings(app.metadata.name)])),
    ...live,
  ]);
}

const editing = (work, ...names) =>
  names.forEach((name) => work.write({ [`${name}/all.yaml`]: [settings(name, '2')] }));

test('the merge is kept apart from drift, with any credentials, and under the rules of the base', async () => {
  const [drifted, ...itsOwn] = synced(application('drifted'), [settings('drifted', 'by hand')], {
    status: 'OutOfSync',
  });
  const stated = annotated(application('stated'), { 'manifest-generate-paths': '.' });
  const work = await withOneEach(
    [application('a'), application('b'), application('elsewhere', { source: { targetRevision: 'other' } })],
    [drifted, ...itsOwn, ...synced(stated, [settings('stated', 'by hand')], { status: 'OutOfSync' })],
    {
      'drifted/all.yaml': [settings('drifted')],
      'stated/all.yaml': [settings('stated')],
      'kplan.yaml': { failOn: ['update'] },
    },
  );
  await work.kubectl(['patch', 'configmap', 'b', '-n', 'shop', '-p', '{"data":{"k":"unseen"}}']);
  editing(work, 'a', 'elsewhere');
  work.write({ 'kplan.yaml': {} });
  expect(await work.planned()).toMatchObject({ told: ['update a', 'update drifted'], status: 4 });
  expect((await work.planned(['--app', 'b'])).told).toEqual(['update b']);
  await expect(work.planned(['--app', 'c'])).rejects.toThrow('no Application has that name');
  await expect(work.planned(['--base', 'origin/main', '--destination', 'x'])).rejects.toThrow(
    '--destination cannot be',
  );

  const { env } = await asReader(work, 'cluster');
  expect((await work.planned([], { env })).changes.a).toMatchObject({
    unit: 'Application argocd/a',
    evidence: 'local',
  });
  expect(await runRecipe(work, 'argocd-github-actions.yml', env.KUBECONFIG)).toEqual({
    statuses: [4, 0],
    comment: expect.stringContaining('Application argocd/a'),
  });
  await work.git('remote', 'set-url', 'origin', 'https://git.example/another.git');
  await expect(work.planned()).rejects.toMatchObject({ code: 'no-source' });
});

test('what waits for a sync is apart from the merge, and so are the children of a parent that waits', async () => {
  const window = { kind: 'deny', schedule: '* * * * *', duration: '1h', applications: ['frozen'] };
  const child = (name) => application('child', { source: { path: name } });
  const [liveChild, ...ofChild] = synced(child('child'), [settings('child')]);
  const work = await withOneEach(
    [application('auto'), application('manual', BY_HAND), application('frozen')],
    [
      project('default', { syncWindows: [window] }),
      ...synced(application('parent', BY_HAND), [liveChild]),
      ...ofChild,
      ...synced(application('careful'), [settings('first'), withOptions('Prune=confirm', inWave(1, claim('data')))]),
    ],
    {
      'parent/all.yaml': [child('child')],
      'child/all.yaml': [settings('child')],
      'next/all.yaml': [settings('successor')],
    },
  );
  editing(work, 'auto', 'manual', 'frozen');
  work.write({
    'parent/all.yaml': [child('next')],
    'careful/all.yaml': [settings('first', '2'), inWave(2, settings('last'))],
  });
  const { made, told, codes, status } = await work.planned([], { failOn: ['loses-data'] });
  expect(told.toSorted()).toEqual([
    'create last (waiting)',
    'create successor (waiting)',
    'delete child (waiting)',
    'delete data (waiting)',
    'update auto',
    'update child (waiting)',
    'update first',
    'update frozen (waiting)',
    'update manual (waiting)',
  ]);
  expect([status, codes.toSorted()]).toEqual([4, ['sync-waits careful', 'sync-waits frozen']]);
  expect(made.targets.map(({ waitsForSync }) => waitsForSync)).toEqual([undefined, true]);
  const text = render(made, { format: 'text' });
  expect(text).toContain('Plan: 2 to update. Waiting for a sync: 2 to create, 3 to update, 2 to delete');
  expect(text).toMatch(/Loses data +PersistentVolumeClaim shop\/data.*, at the next sync/);
});

test('a wave waits for the one before, a failure runs the hooks for that, and a child of a lost wave is not synced', async () => {
  const needy = deployment('needy', { container: { envFrom: [{ configMapRef: { name: 'late' } }] } });
  const hook = (phase, name) => annotated(settings(name), { hook: phase });
  const work = await withOneEach([application('app'), application('other')]);
  const objects = (wave) => [
    ...[settings('app'), needy, settings('beside'), inWave(wave, settings('late'))],
    ...[
      inWave(2, application('child')),
      hook('PreSync', 'before'),
      hook('PostSync', 'after'),
      hook('SyncFail', 'alarm'),
    ],
    ...[hook('Skip', 'skipped'), configMap('test', {}, { annotations: { 'helm.sh/hook': 'test' } })],
  ];
  const after = async (files) => {
    work.write({ 'child/all.yaml': [settings('grandchild')], ...files });
    const planned = await work.planned();
    return { ...planned, hooks: planned.made.targets[0].hooks.map(({ event, name }) => `${event} ${name}`) };
  };
  expect(await after({ 'app/all.yaml': objects(1) })).toMatchObject({
    status: 3,
    codes: ['missing-reference needy'],
    told: ['create beside', 'create needy', 'create late (not-reached)', 'create child (not-reached)'],
    hooks: ['PreSync before', 'SyncFail alarm'],
  });
  expect(await after({ 'app/all.yaml': objects(0) })).toMatchObject({
    status: 0,
    told: ['create beside', 'create late', 'create needy', 'create child', 'create grandchild'],
    hooks: ['PreSync before', 'PostSync after'],
  });
  // Argo CD tries again, so what another Application brings is there in time.
  const fromOther = await after({
    'app/all.yaml': [settings('app'), needy, inWave(1, settings('next'))],
    'other/more.yaml': [settings('late')],
  });
  expect(fromOther).toMatchObject({ status: 0, codes: [] });
});

test('nothing is applied where a kind is unknown, the project forbids an object, or all would be pruned', async () => {
  const strict = project('strict', { clusterResourceWhitelist: [], sourceRepos: ['https://git.example/*'] });
  const apps = ['unknown', 'skipping', 'user', 'provider', 'emptied'].map((name) => application(name));
  const work = await withOneEach(
    [...apps, application('limited', { project: 'strict' }), application('lost', { project: 'none' })],
    [
      strict,
      ...synced(application('foreign', { project: 'strict', source: { repoURL: 'git@git.example:fleet.git' } }), []),
    ],
  );
  editing(work, 'unknown', 'skipping', 'limited', 'lost', 'foreign');
  work.write({
    'unknown/more.yaml': [widget('nowhere.example', {}, 'stray')],
    'skipping/more.yaml': [withOptions('SkipDryRunOnMissingResource=true', widget('later.example', {}, 'hoped'))],
    'user/more.yaml': [widget('new.example', {}, 'defined')],
    'provider/more.yaml': [definition('new.example', {})],
    'limited/more.yaml': [namespace('own')],
    'emptied/all.yaml': '',
  });
  const { told, problems, status } = await work.planned();
  expect(status).toBe(3);
  expect(told.toSorted()).toEqual([
    'create defined',
    'create hoped',
    'create own (rejected)',
    'create stray (rejected)',
    'create widgets.new.example',
    'delete emptied (not-reached)',
    'update limited (not-reached)',
    'update skipping',
    'update unknown (not-reached)',
  ]);
  expect(problems.map(({ severity, code, object }) => `${severity} ${code} ${object.name}`).toSorted()).toEqual([
    'error missing-dependency lost',
    'error missing-kind stray',
    'error project-forbids foreign',
    'error project-forbids own',
    'error sync-refused emptied',
    'warning missing-kind hoped',
  ]);
});

test('a deleted Application takes its objects along only by its live finalizer, to any depth', async () => {
  const final = { finalizers: [FINALIZER] };
  const kept = [
    withOptions('Delete=false', settings('spared')),
    configMap('helm-kept', {}, { annotations: { 'helm.sh/resource-policy': 'keep' } }),
  ];
  const [inner, ...ofInner] = synced(application('inner', {}, final), [
    claim('data'),
    withOptions('Prune=false', settings('unpruned')),
    ...kept,
  ]);
  const [outer, ...ofOuter] = synced(application('outer', {}, final), [inner]);
  const [loose, ...ofLoose] = synced(application('loose'), [settings('stays')]);
  const work = await repository({ 'root/all.yaml': [settings('root'), application('outer'), application('loose')] }, [
    ...synced(application('root'), [settings('root'), outer, loose]),
    ...[...ofOuter, ...ofInner, ...ofLoose],
  ]);
  work.write({ 'root/all.yaml': [settings('root')] });
  const { told, changes } = await work.planned();
  expect(told.toSorted()).toEqual([
    ...['delete data', 'delete inner', 'delete loose', 'delete outer', 'delete unpruned'],
    ...['orphan helm-kept', 'orphan spared', 'orphan stays'],
  ]);
  expect(changes.data).toMatchObject({ effects: ['loses-data'], unit: 'Application argocd/inner' });
});

test('a rename is a deletion and a creation, and a parent that prunes itself takes all with it', async () => {
  const final = { finalizers: [FINALIZER] };
  const named = (name) => application(name, { source: { path: 'db' } }, final);
  const root = application('root', {}, final);
  const [db, ...ofDb] = synced(named('db'), [claim('data')]);
  const [{ status }, liveRoot, ...ofRoot] = synced(root, [root, db]);
  const work = await repository({ 'root/all.yaml': [root, named('db')], 'db/all.yaml': [claim('data')] }, [
    { ...liveRoot, status },
    ...ofRoot,
    ...ofDb,
  ]);
  work.write({ 'root/all.yaml': [root, named('database')] });
  const renamed = await work.planned();
  expect(renamed.told.toSorted()).toEqual(['create database', 'delete db', 'replace data']);
  expect(renamed.changes.data.effects).toEqual(['loses-data']);

  work.write({ 'root/all.yaml': [named('db')] });
  expect((await work.planned()).told.toSorted()).toEqual(['delete data', 'delete db', 'delete root']);
});

test('an object that moves, or that two Applications share, is told of', async () => {
  const strict = { syncPolicy: { syncOptions: ['FailOnSharedResource=true'] } };
  const work = await withOneEach([
    application('from'),
    application('to'),
    application('owner'),
    application('taker'),
    application('strict', strict),
  ]);
  work.write({
    'from/all.yaml': [settings('new')],
    'to/more.yaml': [settings('from')],
    'taker/more.yaml': [settings('owner')],
    'strict/more.yaml': [settings('taker')],
  });
  const { told, codes } = await work.planned();
  expect(told.toSorted()).toEqual(['create new', 'update from', 'update owner', 'update taker (rejected)']);
  expect(codes.toSorted()).toEqual(['may-be-recreated from', 'ownership taker', 'shared-object owner']);
});

test.each([[[]], [['ServerSideApply=true']]])(
  "with the options %j, the server's spelling starts no sync, and an empty selector does",
  async (syncOptions) => {
    const app = application('app', { syncPolicy: { syncOptions } });
    const container = { env: [], resources: { limits: { cpu: 1, memory: '1.5Gi' } }, ports: [{ containerPort: 80 }] };
    const policy = (peer) => ({
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      metadata: { name: 'policy' },
      spec: { podSelector: {}, ingress: [{ from: [{ podSelector: {}, ...peer }] }] },
    });
    const steady = [
      {
        ...deployment(
          'web',
          { container, pod: { nodeSelector: {}, tolerations: [], hostNetwork: false } },
          { labels: {} },
        ),
        status: {},
      },
      service('web'),
      secret('login', { password: 'CANARY' }),
      configMap('empty'),
      definition('steady.example', { size: { type: 'integer', default: 1 } }),
    ];
    const [live, ...applied] = synced(app, [...steady, policy()]);
    const work = await repository({}, [live]);
    const unmarked = applied.map((one) => (one.kind === 'CustomResourceDefinition' ? steady.at(-1) : one));
    const flags = ['--field-manager=argocd-controller', ...syncOptions.map(() => '--server-side')];
    await work.apply(unmarked, ...flags);
    const after = async (peer) => {
      work.write({ 'app/all.yaml': [...steady, policy(peer), annotated(settings('hook'), { hook: 'PreSync' })] });
      const { told, made } = await work.planned();
      return [told, made.targets[0].hooks.length];
    };
    expect(await after()).toEqual([[], 0]);
    expect(await after({ namespaceSelector: {} })).toEqual([['update policy'], 1]);
    await work.apply([appliedBy(app, policy({ namespaceSelector: {} }))], ...flags);
    expect(await after()).toEqual([['update policy'], 1]);
    expect((await work.planned([], { mode: 'three-way' })).told).toEqual(['update policy']);
    // The structured comparison fails on it, so not even the hook runs.
    expect(await after({ misspelled: true })).toEqual([['update policy (rejected)'], 1 - syncOptions.length]);
  },
);

test('a server-side comparison that is refused keeps the whole sync from starting', async () => {
  const fixed = (k) => ({ ...settings('fixed', k), immutable: true });
  const app = annotated(application('app'), { 'compare-options': 'ServerSideDiff=true' });
  const work = await repository({}, synced(app, [fixed('1')]));
  work.write({ 'app/all.yaml': [fixed('2'), settings('beside')] });
  expect(await work.planned()).toMatchObject({
    told: ['create beside (not-reached)', 'update fixed (rejected)'],
    codes: ['immutable-field fixed'],
  });
});

test('ignored fields start no sync, by pointer, by jq, by manager or by argocd-cm', async () => {
  const web = (name, image, replicas) => deployment(name, { replicas, container: { image } });
  const ignoring = (name, rule, syncOptions) =>
    application(name, {
      ignoreDifferences: [{ group: 'apps', kind: 'Deployment', ...rule }],
      syncPolicy: { syncOptions },
    });
  const byJq = { jqPathExpressions: ['.spec.template.spec.containers[] | select(.name == "main") | .image'] };
  const apps = [
    ignoring('jq', byJq),
    ignoring('manager', { managedFieldsManagers: ['on-call'] }, ['RespectIgnoreDifferences=true']),
    ignoring('other', { ...byJq, name: 'another' }, ['ServerSideApply=true']),
    annotated(ignoring('server', byJq), { 'compare-options': 'ServerSideDiff=true,IncludeMutationWebhook=true' }),
  ];
  const names = apps.map(({ metadata }) => metadata.name);
  const work = await repository(
    Object.fromEntries(names.map((name) => [`${name}/all.yaml`, [web(name, 'app:1', 1)]])),
    [
      argoSettings({ 'resource.customizations.ignoreDifferences.apps_Deployment': 'jsonPointers: [/spec/replicas]' }),
      ...apps.flatMap((app) => synced(app, [web(app.metadata.name, 'app:1', 1)])),
    ],
  );
  const template = { spec: { containers: [{ name: 'main', image: 'app:hotfix' }] } };
  const hotfixes = names.map((name) => ({ ...web(name), spec: { template } }));
  await work.apply(hotfixes, '--namespace=shop', '--server-side', '--force-conflicts', '--field-manager=on-call');
  for (const name of names) work.write({ [`${name}/all.yaml`]: [web(name, 'app:1', 2)] });
  expect((await work.planned()).told).toEqual(['update other']);

  work.write({ 'jq/more.yaml': [settings('a')], 'manager/more.yaml': [settings('b')] });
  const { changes } = await work.planned();
  const pathsOf = ({ fields }) => fields.map(({ path }) => path.split('.').at(-1));
  expect([pathsOf(changes.jq), changes.manager]).toEqual([['replicas', 'image'], undefined]);
});

test('removing an element of a set deletes its Application and its data, unless the policy or a generator stands in the way', async () => {
  const template = { metadata: { name: '{{name}}' }, spec: application('{{name}}', BY_HAND).spec };
  const setOf = (names, more = {}, generators = []) =>
    argoObject('ApplicationSet', 'fleet', {
      generators: [{ list: { elements: names.map((name) => ({ name })) } }, ...generators],
      template,
      ...more,
    });
  const work = await repository(
    { 'root/all.yaml': [setOf(['web', 'db'])], 'web/all.yaml': [settings('web')], 'new/all.yaml': [settings('fresh')] },
    [...synced(application('root'), [setOf(['web', 'db'])])],
  );
  const { uid } = (await work.get('applicationset', 'fleet', '-n', 'argocd')).metadata;
  const owner = {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'ApplicationSet',
    name: 'fleet',
    uid,
    controller: true,
    blockOwnerDeletion: true,
  };
  const generated = (name) => application(name, BY_HAND, { finalizers: [FINALIZER], ownerReferences: [owner] });
  await restore(cluster, [...synced(generated('web'), [settings('web')]), ...synced(generated('db'), [claim('data')])]);
  const after = async (...objects) => {
    work.write({ 'root/all.yaml': objects });
    const planned = await work.planned([], { failOn: ['loses-data'] });
    return { ...planned, told: planned.told.toSorted() };
  };
  expect(await after(setOf(['web', 'new']))).toMatchObject({
    status: 4,
    told: ['create fresh (waiting)', 'create new', 'delete data', 'delete db', 'update fleet'],
  });
  expect((await after(setOf(['web'], { syncPolicy: { applicationsSync: 'create-update' } }))).told).toEqual([
    'update fleet',
  ]);
  const asking = await after(setOf(['web'], {}, [{ pullRequest: {} }]));
  expect([asking.told, asking.made.targets[0].unchecked[0].what]).toEqual([
    ['update fleet'],
    'the pullRequest generator of ApplicationSet argocd/fleet',
  ]);
  expect(await after(setOf(['web'], {}, [{ matrix: { generators: [] } }]))).toMatchObject({
    status: 3,
    told: ['update fleet'],
    codes: ['build-failed fleet'],
  });
  expect((await after(setOf(['web', 'web', 'db']))).codes).toEqual(['duplicate-object web']);
  expect((await after(settings('instead'))).told).toEqual([
    'create instead',
    'delete data',
    'delete db',
    'delete fleet',
    'delete web',
    'delete web',
  ]);
});

test('other clusters are reached by their live Secrets or by a context, and those with one plan are grouped', async () => {
  const { clusters, users } = load(fs.readFileSync(cluster.writeKubeconfig({ as: 'planner' }), 'utf8'));
  const [{ cluster: endpoint }] = clusters;
  const tlsClientConfig = {
    caData: endpoint['certificate-authority-data'] ?? fs.readFileSync(endpoint['certificate-authority'], 'base64'),
  };
  const registered = (name, server, config) =>
    argoSecret('cluster', name, { name, server, config: JSON.stringify(config) }, { tier: 'edge' });
  const plugin = {
    execProviderConfig: { command: 'touch', args: ['ran'], apiVersion: 'client.authentication.k8s.io/v1beta1' },
  };
  const set = argoObject('ApplicationSet', 'edge', {
    goTemplate: true,
    generators: [{ clusters: { selector: { matchLabels: { tier: 'edge' } } } }],
    template: {
      metadata: { name: 'agent-{{.name}}' },
      spec: application('agent', { destination: { name: '{{.name}}', namespace: 'shop' } }).spec,
    },
  });
  const moving = (destination) => application('moving', { destination: { ...destination, namespace: 'shop' } });
  const [liveMoving, ...ofMoving] = synced(moving({ server: IN_CLUSTER }), [settings('left')]);
  const work = await repository(
    {
      'agent/all.yaml': [settings('agent'), secret('login', { password: 'CANARY' })],
      'moving/all.yaml': [settings('left')],
    },
    [
      ...synced(application('root'), [liveMoving]),
      ...ofMoving,
      registered('one', endpoint.server.replace('127.0.0.1', 'localhost'), {
        bearerToken: users[0].user.token,
        tlsClientConfig: { ...tlsClientConfig, serverName: '127.0.0.1' },
      }),
      registered('two', endpoint.server, {}),
      registered('three', 'https://127.0.0.1:1', plugin),
    ],
  );
  work.write({ 'root/all.yaml': [set, moving({ server: IN_CLUSTER })] });
  const statesOf = ({ made }) =>
    made.targets
      .slice(1)
      .map(({ cluster: name, complete }) => `${name} ${complete}`)
      .toSorted();
  const partial = await work.planned();
  expect([partial.status, statesOf(partial)]).toEqual([1, ['one true', 'three false', 'two true']]);
  expect(partial.problems.at(-1).hint).toContain('--destination three=CONTEXT');
  expect(fs.readdirSync(work.dir)).not.toContain('ran');

  const mapping = ['--destination', `three=${partial.made.targets[0].cluster}`];
  const whole = await work.planned(mapping);
  expect(render(whole.made, { format: 'text' })).toMatch(/3 clusters: one, three, two/);

  const unreviewed = registered('four', 'https://127.0.0.1:2', {});
  work.write({ 'root/all.yaml': [set, unreviewed, moving({ name: 'two' })] });
  expect((await work.planned(mapping)).codes.toSorted()).toEqual([
    'objects-stranded moving',
    'unknown-input agent-four',
  ]);
});

test("an edit to a cluster's Secret reaches the Applications that it strands", async () => {
  const registered = (fields) => argoSecret('cluster', 'own', { name: 'own', server: IN_CLUSTER, ...fields });
  const byName = application('by-name', { destination: { name: 'own', namespace: 'shop' } });
  const work = await withOneEach([byName, application('by-server')], synced(application('root'), [registered()]), {
    'root/all.yaml': [registered()],
  });
  const codesWith = async (...objects) => {
    work.write({ 'root/all.yaml': [...objects, settings('kept')] });
    return (await work.planned()).codes.toSorted();
  };
  expect(await codesWith(registered({ config: '{}' }))).toEqual([]);
  expect(await codesWith()).toEqual(['missing-dependency by-name']);
  expect(await codesWith(registered({ name: 'renamed' }))).toEqual(['missing-dependency by-name']);
  expect(await codesWith(registered({ namespaces: 'argocd' }))).toEqual([
    'project-forbids by-name',
    'project-forbids by-server',
    'project-forbids root',
  ]);
});

test.each([
  ['narrows', [project('own', { sourceRepos: ['https://other.example/*'] })], 'update own', 'project-forbids root'],
  ['deletes', [], 'delete own', 'missing-dependency root'],
])('an Application that %s its own project makes that sync, and no other', async (_, objects, change, code) => {
  const managed = [project('own'), settings('kept')];
  const work = await repository({ 'root/all.yaml': managed }, synced(application('root', { project: 'own' }), managed));
  work.write({ 'root/all.yaml': [...objects, settings('kept')] });
  const { told, codes, problems, status } = await work.planned();
  expect({ told, codes, status }).toEqual({ told: [change], codes: [code], status: 3 });
  expect(problems[0].message).toMatch(/^once it has applied this merge, /);
});

describe('an Application that manages its own spec', () => {
  const root = (spec) => application('root', spec);
  const NO_PRUNING = { syncPolicy: { automated: { prune: false } } };
  const IGNORING = { ignoreDifferences: [{ group: 'argoproj.io', kind: 'Application', jsonPointers: ['/spec'] }] };

  /** It holds itself, the ConfigMap "own" and a child, which holds two more. */
  function bootstrapped() {
    const ofChild = [settings('kept'), settings('gone')];
    const [liveChild, ...applied] = synced(application('child'), ofChild);
    const ofRoot = [root(), application('child'), settings('own')];
    const [liveRoot] = synced(root(), ofRoot);
    const [, ...ofLiveRoot] = synced(root(), [liveRoot, liveChild, settings('own')]);
    const base = { 'root/all.yaml': ofRoot, 'copy/all.yaml': ofRoot, 'child/all.yaml': ofChild };
    return repository(base, [...ofLiveRoot, ...applied]);
  }

  test.each([
    ['its automation off', BY_HAND, []],
    ['its pruning off', NO_PRUNING, []],
    ['a blind eye to itself', IGNORING, []],
    ['to a folder that is not there', { source: { path: 'rot' } }, ['build-failed root']],
  ])('makes the sync that turns %s under the live one', async (_, spec, codes) => {
    const work = await bootstrapped();
    work.write({ 'root/all.yaml': [root(spec), application('child')] });
    expect(await work.planned()).toMatchObject({ told: ['delete own', 'update root'], codes });
  });

  test('may turn the pruning of a child off too late', async () => {
    const work = await bootstrapped();
    const ofRoot = [root(), application('child', NO_PRUNING), settings('own')];
    work.write({ 'root/all.yaml': ofRoot, 'child/all.yaml': [settings('kept')] });
    expect(await work.planned()).toMatchObject({
      told: ['orphan gone', 'update child'],
      codes: ['may-be-pruned gone'],
    });
  });

  test('is named if it moves to a folder that moves it back', async () => {
    const work = await bootstrapped();
    work.write({ 'root/all.yaml': [root({ source: { path: 'copy' } }), application('child'), settings('own')] });
    await expect(work.planned()).rejects.toThrow(/^Argo CD would still be changing .*Application argocd\/root/);
  });
});

test('an Application that locks itself out is shown once, beside a sync that waits', async () => {
  const work = await repository({ 'root/all.yaml': [project('own')], 'manual/all.yaml': [project('other')] }, [
    ...synced(application('root', { project: 'own' }), [project('own')]),
    ...synced(application('manual', BY_HAND), [project('other')]),
  ]);
  work.write({
    'root/all.yaml': [project('own', { sourceRepos: ['https://other.example/*'] })],
    'manual/all.yaml': [project('other', { description: 'edited' })],
  });
  const { made, codes } = await work.planned();
  expect(made.targets.map(({ changes }) => changes.map(({ name }) => name))).toEqual([['own'], ['other']]);
  expect(codes).toEqual(['project-forbids root']);
});

test('the settings are followed: label tracking, exclusions and impersonation', async () => {
  const accounts = [{ server: '*', namespace: '*', defaultServiceAccount: 'syncer' }];
  const work = await repository({}, [
    argoSettings({
      'application.resourceTrackingMethod': 'label',
      'application.sync.impersonation.enabled': 'true',
      'resource.exclusions': '- { apiGroups: [""], kinds: [Secret] }',
    }),
    project('default', { destinationServiceAccounts: accounts }),
    ...synced(application('app', { source: { repoURL: REMOTE.replace(/\.git$/, ''), targetRevision: 'HEAD' } }), []),
  ]);
  work.write({ 'app/all.yaml': [settings('labelled'), secret('excluded')] });
  const { told, codes, changes } = await work.planned();
  expect([told, codes]).toEqual([['create labelled (rejected)'], ['permission-denied labelled']]);
  expect(changes.labelled.after.metadata).toMatchObject({ labels: { 'app.kubernetes.io/instance': 'app' } });
});

test('a schema that Helm would have to fetch is listed as unchecked', async () => {
  const work = await repository({}, synced(application('site'), []));
  work.write({
    ...chartFiles('site', [settings('site')]),
    'site/values.schema.json': '{"$ref": "http://127.0.0.1:1/schema.json"}',
  });
  const { told, made } = await work.planned();
  expect(told).toEqual(['create site']);
  expect(made.targets[0].unchecked).toMatchObject([{ what: 'whether the values fit the schemas of the chart site' }]);
});
