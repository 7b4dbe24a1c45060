// What an account that may only read is told, beside what the server then does.
import { expect, test } from 'vitest';
import { useCluster, workspace } from '../support/cluster.js';
import { ACCEPTED, REFUSED, sideOf } from '../support/edits.js';
import { chartFiles } from '../support/folders.js';
import { configMap, deployment, service } from '../support/objects.js';
import { asGetter, asReader } from '../support/readers.js';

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
