// kubectl's verbs, flags and inputs, each planned and then run for real.
import { once } from 'node:events';
import http from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { useCluster, workspace } from '../support/cluster.js';
import { expectFaithfulPlan } from '../support/fidelity.js';
import { stream } from '../support/folders.js';
import { configMap, deployment, secret, service } from '../support/objects.js';
import { definition, widget } from '../support/widgets.js';

const cluster = useCluster();
const APPLY = ['kubectl', 'apply', '-f', 'new.yaml'];
const codes = ({ target }) => target.problems.map(({ code }) => code);
const outcomes = ({ changes }) =>
  Object.fromEntries(changes.map(({ name, action, outcome }) => [name, `${action} ${outcome}`]));
const job = (image) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'once' },
  spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image }] } } },
});

async function given(old, next, ...flags) {
  const work = await workspace(cluster, { files: { 'new.yaml': next } });
  if (old.length > 0) await work.apply(old, ...flags);
  return work;
}

test('reads folders, subfolders, JSON, lists, URLs and standard input', async () => {
  const server = http.createServer((request, response) =>
    request.url === '/moved'
      ? response.writeHead(302, { location: '/file' }).end()
      : response.end(stream([configMap('url')])),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const work = await workspace(cluster, {
    files: {
      'my dir/a.yml': [configMap('yml')],
      'my dir/b.json': { apiVersion: 'v1', kind: 'List', items: [configMap('listed')] },
      'my dir/notes.txt': 'not a manifest',
      'my dir/deep/c.yaml': [configMap('deep')],
    },
  });
  expect((await work.plan(['kubectl', 'apply', '-f', 'my dir'])).changes.map(({ name }) => name)).toEqual([
    'yml',
    'listed',
  ]);
  const command = [
    'kubectl',
    'apply',
    '-Rf',
    'my dir',
    '-f',
    `http://127.0.0.1:${server.address().port}/moved`,
    '--filename=-',
  ];
  const { changes } = await expectFaithfulPlan(work, command, { input: stream([configMap('piped')]) });
  expect(changes.map(({ name }) => name)).toEqual(['yml', 'listed', 'deep', 'url', 'piped']);
});

test('goes on after each kind of failure, and then does not prune', async () => {
  const labels = { set: 'a' };
  const next = [
    configMap('elsewhere', {}, { labels, namespace: 'default' }),
    { ...widget('nowhere.kplan.test', {}), metadata: { name: 'unknown', labels } },
    { ...configMap('typo', {}, { labels }), date: {} },
    configMap('fine', {}, { labels }),
    configMap('unselected'),
  ];
  const work = await given([configMap('stale', {}, { labels })], next);
  const planned = await expectFaithfulPlan(work, [...APPLY, '-n', work.namespace, '--prune', '-l', 'set=a'], {
    fails: true,
  });
  expect(codes(planned)).toEqual(['namespace-mismatch', 'missing-kind', 'unknown-field']);
  expect(outcomes(planned)).toMatchObject({ fine: 'create applied', stale: 'delete not-reached' });
});

test('a namespace counts only for what comes after it', async () => {
  const name = 'made-on-the-way';
  const inside = { namespace: name };
  const next = [
    configMap('early', {}, inside),
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name } },
    deployment('web', {}, inside),
    service('kubernetes', { selector: { app: 'web' } }, inside),
  ];
  for (const flags of [[], ['--server-side']]) {
    const work = await given([], stream(next).replaceAll(name, `${name}-${flags.length}`));
    const planned = await expectFaithfulPlan(work, [...APPLY, ...flags], { fails: true });
    expect(codes(planned)).toEqual(['missing-namespace']);
    expect(planned.changes.slice(2).map(({ evidence }) => evidence)).toEqual(['emulated', 'emulated']);
  }
});

test('a definition and its first object in one apply fail, as they do for real', async () => {
  const work = await given([], [definition('together.kplan.test', {}), widget('together.kplan.test', {})]);
  expect(codes(await expectFaithfulPlan(work, APPLY, { fails: true }))).toEqual(['missing-kind']);
});

test('deleting a definition deletes its objects, and loses data', async () => {
  const crd = definition('doomed.kplan.test', {});
  const work = await given([crd], [crd]);
  await work.kubectl(['wait', '--for=condition=Established', '-f', 'new.yaml']);
  await work.apply([widget('doomed.kplan.test', {})]);
  const { changes } = await expectFaithfulPlan(work, ['kubectl', 'delete', '-f', 'new.yaml']);
  expect(changes).toMatchObject([
    { action: 'delete', effects: ['loses-data'] },
    { kind: 'Widget', action: 'delete' },
  ]);
});

test('an ApplySet writes its parent and prunes its members', async () => {
  const env = { KUBECTL_APPLYSET: 'true' };
  const work = await given([configMap('bystander')], [configMap('a'), service('web')]);
  const command = [...APPLY, '--prune', '--applyset=shop', '-n', work.namespace];
  await expectFaithfulPlan(work, command, { env });
  work.write({ 'new.yaml': [configMap('a'), secret('keys')] });
  expect(outcomes(await expectFaithfulPlan(work, command, { env }))).toEqual({
    shop: 'update applied',
    keys: 'create applied',
    web: 'delete applied',
  });
});

test.each([
  ['apply', '--force'],
  ['replace', '--force'],
])('%s %s replaces what cannot change', async (verb, flag) => {
  const work = await given([job('app:1')], [job('app:2')]);
  expect((await work.plan(['kubectl', verb, '-f', 'new.yaml'])).target.problems.map(({ code }) => code)).toContain(
    'immutable-field',
  );
  expect(outcomes(await expectFaithfulPlan(work, ['kubectl', verb, flag, '-f', 'new.yaml']))).toEqual({
    once: 'replace applied',
  });
});

test.each([
  ['apply', 'replace applied'],
  ['replace', 'delete applied'],
])('%s --force deletes even when the new object is then refused', async (verb, outcome) => {
  const work = await given([deployment('web')], [deployment('web', { replicas: -1 })]);
  const planned = await expectFaithfulPlan(work, ['kubectl', verb, '--force', '-f', 'new.yaml'], { fails: true });
  expect([outcomes(planned), codes(planned)]).toEqual([{ web: outcome }, ['invalid-object', 'deleted-before-refusal']]);
});

test('create and replace each need the opposite of the other', async () => {
  const work = await given([configMap('old')], [configMap('old', { a: '1' }), configMap('new')]);
  expect(codes(await work.plan(['kubectl', 'replace', '-f', 'new.yaml']))).toEqual(['not-found']);
  const planned = await expectFaithfulPlan(work, ['kubectl', 'create', '-f', 'new.yaml'], { fails: true });
  expect([outcomes(planned), codes(planned)]).toEqual([
    { old: 'create rejected', new: 'create applied' },
    ['already-exists'],
  ]);
});

test('two Services cannot share a node port', async () => {
  const exposed = (name) => service(name, { type: 'NodePort', ports: [{ port: 80, nodePort: 30007 }] });
  const planned = await expectFaithfulPlan(await given([], [exposed('a'), exposed('b')]), APPLY, { fails: true });
  expect(outcomes(planned)).toEqual({ a: 'create applied', b: 'create rejected' });
});

test('a generated name is unknown', async () => {
  const work = await given([], [{ ...configMap(), metadata: { generateName: 'run-' } }]);
  const { changes } = await work.plan(['kubectl', 'create', '-f', 'new.yaml']);
  expect(changes).toMatchObject([{ name: 'run-', action: 'create', unknown: ['/metadata/name'] }]);
});

test.each([
  [['cm', 'a', 'b'], ['a', 'b'], false],
  [['configmap/a', 'deployments.apps/web', 'svc/absent'], ['a', 'web'], true],
  [['svc/absent', '--ignore-not-found'], [], false],
  [['cm,deploy', '-l', 'tier=x'], ['b'], false],
  [['all', '--all'], ['web'], false],
])('delete %j', async (words, names, fails) => {
  const work = await given([configMap('a'), configMap('b', {}, { labels: { tier: 'x' } }), deployment('web')], []);
  const { changes } = await expectFaithfulPlan(work, ['kubectl', 'delete', ...words], { fails });
  expect(changes.filter(({ outcome }) => outcome === 'applied').map(({ name }) => name)).toEqual(names);
});

test('the output of kubectl get applies as no change, until it is stale', async () => {
  const work = await given([deployment('web'), service('web')], []);
  work.write({ 'new.yaml': (await work.kubectl(['get', 'deploy,svc', '-o', 'yaml'])).stdout });
  expect((await work.plan(APPLY)).changes).toEqual([]);
  await work.kubectl(['scale', 'deployment', 'web', '--replicas=3']);
  expect(codes(await expectFaithfulPlan(work, APPLY, { fails: true }))).toEqual(['stale-object']);
});

test('a kuberc can make an apply server-side', async () => {
  const work = await given(
    [configMap('a', { k: '1' })],
    [configMap('a', { k: '2' })],
    '--server-side',
    '--field-manager=other',
  );
  const defaults = [{ command: 'apply', options: [{ name: 'server-side', default: 'true' }] }];
  work.write({ kuberc: { apiVersion: 'kubectl.config.k8s.io/v1beta1', kind: 'Preference', defaults } });
  expect(codes(await work.plan(APPLY, { env: { KUBERC: 'kuberc' } }))).toEqual(['field-conflict']);
  expect(codes(await work.plan([...APPLY, '--server-side=false'], { env: { KUBERC: 'kuberc' } }))).toEqual([]);
});

test('a conflict does not hide an immutable field behind it', async () => {
  const work = await given(
    [{ ...configMap('a', { k: '1' }), immutable: true }],
    [configMap('a', { k: '2' })],
    '--server-side',
    '--field-manager=other',
  );
  const { target } = await expectFaithfulPlan(work, [...APPLY, '--server-side'], { fails: true });
  expect(target.problems).toMatchObject([
    { code: 'field-conflict', path: 'data.k', manager: 'other' },
    { code: 'immutable-field', path: 'data' },
  ]);
});

test('a pod may need a priority class from the same command', async () => {
  const priority = {
    apiVersion: 'scheduling.k8s.io/v1',
    kind: 'PriorityClass',
    metadata: { name: 'urgent' },
    value: 5,
  };
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'p' },
    spec: { priorityClassName: 'urgent', containers: [{ name: 'a', image: 'a' }] },
  };
  const planned = await (await given([], [priority, pod])).plan(['--fail-on', 'unverified', ...APPLY]);
  expect([planned.status, codes(planned), planned.changes[1].unverified]).toEqual([
    4,
    [],
    expect.stringContaining('PriorityClass urgent'),
  ]);
});

test.each([
  [['apply', '-f', 'nope.yaml'], /nope\.yaml: no such file/],
  [['apply', '-f', 'broken.yaml'], /broken\.yaml:7: invalid YAML/],
  [['apply', '-f', 'empty.yaml'], /no objects/],
  [['apply', '-f', 'new.yaml', '--subresource=status'], /cannot preview kubectl apply --subresource/],
  [['apply', '-f', 'new.yaml', '--prune'], /--prune needs/],
  [['apply', '-k', 'nope'], /cannot build nope/],
  [['aply', '-f', 'new.yaml'], /Did you mean apply/],
  [['delete', 'nonsense', 'a'], /no resource type "nonsense"/],
])('%j exits 1 and says why', async (words, message) => {
  const files = {
    'new.yaml': [configMap('a')],
    'empty.yaml': '# nothing\n',
    'broken.yaml': '# one\n---\nkind: X\nmetadata:\n  name: a\n  labels: {}\n    b: c\n',
  };
  const { status, stdout, stderr } = await (await workspace(cluster, { files })).kplan(['kubectl', ...words]);
  expect({ status, stdout, stderr }).toEqual({ status: 1, stdout: '', stderr: expect.stringMatching(message) });
});
