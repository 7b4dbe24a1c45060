// How Argo CD makes manifests, and what an unreviewed checkout cannot have kplan do.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { argoRepository } from '../../support/argocd.js';
import {
  application,
  ARGO_DEFINITIONS,
  argoSecret,
  argoSettings,
  FINALIZER,
  annotated,
  synced,
} from '../../support/argocd-objects.js';
import { chart, serveCharts } from '../../support/chart-repository.js';
import { REMOTE } from '../../support/flux-objects.js';
import { chartFiles, tempFolder } from '../../support/folders.js';
import { restore, useClusterWith } from '../../support/gitops.js';
import { configMap, deployment, secret } from '../../support/objects.js';

const cluster = useClusterWith(ARGO_DEFINITIONS);
const settings = (name, k = '1') => configMap(name, { k });
const SHOWING = `apiVersion: v1
kind: ConfigMap
metadata: { name: '{{ .Release.Name }}' }
data: { values: {{ toJson .Values | quote }} }
`;
const valuesOf = ({ after }) => JSON.parse(after.data.values);

/** The merge adds these Applications to a parent, with any further files. */
async function adding(base = {}, live = []) {
  const work = await argoRepository(cluster, base, [...synced(application('root'), []), ...live]);
  const added = (apps, files = {}, words = []) => {
    work.write({ 'root/all.yaml': apps, ...files });
    return work.planned(words);
  };
  return { ...work, added };
}

test('a folder is read as Argo CD reads it, links included', async () => {
  const work = await adding();
  work.write({
    'plain/a.yaml': [settings('top')],
    'plain/notes.yaml': 'not: an object',
    'plain/skipped.yaml': '# +argocd:skip-file-rendering\napiVersion: v1\nkind: {{ x }}\nmetadata: {}',
    'plain/below/b.yaml': [settings('below')],
    'deep/x/one.yml': [settings('one')],
    'deep/x/two.json': JSON.stringify(settings('two')),
    'deep/y/three.yml': [settings('three')],
    'common/c.yaml': [settings('linked')],
  });
  fs.symlinkSync('../common/c.yaml', path.join(work.dir, 'plain/c.yaml'));
  const directory = { recurse: true, include: '{*.yml,*.json}', exclude: 'y/*' };
  const apps = [application('plain'), application('deep', { source: { directory } })];
  const { told } = await work.added(apps);
  expect(told.toSorted()).toEqual(['deep', 'linked', 'one', 'plain', 'top', 'two'].map((name) => `create ${name}`));

  const outside = tempFolder({ 'a.yaml': [settings('CANARY')] });
  fs.symlinkSync(path.join(outside, 'a.yaml'), path.join(work.dir, 'plain/d.yaml'));
  const broken = await work.added([...apps, application('absent')], {
    'deep/x/one.yml': 'apiVersion: v1\nkind: [\nmetadata:',
  });
  expect([broken.status, broken.codes.toSorted()]).toEqual([
    3,
    ['build-failed absent', 'build-failed deep', 'build-failed plain'],
  ]);
});

test("a chart gets its values in Argo CD's order, and is reached only by the files that it reads", async () => {
  const helm = {
    valueFiles: ['values-$ARGOCD_APP_NAME.yaml', '/more/*.yaml', 'absent.yaml'],
    ignoreMissingValueFiles: true,
    values: 'unused: true',
    valuesObject: { inline: 'object', parameter: 'low' },
    parameters: [
      { name: 'parameter', value: 'a,b $OTHER$$ ${ARGOCD_APP_NAMESPACE}' },
      { name: 'text', value: '1', forceString: true },
      { name: 'list', value: '{1,2}' },
    ],
    fileParameters: [{ name: 'file', path: 'note.txt' }],
  };
  const apps = ['one', 'two'].map((name) => application(name, { source: { path: 'chart', helm } }));
  const work = await argoRepository(
    cluster,
    {
      ...chartFiles('chart', SHOWING, { values: { own: 'chart' } }),
      'chart/note.txt': 'note',
      'more/a.yaml': { glob: 'a' },
      'more/b.yaml': { glob: 'b' },
    },
    apps.flatMap((app) => synced(app, [])),
  );
  work.write({ 'chart/values-one.yaml': { own: 'file', inline: 'file' } });
  const { told, changes } = await work.planned();
  expect([told, valuesOf(changes.one)]).toEqual([
    ['create one'],
    { own: 'file', glob: 'b', inline: 'object', parameter: 'a,b $ shop', text: '1', list: [1, 2], file: 'note' },
  ]);
  work.write({ 'chart/.argocd-source-two.yaml': { path: 'other', helm: { releaseName: 'renamed', parameters: [] } } });
  expect(valuesOf((await work.planned()).changes.renamed).parameter).toBe('low');
  work.write({ 'chart/values-one.yaml': 'a: [' });
  expect((await work.planned()).problems[0].message).toContain('failed to parse chart/values-one.yaml');
});

test('random values and the commit are unknown, and secrets among the values are masked everywhere', async () => {
  const templates = [
    configMap('made', {
      random: '{{ randAlpha 9 }}',
      commit: '{{ .Values.commit }}',
      url: 'x{{ .Values.db.password }}',
      copy: '{{ .Values.seed }}',
    }),
    secret('login', { seed: '{{ .Values.seed }}' }),
  ];
  const helm = {
    values: 'db:\n  password: CANARY-inline\nseed: CANARY-seed-1234\n',
    parameters: [{ name: 'commit', value: '$ARGOCD_APP_REVISION_SHORT' }],
  };
  const work = await adding(chartFiles('app', templates));
  const { changes } = await work.added([
    application('app', { source: { helm }, syncPolicy: { automated: undefined } }),
  ]);
  expect(changes.made.unknown.toSorted()).toEqual(['/data/commit', '/data/random']);

  await restore(
    cluster,
    synced(application('app', { source: { helm } }), [secret('login', { seed: 'CANARY-seed-1234' })]),
  );
  const failing = await work.added([application('app', { source: { helm } })], {
    'app/templates/all.yaml': '{{ fail .Values.seed }}',
  });
  expect(failing.codes).toEqual(['build-failed app']);
});

test("repositories get Argo CD's live credentials, and only hosts that are known or allowed are contacted", async () => {
  const charts = [chart('cache', '1.0.0', SHOWING), chart('cache', '1.1.0', SHOWING, { values: { version: 'new' } })];
  const [known, inBase, stranger] = await Promise.all([
    serveCharts(charts, { login: 'bot:CANARY-login' }),
    serveCharts(charts),
    serveCharts(charts),
  ]);
  const umbrella = (repository) => ({
    apiVersion: 'v2',
    name: 'umbrella',
    version: '1.0.0',
    dependencies: [{ name: 'cache', version: '1.0.0', repository }],
  });
  const work = await adding({ 'umbrella/Chart.yaml': umbrella(inBase.url) }, [
    argoSecret('repo-creds', 'charts', { url: known.url, username: 'bot', password: 'CANARY-login' }),
  ]);
  const from = (name, repoURL) =>
    application(name, {
      sources: [
        { repoURL, chart: 'cache', targetRevision: '1.*', helm: { valueFiles: ['$own/values.yaml'] } },
        { repoURL: REMOTE, targetRevision: 'main', ref: 'own' },
      ],
    });
  const apps = [from('known', known.url), from('stranger', stranger.url), application('umbrella')];
  const refused = await work.added(apps, { 'values.yaml': { from: 'ref' } });
  expect([refused.status, refused.codes, stranger.requests]).toEqual([1, ['host-not-allowed stranger'], []]);
  expect(valuesOf(refused.changes.known)).toEqual({ version: 'new', from: 'ref' });
  expect(refused.changes.umbrella.kind).toBe('ConfigMap');
  const allowed = await work.added(apps, {}, ['--allow-host', new URL(stranger.url).host]);
  expect([allowed.status, stranger.logins]).toEqual([0, []]);

  const folder = tempFolder(chartFiles('cache', SHOWING, { values: { version: 'mapped' } }));
  const mapped = await work.added(apps, {}, ['--source', `${stranger.url}=${folder}`]);
  expect(valuesOf(mapped.changes.stranger).version).toBe('mapped');
});

test('the checkout can have nothing run, and no file of this machine read', async () => {
  const outside = path.join(tempFolder({ 'secret.yaml': { leak: 'CANARY' } }), 'secret.yaml');
  const work = await adding({
    ...chartFiles('chart', SHOWING),
    'chart/note.txt': '',
    'jsonnet/a.jsonnet': `importstr '${outside}'`,
    'plugin/a': '',
  });
  const withHelm = (name, helm) => application(name, { source: { path: 'chart', helm } });
  const { codes, told } = await work.added([
    withHelm('above', { valueFiles: [`../../../../../../..${outside}`] }),
    withHelm('parameter', { fileParameters: [{ name: `a=${outside},b`, path: 'note.txt' }] }),
    withHelm('release', { releaseName: '{{ env "HOME" | sha1sum }}' }),
    withHelm('scheme', { valueFiles: [`file://${outside}`] }),
    application('jsonnet'),
    application('plugin', { source: { plugin: {} } }),
  ]);
  expect(codes).toEqual([
    ...['build-failed above', 'unsupported-source jsonnet', 'build-failed parameter'],
    ...['unsupported-source plugin', 'build-failed release', 'unsupported-source scheme'],
  ]);
  expect(told).toHaveLength(6);
});

test('kustomize gets the overrides, and only those build options of the live argocd-cm that are safe', async () => {
  const charts = await serveCharts([chart('cache', '1.0.0', SHOWING, { values: { a: 'chart', b: 'chart' } })]);
  const helmCharts = [
    { name: 'cache', repo: charts.url, version: '1.0.0', releaseName: 'inflated', valuesInline: { b: 'inline' } },
  ];
  const plugin = {
    apiVersion: 'example.com/v1',
    kind: 'Run',
    metadata: { name: 'x', annotations: { 'config.kubernetes.io/function': 'exec: { path: ./run }' } },
  };
  const work = await adding({
    'edited/kustomization.yaml': {
      resources: ['a.yaml'],
      images: [{ name: 'registry.example/app', newName: 'mirror.example/app', newTag: '2' }],
    },
    'edited/a.yaml': [deployment('web')],
    'outer/kustomization.yaml': { resources: ['../common.yaml'] },
    'common.yaml': [settings('common')],
    'charted/kustomization.yaml': { helmCharts },
    'running/kustomization.yaml': { generators: ['run.yaml'] },
    'running/run.yaml': plugin,
  });
  const kustomize = {
    namePrefix: 'eu-',
    images: ['registry.example/app=*:3'],
    replicas: [{ name: 'web', count: 4 }],
    commonLabels: { of: '$ARGOCD_APP_NAME' },
  };
  const apps = [
    application('edited', { source: { kustomize } }),
    ...['outer', 'charted', 'running'].map((name) => application(name)),
  ];
  const plain = await work.added(apps);
  expect(plain.changes['eu-web'].after.spec).toMatchObject({
    replicas: 4,
    selector: { matchLabels: { of: 'edited' } },
    template: { spec: { containers: [{ image: 'mirror.example/app:3' }] } },
  });
  expect(plain.codes).toEqual(['build-failed charted', 'build-failed outer', 'build-failed running']);

  const options = {
    'kustomize.buildOptions':
      '--enable-helm --load-restrictor LoadRestrictionsNone --enable-alpha-plugins --enable-exec',
  };
  const asking = await work.added([...apps, argoSettings(options)]);
  expect([asking.codes.length, asking.made.targets[0].unchecked[0].what]).toEqual([
    3,
    expect.stringContaining('kustomize.buildOptions'),
  ]);
  await work.apply([argoSettings(options)]);
  const lifted = await work.added(apps);
  expect([lifted.codes, lifted.changes.common.action]).toEqual([['unsupported-source running'], 'create']);
  expect(valuesOf(lifted.changes.inflated)).toEqual({ a: 'chart', b: 'inline' });
});

test('a source that the merge leaves alone is read at the revision that the cluster has, for deletion hooks too', async () => {
  const farewell = annotated(settings('farewell'), { hook: 'PostDelete' });
  const work = await adding({
    'pinned/all.yaml': [settings('pinned')],
    'gone/all.yaml': [farewell],
    'root/all.yaml': [application('gone')],
  });
  const revision = (await work.git('rev-parse', 'HEAD')).stdout.trim();
  const pinned = (name, automated) =>
    application(name, { source: { path: 'pinned', targetRevision: 'stable' }, syncPolicy: { automated } });
  const finalizers = [FINALIZER, 'post-delete-finalizer.argocd.argoproj.io'];
  const [gone] = synced(application('gone', {}, { finalizers }), [], { revision });
  await work.kubectl(['delete', 'application', 'root', '-n', 'argocd']);
  await restore(cluster, [
    ...synced(application('root'), [gone]),
    ...synced(pinned('idle', {}), [], { revision }),
    ...synced(pinned('healing', { selfHeal: true }), [], { revision }),
  ]);
  work.remove('gone');
  const { told, made, changes } = await work.added(
    [settings('root')],
    { 'pinned/all.yaml': [settings('pinned', '2')] },
    ['--all'],
  );
  expect(told.toSorted()).toEqual(['create pinned', 'create root', 'delete gone']);
  expect(changes.pinned).toMatchObject({ unit: 'Application argocd/healing', after: { data: { k: '1' } } });
  expect(made.targets[0].hooks).toMatchObject([{ event: 'PostDelete', name: 'farewell' }]);
});
