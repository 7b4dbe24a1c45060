// What no recording covers: reach, sources, an unreviewed checkout, SOPS, accounts and remote clusters.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { archive, chart, serveCharts } from '../../support/chart-repository.js';
import {
  appliedBy,
  CHECKOUT_SOURCE,
  FLUX_DEFINITIONS,
  fluxObject,
  inventoryOf,
  kustomization,
} from '../../support/flux-objects.js';
import { chartFiles, tempFolder } from '../../support/folders.js';
import { checkout, plannedIn, restore, runRecipe, useClusterWith } from '../../support/gitops.js';
import { configMap, deployment, secret } from '../../support/objects.js';
import { asReader } from '../../support/readers.js';
import { definition, widget } from '../../support/widgets.js';

const cluster = useClusterWith(FLUX_DEFINITIONS);
const HERE = { namespace: 'flux-system' };
const settings = (name, data = { k: '1' }) => configMap(name, data, HERE);
const NAMESPACE = {
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name: 'flux-system', labels: { 'app.kubernetes.io/version': 'v2.9.4' } },
};

/** The Kustomization "root" reads the folder root/. `live` is what the cluster holds besides. */
async function repository(base = {}, live = []) {
  const root = live.some(({ metadata }) => metadata.name === 'root') ? [] : [kustomization('root', './root')];
  await restore(cluster, [NAMESPACE, CHECKOUT_SOURCE, ...root, ...live]);
  const work = await checkout(cluster, ({ write }) => write({ 'root/README': '', ...base }));
  return { ...work, planned: (words = [], options) => plannedIn(work, ['flux', ...words], options) };
}

/** A live Kustomization, with the objects that it has applied. */
async function applying(work, object, objects) {
  await work.apply(
    objects.map((one) => appliedBy(object.metadata.name, one)),
    '--server-side',
    '--field-manager=kustomize-controller',
    '--force-conflicts',
  );
  await work.kubectl([
    'patch',
    'kustomization',
    object.metadata.name,
    '-n',
    'flux-system',
    '--subresource=status',
    '--type=merge',
    '-p',
    JSON.stringify({ status: inventoryOf(objects) }),
  ]);
}

const release = (name, spec) => fluxObject('HelmRelease', name, { install: { disableWait: true }, ...spec });
const fromGit = (folder, more) => ({
  chart: { spec: { chart: folder, sourceRef: { kind: 'GitRepository', name: 'flux-system' }, ...more } },
});
const VALUED = [configMap('{{ .Release.Name }}-out', { value: '{{ .Values.value }}', chart: '{{ .Chart.Version }}' })];

test('the merge is kept apart from drift, with any credentials, and under the rules of the base', async () => {
  const [a, b] = ['a', 'b'].map((name) => kustomization(name, `./${name}`));
  const base = {
    'a/kustomization.yaml': { resources: ['../common/one.yaml'] },
    'common/one.yaml': [settings('one')],
    'b/two.yaml': [settings('two')],
    'kplan.yaml': { failOn: ['update'] },
  };
  const work = await repository(base, [a, b]);
  await applying(work, a, [settings('one')]);
  await applying(work, b, [settings('two')]);
  const byHand = await work.plan(['kubectl', 'delete', 'configmap', 'two', '-n', 'flux-system']);
  expect(byHand.target.problems).toMatchObject([
    { code: 'managed-elsewhere', message: expect.stringContaining('flux-system/b') },
  ]);
  await work.kubectl(['patch', 'configmap', 'two', '-n', 'flux-system', '-p', '{"data":{"k":"by hand"}}']);
  expect(await work.planned()).toMatchObject({ status: 0, told: [] });

  work.write({ 'common/one.yaml': [settings('one', { k: '2' })], 'kplan.yaml': { rules: [{ ignore: 'data' }] } });
  expect(await work.planned()).toMatchObject({ status: 4, told: ['update one'] });
  const { env } = await asReader({ ...work, namespace: 'default' }, 'cluster');
  const all = await work.planned(['--all'], { env, contexts: ['*'] });
  expect(all.changes.two).toMatchObject({ evidence: 'local', fields: [{ path: 'data.k', cause: 'drift-reverted' }] });
  expect((await work.kplan(['flux', 'a'])).stdout).toContain(
    '~ update ConfigMap flux-system/one  by Kustomization flux-system/a',
  );
  expect(await runRecipe(work, 'flux-github-actions.yml', env.KUBECONFIG)).toEqual({
    statuses: [4, 0],
    comment: expect.stringContaining('Kustomization flux-system/a'),
  });

  await work.git('commit', '--quiet', '--all', '--message=later');
  await work.git('update-ref', 'refs/remotes/origin/main', 'HEAD');
  await work.git('checkout', '--quiet', '--detach', 'HEAD~');
  expect((await work.planned()).codes).toEqual(['behind-base']);
  await work.git('remote', 'set-url', 'origin', 'git@git.example:fleet');
  expect((await work.planned([], { config: false })).status).toBe(0);
  await work.git('remote', 'set-url', 'origin', 'https://git.example/another.git');
  await expect(work.planned()).rejects.toMatchObject({ code: 'no-source' });
});

test('units are planned in an order that succeeds, and a failure costs only its own and its dependents', async () => {
  const group = 'ordered.example.com';
  const work = await repository();
  const child = (name, spec) => kustomization(name, `./${name}`, spec);
  work.write({
    'root/all.yaml': [
      child('a-user'),
      child('z-maker'),
      child('broken'),
      child('waiting', { dependsOn: [{ name: 'broken' }] }),
      child('orphaned', { path: './waiting', dependsOn: [{ name: 'absent' }], namePrefix: 'o-' }),
      child('paused', { suspend: true }),
      release('a-widgets', fromGit('widgets')),
    ],
    'a-user/widget.yaml': [{ ...widget(group, { size: 'big' }), metadata: { name: 'one', ...HERE } }],
    'z-maker/release.yaml': [release('z-crds', fromGit('crds'))],
    ...chartFiles('crds', [definition(group, { size: { type: 'string' } })]),
    ...chartFiles('widgets', [widget(group, {}, 'two')]),
    'broken/kustomization.yaml': { resources: ['absent.yaml'] },
    'waiting/one.yaml': [settings('late')],
  });
  const { status, told, codes } = await work.planned();
  expect([status, codes.toSorted()]).toEqual([
    3,
    ['build-failed broken', 'missing-dependency orphaned', 'reconciliation-stops waiting', 'suspended paused'],
  ]);
  expect(told).toEqual(
    expect.arrayContaining([`create widgets.${group}`, 'create one', 'create two', 'create late (not-reached)']),
  );
});

test('an object that moves is not taken for pruned, nor is anything of a Kustomization that cannot be read', async () => {
  const [a, b] = ['a', 'b'].map((name) => kustomization(name, `./${name}`));
  const work = await repository(
    { 'a/one.yaml': [settings('one')], 'a/two.yaml': [settings('two')], 'b/three.yaml': [settings('three')] },
    [a, b],
  );
  await applying(work, a, [settings('one'), settings('two')]);
  await applying(work, b, [settings('three')]);
  work.remove('a/two.yaml');
  work.write({ 'b/two.yaml': [settings('two')] });
  expect(await work.planned()).toMatchObject({ told: ['update two'], codes: ['may-be-recreated two'] });

  work.remove('b/two.yaml');
  work.write({ 'a/kustomization.yaml': { resources: ['https://unreviewed.example/one.yaml'] } });
  expect(await work.planned()).toMatchObject({ status: 1, told: [], codes: ['host-not-allowed a'] });
});

test('the checkout can have no file outside it read, no program run, and no host contacted unasked', async () => {
  const served = await serveCharts([chart('site', '1.0.0', VALUED)], {
    files: { '/remote.yaml': JSON.stringify(settings('remote')) },
  });
  const outside = tempFolder({
    'kustomization.yaml': { resources: ['x.yaml'] },
    'x.yaml': [settings('CANARY')],
    word: 'CANARY',
  });
  const login = secret('login', { username: 'CANARY-user', password: 'CANARY-password' }, HERE);
  const work = await repository({}, [login]);
  const marker = path.join(outside, 'ran');
  const generator = { apiVersion: 'builtin', kind: 'ConfigMapGenerator', metadata: { name: 'g' } };
  const annotations = { 'config.kubernetes.io/function': 'exec: {path: ./run}' };
  const attempts = {
    absolute: { resources: [outside] },
    climbing: { resources: [path.relative(path.join(work.dir, 'climbing'), outside)] },
    linked: { configMapGenerator: [{ name: 'l', files: ['link'] }] },
    plugin: { generators: [JSON.stringify({ ...generator, files: [`${outside}/word`] }, undefined, 1)] },
    fetching: {
      transformers: [
        JSON.stringify({ ...generator, kind: 'PatchTransformer', path: `${served.url}/patch` }, undefined, 1),
      ],
    },
    running: { generators: ['function.yaml'] },
  };
  for (const [name, content] of Object.entries(attempts)) work.write({ [`${name}/kustomization.yaml`]: content });
  fs.symlinkSync(path.join(outside, 'word'), path.join(work.dir, 'linked/link'));
  work.write({
    'running/function.yaml': { apiVersion: 'example.com/v1', kind: 'Run', metadata: { name: 'f', annotations } },
    'running/run': `#!/bin/sh\ntouch ${marker}\n`,
    'remote/kustomization.yaml': { resources: [`${served.url}/remote.yaml`] },
    'root/all.yaml': [
      ...[...Object.keys(attempts), 'remote'].map((name) => kustomization(name, `./${name}`)),
      fluxObject('HelmRepository', 'new', { url: served.url, secretRef: { name: 'login' } }),
      release('site', { chart: { spec: { chart: 'site', sourceRef: { kind: 'HelmRepository', name: 'new' } } } }),
    ],
    'kplan.yaml': { allowHosts: ['*'] },
  });
  const before = (await work.git('status', '--porcelain')).stdout;
  const refused = await work.planned();
  expect(refused.codes.toSorted()).toEqual([
    ...['absolute', 'climbing', 'linked', 'plugin', 'running'].map((name) => `build-failed ${name}`),
    'host-not-allowed remote',
    'host-not-allowed site',
    'unsupported-source fetching',
  ]);
  expect([served.requests, fs.existsSync(marker)]).toEqual([[], false]);

  const allowed = await work.planned(['--allow-host', '127.0.0.1']);
  expect(allowed.told).toEqual(expect.arrayContaining(['create remote', 'create site-out']));
  expect(served.logins).toEqual([]);
  expect((await work.git('status', '--porcelain')).stdout).toBe(before);
});

const digestOf = (bytes) => `sha256:${createHash('sha256').update(bytes).digest('hex')}`;

/** The files of a registry that holds these archives, by "repository:tag". */
function registryFiles(archives) {
  const files = {};
  for (const [reference, bytes] of Object.entries(archives)) {
    const [name, tag] = reference.split(':');
    const layers = [{ mediaType: 'application/vnd.cncf.helm.chart.content.v1.tar+gzip', digest: digestOf(bytes) }];
    const tags = [...JSON.parse(files[`/v2/${name}/tags/list?n=1000`] ?? '{"tags":[]}').tags, tag];
    files[`/v2/${name}/tags/list?n=1000`] = JSON.stringify({ tags });
    files[`/v2/${name}/manifests/${tag}`] = JSON.stringify({ layers });
    files[`/v2/${name}/blobs/${digestOf(bytes)}`] = bytes;
  }
  return files;
}

test('charts and manifests come from registries, artifacts, other revisions, generators and folders', async () => {
  const site = (version) => chart('site', version, VALUED).bytes;
  const files = {
    ...registryFiles({
      'site:1.0.0': site('1.0.0'),
      'site:1.1.0': site('1.1.0'),
      'site:2.0.0': site('2.0.0'),
      'config:latest': archive({ 'a.yaml': [settings('from-oci')] }),
    }),
    '/held.tar.gz': archive({ 'a.yaml': [settings('from-held')] }),
  };
  const { url } = await serveCharts([], { files });
  const registry = url.replace('http', 'oci');
  const held = {
    ...fluxObject('Bucket', 'held', {}),
    status: { artifact: { url: `${url}/held.tar.gz`, revision: 'sha256:1' } },
  };
  const work = await repository({ 'old/a.yaml': [settings('from-tag')] }, [
    fluxObject('HelmRepository', 'oci', { url: registry, type: 'oci', insecure: true }),
    held,
  ]);
  await work.git('tag', 'v1');
  work.remove('old');
  const reading = (name, kind, more) => kustomization(name, './', { sourceRef: { kind, name }, ...more });
  const copy = [{ from: '@git/parts/**', to: '@artifact/', exclude: ['skipped.yaml'] }];
  work.write({
    'parts/a.yaml': [settings('from-generator')],
    'parts/skipped.yaml': 'no object',
    ...chartFiles('charts/local', VALUED, { name: 'local' }),
    ...chartFiles('charts/outer', [], { name: 'outer' }),
    'charts/outer/Chart.yaml': {
      apiVersion: 'v2',
      name: 'outer',
      version: '3.0.0',
      dependencies: [{ name: 'local', version: '*', repository: 'file://../local' }],
    },
    'charts/prod.yaml': { local: { value: 'from-file' } },
    'root/all.yaml': [
      fluxObject('OCIRepository', 'site', { url: `${registry}/site`, insecure: true, ref: { semver: '1.x' } }),
      fluxObject('OCIRepository', 'config', { url: `${registry}/config`, insecure: true }),
      fluxObject('OCIRepository', 'mapped', { url: 'oci://elsewhere.example/x' }),
      fluxObject('GitRepository', 'pinned', { ...CHECKOUT_SOURCE.spec, ref: { tag: 'v1' } }),
      fluxObject('ArtifactGenerator', 'split', {
        sources: [{ alias: 'git', kind: 'GitRepository', name: 'flux-system' }],
        artifacts: [{ name: 'made', copy }],
      }),
      reading('config', 'OCIRepository'),
      reading('mapped', 'OCIRepository'),
      reading('held', 'Bucket'),
      reading('made', 'ExternalArtifact'),
      reading('pinned', 'GitRepository', { path: './old' }),
      release('by-ref', { chartRef: { kind: 'OCIRepository', name: 'site' } }),
      release('by-range', {
        chart: {
          spec: { chart: 'site', version: '>=1.0.0, <2.0.0', sourceRef: { kind: 'HelmRepository', name: 'oci' } },
        },
      }),
      release('with-files', fromGit('./charts/outer', { valuesFiles: ['charts/prod.yaml'] })),
      release('by-revision', fromGit('./charts/local', { reconcileStrategy: 'Revision' })),
    ],
  });
  const { problems, changes, made } = await work.planned([
    '--source',
    `flux-system/mapped=${tempFolder({ 'a.yaml': [settings('from-folder')] })}`,
  ]);
  expect(problems).toEqual([]);
  expect(
    Object.keys(changes)
      .filter((name) => name.startsWith('from-'))
      .toSorted(),
  ).toEqual(['folder', 'generator', 'held', 'oci', 'tag'].map((word) => `from-${word}`));
  const digest = digestOf(files['/v2/site/manifests/1.1.0']).slice(7, 19);
  expect(['by-ref', 'by-range', 'by-revision'].map((name) => changes[`${name}-out`].after.data.chart)).toEqual([
    `1.1.0+${digest}`,
    '1.1.0',
    '(known after apply)',
  ]);
  expect(changes['with-files-out'].after.data.value).toBe('from-file');
  expect(made.targets[0].releases.find(({ name }) => name === 'with-files').after.version).toBe('3.0.0+1');
});

// This key encrypts nothing but this test's files.
const AGE = {
  recipient: 'age1ar3phn6c0nmfglmt29q9nuytpyqunedy4ds32cecvyfzu40jd47swq500x',
  key: 'AGE-SECRET-KEY-1V0ZTNYDK8U37WQAFSRGW96A0JMGA3ZQMCJXPWQMMKPYLQUP8RPDS2XWK4F',
};

test('encrypted values are compared by their keys, unless sops is asked for', async () => {
  const app = kustomization('app', './app', { decryption: { provider: 'sops', secretRef: { name: 'age' } } });
  const work = await repository({}, [app, secret('age', { 'a.agekey': AGE.key }, HERE)]);
  const generated = secret('env-k9hfbmt2b5', { TOKEN: 'CANARY-token' }, HERE);
  const stored = ({ stringData, ...rest }) => ({
    ...rest,
    type: 'Opaque',
    data: Object.fromEntries(Object.entries(stringData).map(([key, value]) => [key, btoa(value)])),
  });
  await applying(
    work,
    app,
    [secret('login', { kept: 'CANARY-kept', edited: 'CANARY-old' }, HERE), generated].map(stored),
  );
  work.write({
    'app/kustomization.yaml': {
      namespace: 'flux-system',
      resources: ['login.yaml'],
      secretGenerator: [{ name: 'env', envs: ['app.env'] }],
    },
    'app/login.yaml': [
      { ...secret('login', { kept: 'CANARY-kept', edited: 'CANARY-new', added: 'CANARY-added' }), type: 'Opaque' },
    ],
    'app/app.env': 'TOKEN=CANARY-token\n',
  });
  const encrypt = (...words) => work.mustRun(['sops', '--encrypt', '--in-place', '--age', AGE.recipient, ...words]);
  await encrypt('--encrypted-regex', '^stringData$', 'app/login.yaml');
  await encrypt('app/app.env');

  const sealed = await work.planned();
  expect([sealed.status, sealed.told]).toEqual([0, ['update login']]);
  expect(sealed.changes.login).toMatchObject({
    fields: [{ path: 'data.added', cause: 'unknown' }],
    unverified: expect.stringContaining('encrypted'),
  });
  const opened = await work.planned(['--decrypt']);
  expect(opened.changes.login.fields.map((field) => field.path).toSorted()).toEqual(['data.added', 'data.edited']);
  const shown = await work.planned(['--decrypt'], { showSecrets: true });
  expect(Object.values(shown.changes).find(({ action }) => action === 'create').after.data).toEqual({
    TOKEN: btoa('CANARY-token'),
  });
});

test('a fault in the substitution of a decrypted text quotes none of it', async () => {
  const spec = { decryption: { provider: 'sops', secretRef: { name: 'age' } }, postBuild: { substitute: { a: 'b' } } };
  const work = await repository({}, [
    kustomization('app', './app', spec),
    secret('age', { 'a.agekey': AGE.key }, HERE),
  ]);
  work.write({ 'app/login.yaml': [secret('login', { password: 'x${CANARY!y' }, HERE)] });
  const flags = ['--encrypt', '--in-place', '--age', AGE.recipient, '--encrypted-regex', '^stringData$'];
  await work.mustRun(['sops', ...flags, 'app/login.yaml']);
  expect((await work.planned(['--decrypt'])).problems[0].message).toContain('substitution fails on its decrypted text');
  expect((await work.planned(['--decrypt'], { showSecrets: true })).problems[0].message).toContain('${CANARY!');
});

test('a schema that Helm would have to fetch is listed as unchecked', async () => {
  const work = await repository();
  work.write({
    ...chartFiles('chart', VALUED, { name: 'site' }),
    'chart/values.schema.json': '{"$ref": "http://127.0.0.1:1/schema.json"}',
    'root/all.yaml': [release('site', fromGit('./chart'))],
  });
  const { status, made } = await work.planned();
  expect(status).toBe(0);
  expect(made.targets[0].unchecked).toMatchObject([{ what: 'whether the values fit the schemas of the chart site' }]);
});

test('service accounts and remote clusters are followed, and a wait that cannot end fails', async () => {
  const config = fs.readFileSync(cluster.writeKubeconfig({ as: 'planner' }), 'utf8');
  const work = await repository({}, [secret('far', { value: config }, HERE)]);
  // A Secret that is named after a custom resource is left to its operator, but Flux makes only what is planned.
  const needy = deployment('needy', { container: { envFrom: [{ secretRef: { name: 'awaited' } }] } }, HERE);
  work.write({
    'root/all.yaml': [
      kustomization('tenant', './tenant', { serviceAccountName: 'tenant' }),
      kustomization('remote', './remote', { kubeConfig: { secretRef: { name: 'far' } } }),
      kustomization('awaited', './awaited', { wait: true }),
    ],
    'tenant/a.yaml': [settings('denied')],
    'remote/a.yaml': [settings('afar')],
    'awaited/a.yaml': [needy],
  });
  const { made, problems, status } = await work.planned();
  const errors = problems
    .filter(({ severity }) => severity === 'error')
    .map(({ code, object }) => `${code} ${object.name}`);
  expect([status, errors.toSorted()]).toEqual([3, ['missing-reference needy', 'permission-denied denied']]);
  expect(made.targets[1]).toMatchObject({ cluster: 'flux-system/far', changes: [{ name: 'afar', action: 'create' }] });
});

test('a release that is left as it is has its drift corrected only where that is on, and a failed upgrade is rolled back', async () => {
  const spec = { ...fromGit('chart'), values: { value: 'a' } };
  const history = [{ name: 'app', namespace: 'flux-system', chartName: 'app', version: 1 }];
  const root = kustomization('root', './root');
  const work = await repository(
    {
      ...chartFiles('chart', [...VALUED, configMap('keyed', { '{{ .Values.key | default `k` }}': '1' })]),
      'root/app.yaml': [release('app', spec)],
    },
    [root],
  );
  await applying(work, root, [release('app', spec)]);
  await work.kubectl([
    'patch',
    'helmrelease',
    'app',
    '-n',
    'flux-system',
    '--subresource=status',
    '--type=merge',
    '-p',
    JSON.stringify({ status: { history } }),
  ]);
  await work.helm(['install', 'app', './chart', '-n', 'flux-system', '--set', 'value=a']);
  await work.kubectl(['patch', 'configmap', 'app-out', '-n', 'flux-system', '-p', '{"data":{"value":"by hand"}}']);
  const after = (more) => {
    work.write({ 'root/app.yaml': [release('app', { ...spec, ...more })] });
    return work.planned();
  };
  const idle = await after({ interval: '1h' });
  expect([idle.told, idle.made.targets[0].drift.map(({ name }) => name)]).toEqual([['update app'], ['app-out']]);
  expect((await after({ driftDetection: { mode: 'enabled' } })).changes['app-out'].fields).toMatchObject([
    { path: 'data.value', after: 'a' },
  ]);
  expect((await after({ driftDetection: { mode: 'enabled', ignore: [{ paths: ['/data/value'] }] } })).told).toEqual([
    'update app',
  ]);
  // No rollback is foretold for a release that succeeds beside it.
  const remediated = { ...fromGit('other'), install: { disableWait: true, remediation: { retries: 1 } } };
  work.write({ ...chartFiles('other', VALUED), 'root/other.yaml': [release('other', remediated)] });
  const failing = await after({ values: { value: 'a', key: 'no key' }, upgrade: { remediation: { retries: 1 } } });
  expect([failing.status, failing.codes]).toEqual([3, ['invalid-object keyed', 'rollback-follows']]);
  expect(failing.made.targets[0].drift).toEqual([]);
});

describe('a Kustomization that manages itself, as after flux bootstrap', () => {
  const root = (spec) =>
    kustomization('root', './root', { postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: 'vars' }] }, ...spec });
  const vars = settings('vars');
  const managed = [root(), CHECKOUT_SOURCE, vars];
  const suspendedSource = { ...CHECKOUT_SOURCE, spec: { ...CHECKOUT_SOURCE.spec, suspend: true } };

  async function edited(objects) {
    const work = await repository({ 'root/all.yaml': managed, 'copy/all.yaml': managed }, [root()]);
    await applying(work, root(), managed);
    work.write({ 'root/all.yaml': [...objects, settings('added')] });
    return work;
  }

  test.each([
    ['suspends itself', [root({ suspend: true }), CHECKOUT_SOURCE, vars], 'update root', ['suspended root'], 0],
    ['suspends its source', [root(), suspendedSource, vars], 'update flux-system', [], 0],
    ['mistypes its path', [root({ path: './rot' }), CHECKOUT_SOURCE, vars], 'update root', ['build-failed root'], 3],
    ['deletes its source', [root(), vars], 'delete flux-system', ['missing-dependency root'], 3],
    ['deletes its variables', [root(), CHECKOUT_SOURCE], 'delete vars', ['missing-dependency root'], 3],
    [
      'comes to depend on what is not there',
      [root({ dependsOn: [{ name: 'absent' }] }), CHECKOUT_SOURCE, vars],
      'update root',
      ['missing-dependency root'],
      3,
    ],
  ])('applies the merge in which it %s', async (_, objects, change, codes, status) => {
    const planned = await (await edited(objects)).planned();
    expect(planned).toMatchObject({ told: ['create added', change], codes, status });
    for (const { message } of planned.problems) expect(message).toMatch(/^once it has applied this merge, /);
  });

  test.each([
    ['its source', [root(), suspendedSource], './apps', ['update flux-system', 'update one'], []],
    [
      'itself',
      [root({ suspend: true }), CHECKOUT_SOURCE],
      './moved',
      ['update apps', 'update one', 'update root'],
      ['suspended root'],
    ],
  ])('does not hold back its child by suspending %s', async (_, own, folder, told, codes) => {
    const child = (at) => kustomization('apps', at);
    const ofChild = (k) => [settings('one', { k }), { ...CHECKOUT_SOURCE, metadata: { ...HERE, name: 'other' } }];
    const ofRoot = [...managed, child('./apps')];
    const work = await repository({ 'root/all.yaml': ofRoot, 'apps/all.yaml': ofChild('1') }, [
      root(),
      child('./apps'),
    ]);
    await applying(work, root(), ofRoot);
    await applying(work, child('./apps'), ofChild('1'));
    fs.rmSync(path.join(work.dir, 'apps'), { recursive: true });
    work.write({ 'root/all.yaml': [...own, vars, child(folder)], [`${folder}/all.yaml`]: ofChild('2') });
    const planned = await work.planned();
    expect({ told: planned.told.toSorted(), codes: planned.codes }).toEqual({ told, codes });
  });

  test('still prunes in the merge that turns its pruning off', async () => {
    const work = await repository({ 'root/all.yaml': [...managed, settings('gone')] }, [root()]);
    await applying(work, root(), [...managed, settings('gone')]);
    work.write({ 'root/all.yaml': [root({ prune: false }), CHECKOUT_SOURCE, vars] });
    expect((await work.planned()).told).toEqual(['update root', 'delete gone']);
  });

  test('may turn the pruning of a child off too late', async () => {
    const child = (spec) => kustomization('apps', './apps', spec);
    const base = { 'root/all.yaml': [...managed, child()], 'apps/all.yaml': [settings('kept'), settings('gone')] };
    const work = await repository(base, [root(), child()]);
    await applying(work, root(), base['root/all.yaml']);
    await applying(work, child(), base['apps/all.yaml']);
    work.write({ 'root/all.yaml': [...managed, child({ prune: false })], 'apps/all.yaml': [settings('kept')] });
    expect(await work.planned()).toMatchObject({ told: ['update apps', 'orphan gone'], codes: ['may-be-pruned gone'] });
  });

  test('is named if it moves to a folder that moves it back', async () => {
    const work = await edited([root({ path: './copy' }), CHECKOUT_SOURCE, vars]);
    await expect(work.planned()).rejects.toMatchObject({
      code: 'limit-exceeded',
      message: expect.stringMatching(/^Flux would still be changing .*Kustomization flux-system\/root/),
    });
  });
});
