// What kplan prints for kapp, and what it refuses. The app's state is one that a real kapp left.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { parseManifests } from '../../../src/objects/manifests.js';
import { useCluster, workspace } from '../../support/cluster.js';
import { CANARY } from '../../support/fidelity.js';
import { tempFolder } from '../../support/folders.js';
import { configMap, service } from '../../support/objects.js';

const cluster = useCluster();
const DEPLOY = ['kapp', 'deploy', '-a', 'app', '-f', 'new'];
const config = (fields) => ({ apiVersion: 'kapp.k14s.io/v1alpha1', kind: 'Config', ...fields });
const ALL = [{ allMatcher: {} }];

async function restored(name, files) {
  const work = await workspace(cluster, { namespace: name, files });
  const { before } = JSON.parse(fs.readFileSync(new URL(`observed/${name}.json`, import.meta.url), 'utf8'));
  await work.kubectl(['create', '-f', '-'], {
    input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: before }),
  });
  return work;
}

test('-o yaml prints the changed Service alone, whole, as kapp will send it', async () => {
  const work = await restored('kapp-rebases-service');
  const dir = new URL('../../cases/kapp-rebases-service/new', import.meta.url).pathname;
  const command = ['kapp', 'deploy', '-a', 'app', '-f', dir];
  const { stdout } = await work.kplan(['-o', 'yaml', ...command]);
  const { metadata, spec } = await work.get('service', 'web');
  expect(stdout).toContain('# update: service/web (v1) namespace: kapp-rebases-service\n');
  expect(parseManifests(stdout, 'output').map(({ object }) => object)).toMatchObject([
    {
      metadata: { labels: metadata.labels, uid: metadata.uid, resourceVersion: metadata.resourceVersion },
      spec: { clusterIP: spec.clusterIP, ports: [{ port: 8080 }] },
    },
  ]);
  expect(Object.keys(metadata.labels)).toEqual(['kapp.k14s.io/app', 'kapp.k14s.io/association']);
  expect((await work.kplan(['-o', 'yaml', '--yaml-state=desired', ...command])).stdout).not.toMatch(
    /kapp\.k14s|clusterIP/,
  );

  for (const mode of ['server', 'three-way', 'full', 'source']) {
    const { changes } = await work.plan(['--mode', mode, ...command]);
    expect(changes.map(({ kind, action }) => `${mode}: ${action} ${kind}`)).toEqual([`${mode}: update Service`]);
    expect(changes[0].fields.filter(({ path: field }) => !field.startsWith('spec.ports'))).toEqual([]);
  }
});

test("a new app's label is unknown", async () => {
  const work = await workspace(cluster, { files: { 'new/all.yaml': [service('web')] } });
  expect((await work.plan(DEPLOY)).changes[0].unknown).toEqual(
    expect.arrayContaining(['/metadata/labels/kapp.k14s.io~1app', '/spec/selector/kapp.k14s.io~1app']),
  );
});

test('without ytt, what a ytt rule matches is unverified; with a failing one there is no plan', async () => {
  const rule = { ytt: { overlayContractV1: { 'overlay.yml': '' } }, resourceMatchers: ALL };
  const work = await restored('ytt-rule', {
    'new/all.yaml': [config({ rebaseRules: [rule] }), configMap('one', { a: '2' })],
  });
  const { status, changes } = await work.plan(['--fail-on=unverified', ...DEPLOY], { env: { PATH: tempFolder() } });
  expect([status, changes[0].unverified]).toEqual([4, expect.stringContaining('ytt is not on the PATH')]);
  const PATH = tempFolder({ ytt: '#!/bin/sh\necho no such key >&2; exit 1' });
  expect((await work.kplan(DEPLOY, { env: { PATH } })).stderr).toMatch(
    /rebaseRules\[0\]: ytt failed on ConfigMap .*no such key/,
  );
  // ytt quotes the values that it trips over.
  const diffMaskRules = [{ path: ['data'], resourceMatchers: ALL }];
  work.write({ 'new/all.yaml': [config({ rebaseRules: [rule], diffMaskRules }), configMap('one', { a: '2' })] });
  expect((await work.kplan(DEPLOY, { env: { PATH } })).stderr).toMatch(/ytt failed on ConfigMap \S+\n/);
});

test('diffMaskRules mask, a missing `exists` object is waited for, and files are found at any depth', async () => {
  const files = {
    'new/a b/deep/one.yml': [configMap('one', { licence: 'CANARY-licence' }), {}],
    'new/two.json': configMap('theirs', {}, { annotations: { 'kapp.k14s.io/exists': '' } }),
    'new/config.yaml': config({ diffMaskRules: [{ path: ['data'], resourceMatchers: ALL }] }),
    'new/notes.txt': 'not a manifest',
  };
  const { stdout, changes, target } = await (await workspace(cluster, { files })).plan(DEPLOY);
  expect(changes.map(({ name, source }) => [name, source])).toEqual([
    ['one', path.join('new', 'a b', 'deep', 'one.yml')],
  ]);
  expect(target.problems).toMatchObject([{ code: 'kapp-waits', object: { name: 'theirs' } }]);
  expect(stdout).not.toMatch(CANARY);
});

test('with permissions in one namespace only, deletions there are still found', async () => {
  const work = await restored('patch-deletes-nothing', { 'new/all.yaml': [configMap('one', { a: '1' })] });
  await work.kubectl(['create', 'role', 'read', '--verb=get,list', '--resource=configmaps']);
  await work.kubectl(['create', 'rolebinding', 'read', '--role=read', '--user=viewer']);
  await expect
    .poll(async () => (await work.run(['kubectl', 'get', 'cm', '--as=viewer'])).status, { timeout: 30_000 })
    .toBe(0);
  const env = { KAPP_KUBECONFIG: cluster.writeKubeconfig({ as: 'viewer' }), KAPP_NAMESPACE: work.namespace };
  expect(await work.plan(DEPLOY, { env })).toMatchObject({
    changes: [{ name: 'two', action: 'delete' }],
    target: { problems: [{ severity: 'warning', code: 'permission-denied' }] },
  });
  const { changes, target } = await work.plan(['kapp', 'delete', '-a', 'app'], { env });
  expect([changes.length, target.problems.map(({ code }) => code)]).toEqual([
    2,
    ['list-forbidden', 'permission-denied'],
  ]);
  expect(target.unchecked).toMatchObject([{ gates: ['delete', 'loses-data'] }, { gates: ['breaks-workload'] }]);
});

test('deleting an app that is not there does nothing, and says so', async () => {
  const { status, changes, target } = await (await workspace(cluster)).plan(['kapp', 'delete', '-a', 'absent']);
  expect([status, changes, target.problems.map(({ code }) => code)]).toEqual([0, [], ['app-not-found']]);
});

const annotated = (name, value) =>
  configMap('one', {}, { annotations: { 'kapp.k14s.io/versioned': '', [`kapp.k14s.io/${name}`]: value } });

test.each([
  [['kapp', 'deploy', '-f', 'new'], [], /kapp deploy needs an app/],
  [['kapp', 'deploy', '-a', 'app'], [], /kapp deploy needs files/],
  [['kapp', 'inspect', '-a', 'app'], [], /cannot preview kapp inspect/],
  [[...DEPLOY, '--diff-filter={}'], [], /cannot preview kapp deploy --diff-filter/],
  [[...DEPLOY, '--filter', 'del(.a)'], [], /kplan's own --filter goes before the word kapp/],
  [[...DEPLOY, '-a', 'label:a in (b)'], [], /-a label:KEY=VALUE/],
  [[...DEPLOY, '--map-ns=a=b'], [configMap('one')], /--map-ns does not map the namespace test-/],
  [DEPLOY, [configMap('one', { a: '1' }), configMap('one', { a: '2' })], /new\/all.yaml:\d+: ConfigMap one is also in/],
  [
    DEPLOY,
    [config({ rebaseRules: [{ path: ['a'], type: 'move' }] })],
    /new\/all.yaml:2: rebaseRules\[0\]: type must be/,
  ],
  [
    DEPLOY,
    [config({ rebaseRules: [{ path: ['a'], type: 'copy', resourceMatchers: [{ kind: {} }] }] })],
    /unknown resource matcher kind/,
  ],
  [DEPLOY, [annotated('num-versions', '0')], /num-versions must be a whole number/],
  [DEPLOY, [annotated('change-rule', 'after db')], /cannot read the change rule "after db"/],
  [DEPLOY, [annotated('renew-duration', '1 day')], /renew-duration is not a duration/],
])('refuses %j %#', async (command, objects, message) => {
  const work = await workspace(cluster, { files: { 'new/all.yaml': objects } });
  expect(await work.kplan(command)).toMatchObject({ status: 1, stdout: '', stderr: expect.stringMatching(message) });
});

test("an orphan's new labels are kapp's edit, not the server's", async () => {
  const { changes } = await (await restored('delete-app')).plan(['kapp', 'delete', '-a', 'app', '--filter-name=kept']);
  expect(changes).toMatchObject([{ action: 'orphan', fields: [{ cause: 'edit' }, { cause: 'edit', after: '' }] }]);
});

test('--diff-changes-yaml prints what -o yaml prints', async () => {
  const work = await workspace(cluster, { files: { 'new/a.yaml': [configMap('a', { k: 'one' })] } });
  const { stdout } = await work.kplan([...DEPLOY, '--diff-changes-yaml']);
  expect(stdout).toContain('\nkind: ConfigMap\n');
  expect(stdout).toBe((await work.kplan(['-o', 'yaml', ...DEPLOY])).stdout);
});

test('the stub of a definition that is marked exists stands for a kind that will come', async () => {
  const stub = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'limits.made.example', annotations: { 'kapp.k14s.io/exists': '' } },
    spec: { group: 'made.example', names: { kind: 'Limit' }, versions: [{ name: 'v1' }] },
  };
  const limit = { apiVersion: 'made.example/v1', kind: 'Limit', metadata: { name: 'one' } };
  const work = await workspace(cluster, { files: { 'new/a.yaml': [stub, limit] } });
  expect(await work.plan(DEPLOY)).toMatchObject({
    status: 0,
    changes: [{ kind: 'Limit', action: 'create', unverified: expect.any(String) }],
    target: { problems: [{ code: 'kapp-waits' }] },
  });
});
