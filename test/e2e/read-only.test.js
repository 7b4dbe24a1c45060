// What an account that may only read is told, beside what the server then does.
import { expect, test } from 'vitest';
import { useCluster, workspace } from '../support/cluster.js';
import { ACCEPTED, REFUSED, sideOf } from '../support/edits.js';
import { chartFiles } from '../support/folders.js';
import { configMap, deployment, secret, service } from '../support/objects.js';
import { asGetter, asReader } from '../support/readers.js';
import { definition, widget } from '../support/widgets.js';

const cluster = useCluster();
const rejectedIn = ({ changes }) => changes.filter(({ outcome }) => outcome === 'rejected').map(({ name }) => name);
const clusterRole = (name) => ({ apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name } });

test.each([[[]], [['--server-side']]])('kubectl apply %j: it fails just where the server refuses', async (flags) => {
  const edits = { ...REFUSED, ...ACCEPTED };
  const work = await workspace(cluster, { files: { 'new.yaml': sideOf(edits, 'after') } });
  await work.kubectl(['delete', 'storageclass', '--all']);
  await work.apply(sideOf(edits, 'before'), ...flags);
  const command = ['kubectl', 'apply', '-f', 'new.yaml', ...flags];
  const estimated = await work.plan(command, await asReader(work, 'cluster'));
  expect(estimated.status).toBe(3);
  expect(rejectedIn(estimated)).toEqual(Object.keys(REFUSED));

  const applied = (await work.run([...command, '-o', 'name'])).stdout.trim().split('\n');
  expect(applied.map((line) => line.split('/')[1])).toEqual(Object.keys(ACCEPTED));
});

test('a server-side apply is estimated to fail just where it does', async () => {
  const group = 'applied.kplan.test';
  const map = { type: 'object', additionalProperties: { type: 'string' } };
  const set = { type: 'array', items: { type: 'string' }, 'x-kubernetes-list-type': 'set' };
  const fields = {
    map,
    set,
    atomic: { type: 'array', items: { type: 'string' } },
    nullable: { ...map, nullable: true },
  };
  const full = { map: { k: 'v' }, set: ['a'], atomic: ['a'], nullable: { k: 'v' } };
  const emptying = (name, spec) => [widget(group, full, name), widget(group, { ...full, ...spec }, name)];
  const twice = (item) => [item, item];
  const refused = [
    emptying('map', { map: {} }),
    [deployment('env'), deployment('env', { container: { env: twice({ name: 'A', value: '1' }) } })],
    [deployment('ports'), deployment('ports', { container: { ports: twice({ containerPort: 80 }) } })],
  ];
  const accepted = [
    emptying('set', { set: [] }),
    emptying('atomic', { atomic: [] }),
    emptying('nullable', { nullable: {} }),
    emptying('left-out', { map: undefined, set: undefined }),
    [deployment('args'), deployment('args', { container: { args: twice('-v') } })],
    [secret('edited', { k: 'one' }), secret('edited', { k: 'two' })],
  ];
  const sides = (index) => [...refused, ...accepted].map((pair) => pair[index]);
  const namesOf = (pairs) => pairs.map(([{ metadata }]) => metadata.name);
  const work = await workspace(cluster, { files: { 'new.yaml': sides(1) } });
  await work.apply([definition(group, fields)]);
  await work.kubectl(['wait', '--for=condition=Established', `crd/widgets.${group}`]);
  await work.apply(sides(0), '--server-side');
  await work.kubectl(['patch', 'secret', 'edited', '--patch', '{"stringData":{"k":"by hand"}}']);

  const command = ['kubectl', 'apply', '--server-side', '-f', 'new.yaml'];
  const estimate = async () => rejectedIn(await work.plan(['--mode', 'three-way', ...command]));
  // The server publishes the new kind's schema a moment later.
  await expect.poll(estimate, { timeout: 20_000 }).toEqual(namesOf(refused));
  const { changes } = await work.plan(['--mode', 'three-way', ...command]);
  const applied = (await work.run([...command, '-o', 'name'])).stdout.trim().split('\n');
  expect(applied.map((line) => line.split('/')[1])).toEqual(namesOf(accepted));
  const stored = await work.kubectl(['get', `widgets.${group}`, 'set', '-o', 'jsonpath={.spec}']);
  expect(changes.find(({ name }) => name === 'set').after.spec).toEqual(JSON.parse(stored.stdout));
});

test('what the settings of the server may allow is only a warning', async () => {
  const exposed = service('a', { type: 'NodePort', ports: [{ port: 80, nodePort: 8080 }] });
  const work = await workspace(cluster, { files: { 'new.yaml': [exposed] } });
  const { status, target } = await work.plan(['kubectl', 'apply', '-f', 'new.yaml'], await asReader(work, 'namespace'));
  expect(status).toBe(0);
  expect(target.problems).toContainEqual(expect.objectContaining({ severity: 'warning', code: 'invalid-object' }));
});

test('a tool that recreates what it cannot update does not fail', async () => {
  const work = await workspace(cluster, { files: { 'new.yaml': sideOf({ a: REFUSED['selector-changed'] }, 'after') } });
  await work.apply(sideOf({ a: REFUSED['selector-changed'] }, 'before'));
  const command = ['kubectl', 'apply', '--force', '-f', 'new.yaml'];
  expect(await work.plan(command, await asReader(work, 'namespace'))).toMatchObject({
    status: 0,
    changes: [{ action: 'replace', outcome: 'applied' }],
  });
  await work.mustRun(command);
});

test.each([3, 4])('Helm %i: one message names every forbidden kind, and the wider role plans it', async (helm) => {
  const hook = {
    ...clusterRole(`hook-${helm}`),
    kind: 'ClusterRoleBinding',
    roleRef: { kind: 'ClusterRole', name: 'view' },
  };
  hook.metadata.annotations = { 'helm.sh/hook': 'pre-upgrade' };
  const priority = {
    apiVersion: 'scheduling.k8s.io/v1',
    kind: 'PriorityClass',
    metadata: { name: `p${helm}` },
    value: 1,
  };
  const old = [deployment('web'), clusterRole(`old-${helm}`)];
  const next = [deployment('web'), priority, configMap(`far-${helm}`, {}, { namespace: 'default' }), hook];
  const work = await workspace(cluster, { helm, files: { ...chartFiles('old', old), ...chartFiles('new', next) } });
  await work.helm(['install', 'app', './old']);
  const command = ['helm', 'upgrade', 'app', './new'];
  const { status, stderr } = await work.kplan(command, await asReader(work, 'namespace'));
  expect(status).toBe(1);
  expect(stderr.match(/^ +\w+: get .*/gm).map((line) => line.trim())).toEqual([
    'ClusterRole: get clusterroles.rbac.authorization.k8s.io',
    'ClusterRoleBinding: get clusterrolebindings.rbac.authorization.k8s.io',
    'ConfigMap: get configmaps in default',
    'PriorityClass: get priorityclasses.scheduling.k8s.io',
  ]);
  expect((await work.kplan(command, await asReader(work, 'cluster'))).status).toBe(0);
});

test('forbidden lists for pruning are named together', async () => {
  const work = await workspace(cluster, { files: { 'new.yaml': [configMap('a')] } });
  const { stderr } = await work.kplan(['kubectl', 'apply', '--prune', '--all', '-f', 'new.yaml'], await asGetter(work));
  expect(stderr).toMatch(/Deployment: list deployments.apps in [^]*Namespace: list namespaces\n/);
});

test('quotas that cannot be listed are unchecked, where something changes', async () => {
  const work = await workspace(cluster, { files: { 'new.yaml': [configMap('a')] } });
  const getter = await asGetter(work);
  const planned = (gate) =>
    work.plan(['--mode=three-way', '--fail-on', gate, 'kubectl', 'apply', '-f', 'new.yaml'], getter);
  expect(await planned('warning')).toMatchObject({
    status: 0,
    target: { unchecked: [{ reason: `no permission to list resourcequotas in ${work.namespace}` }] },
  });
  expect([(await planned('pods-exceed-quota')).status, (await planned('unchecked')).status]).toEqual([4, 4]);
  await work.kubectl(['apply', '-f', 'new.yaml']);
  expect((await planned('unchecked')).status).toBe(0);
});
