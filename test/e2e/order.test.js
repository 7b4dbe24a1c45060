// Steps that meet what earlier steps have done, beside the real tools. test/cases has more.
import { describe, expect, test } from 'vitest';
import { useCluster, workspace } from '../support/cluster.js';
import { expectFaithfulPlan } from '../support/fidelity.js';
import { chartFiles } from '../support/folders.js';
import { configMap, deployment, service } from '../support/objects.js';
import { limitedDeployerOf } from '../support/readers.js';
import { objectOf } from '../support/steps.js';
import { isKubernetesBefore, OLD_KUBERNETES } from '../support/versions.js';

const cluster = useCluster();
const UPGRADE = ['helm', 'upgrade', 'app', './new'];
const APPLY = ['kubectl', 'apply', '-f', 'new.yaml'];
const codes = ({ target }) => target.problems.map(({ severity, code }) => `${severity} ${code}`);
const fates = ({ changes }) =>
  Object.fromEntries(changes.map(({ name, action, outcome }) => [name, `${action} ${outcome}`]));
const hook = (object, event, policy) => ({
  ...object,
  metadata: { ...object.metadata, annotations: { 'helm.sh/hook': event, 'helm.sh/hook-delete-policy': policy } },
});
const BROKEN = service('broken', { ports: [{ port: 70000 }] });
const WITH_REPEATED_VARIABLE = deployment('a', {
  container: { env: ['1', '2'].map((value) => ({ name: 'A', value })) },
});

async function released(helm, old, next) {
  const work = await workspace(cluster, { helm, files: { ...chartFiles('old', old), ...chartFiles('new', next) } });
  await work.helm(['install', 'app', './old']);
  return work;
}

describe.each([3, 4])('Helm %i', (helm) => {
  const ROLLS_BACK = [helm === 3 ? '--atomic' : '--rollback-on-failure', '--timeout=10s'];

  test('a rollback undoes updates and creations, and keeps what it repairs', async () => {
    const kept = configMap('kept', { k: '1' });
    const work = await released(
      helm,
      [configMap('a', { k: '1' }), kept],
      [configMap('a', { k: '2', more: 'x' }), kept, configMap('b'), BROKEN],
    );
    await work.kubectl(['delete', 'configmap', 'kept']);
    const planned = await expectFaithfulPlan(work, [...UPGRADE, ...ROLLS_BACK], { fails: true });
    expect(fates(planned)).toEqual({
      a: 'update rolled-back',
      kept: 'create applied',
      b: 'create rolled-back',
      broken: 'create rejected',
    });
  });

  test('a rollback meets an object that the failed upgrade had yet to delete', async () => {
    const work = await released(
      helm,
      [configMap('a', { k: '1' }), configMap('b'), configMap('c', { k: '1' })],
      [configMap('a', { k: '2' }), configMap('c', { k: '2' }), BROKEN],
    );
    const planned = await expectFaithfulPlan(work, [...UPGRADE, ...ROLLS_BACK], { fails: true });
    expect(fates(planned)).toMatchObject({
      a: 'update rolled-back',
      c: helm === 3 ? 'update applied' : 'update rolled-back',
    });
    expect(planned.text.includes('the rollback fails on it')).toBe(helm === 3);
  });

  test('a failed install is uninstalled, but for what it is told to keep', async () => {
    const precious = configMap('precious', {}, { annotations: { 'helm.sh/resource-policy': 'keep' } });
    const work = await workspace(cluster, { helm, files: chartFiles('new', [configMap('a'), precious, BROKEN]) });
    const planned = await expectFaithfulPlan(work, ['helm', 'install', 'app', './new', ...ROLLS_BACK], { fails: true });
    expect(fates(planned)).toEqual({ a: 'create rolled-back', precious: 'create applied', broken: 'create rejected' });
  });

  test('a new object that is defined twice', async () => {
    const work = await released(
      helm,
      [configMap('a')],
      [configMap('a'), configMap('b', { k: '1' }), configMap('b', { k: '2' })],
    );
    const planned = await expectFaithfulPlan(work, UPGRADE, { fails: helm === 3 });
    expect(planned.changes.find(({ name }) => name === 'b').after.data).toEqual({ k: helm === 3 ? '1' : '2' });
  });

  test('a hook that deletes its namesake before a failure says that it is lost', async () => {
    const hooks = [hook(configMap('a'), 'pre-upgrade', 'before-hook-creation,hook-succeeded')];
    const work = await released(
      helm,
      [configMap('a')],
      [...hooks, configMap('0-bad', { 'no key': '' }), configMap('a')],
    );
    const planned = await expectFaithfulPlan(work, UPGRADE, { fails: true });
    expect(fates(planned).a).toBe('delete applied');
    expect(codes(planned)).toContain('warning deleted-before-refusal');
  });

  test('an uninstall goes on past a deletion that is forbidden, and fails', async () => {
    const work = await released(helm, [configMap('a'), service('b'), deployment('c')], []);
    await limitedDeployerOf(work, { services: ['delete'] });
    const planned = await expectFaithfulPlan(work, ['helm', 'uninstall', 'app', '--kube-as-user=deployer'], {
      fails: true,
    });
    expect(fates(planned)).toEqual({ a: 'delete applied', b: 'delete rejected', c: 'delete applied' });
  });

  test('a clean-up tries every deletion, and no rollback follows one that fails', async () => {
    const late = hook(BROKEN, 'post-upgrade', 'before-hook-creation');
    const next = [configMap('a', { k: '2' }), configMap('b'), service('c', { selector: null }), late];
    const work = await released(helm, [configMap('a', { k: '1' })], next);
    await limitedDeployerOf(work, { configmaps: ['delete'] });
    const command = [...UPGRADE, ...ROLLS_BACK, '--cleanup-on-fail', '--kube-as-user=deployer'];
    const planned = await expectFaithfulPlan(work, command, { fails: true });
    expect(fates(planned)).toEqual({ a: 'update applied', b: 'create applied', c: 'create rolled-back' });
  });

  test('a rollback follows a clean-up of an object whose hook was never reached', async () => {
    const late = [BROKEN, configMap('z')].map((object) => hook(object, 'post-upgrade', 'before-hook-creation'));
    const work = await released(
      helm,
      [configMap('a', { k: '1' })],
      [configMap('a', { k: '2' }), configMap('z'), ...late],
    );
    const planned = await expectFaithfulPlan(work, [...UPGRADE, ...ROLLS_BACK, '--cleanup-on-fail'], { fails: true });
    expect(fates(planned)).toEqual({ a: 'update rolled-back', z: 'create rolled-back' });
  });

  test('a variable that is set twice fails only an apply, also of an object that is written twice', async () => {
    const work = await released(helm, [deployment('a')], [deployment('a', { replicas: 2 }), WITH_REPEATED_VARIABLE]);
    const planned = await expectFaithfulPlan(work, UPGRADE, { fails: helm === 4 });
    expect(codes(planned).includes('error invalid-object')).toBe(helm === 4);
  });
});

test('Helm 4 meets no conflict with a hook of its own that has taken the place of an object', async () => {
  const early = hook(configMap('a', { k: 'hook' }), 'pre-upgrade', 'before-hook-creation');
  const work = await released(4, [configMap('a', { k: '1' })], [early, configMap('a', { k: '2' })]);
  expect(fates(await expectFaithfulPlan(work, UPGRADE))).toEqual({ a: 'replace applied' });
});

test('Helm 4 applies a hook that it makes anew, and so fails on a variable that is set twice', async () => {
  const early = (object) => [configMap('b'), hook(object, 'pre-install,pre-upgrade', 'before-hook-creation')];
  const work = await released(4, early(deployment('a')), early(WITH_REPEATED_VARIABLE));
  expect(codes(await expectFaithfulPlan(work, UPGRADE, { fails: true }))).toContain('error invalid-object');
});

test('kubectl replace --force frees every port before it asks for any', async () => {
  const at = (name, nodePort) => service(name, { type: 'NodePort', ports: [{ port: 80, nodePort }] });
  const work = await workspace(cluster, { files: { 'new.yaml': [at('a', 30012), at('b', 30011)] } });
  await work.apply([at('a', 30011), at('b', 30012)]);
  const planned = await expectFaithfulPlan(work, ['kubectl', 'replace', '--force', '-f', 'new.yaml']);
  expect(fates(planned)).toEqual({ a: 'replace applied', b: 'replace applied' });
});

test('a cluster IP that another namespace holds is refused', async () => {
  const pinned = service('a', { clusterIP: '10.96.0.31' });
  await (await workspace(cluster)).apply([pinned]);
  const work = await workspace(cluster, { files: { 'new.yaml': [pinned] } });
  expect((await expectFaithfulPlan(work, APPLY, { fails: true })).text).toContain('10.96.0.31 is held by Service');
});

test('an account for one namespace still sees who holds a cluster IP there', async () => {
  const pinned = (name) => service(name, { clusterIP: '10.96.0.32' });
  const work = await workspace(cluster, { files: { 'new.yaml': [pinned('b')] } });
  await work.apply([pinned('a')]);
  await limitedDeployerOf(work, {});
  const planned = await expectFaithfulPlan(work, [...APPLY, '--as=deployer'], { fails: true });
  expect(planned.text).toContain('10.96.0.32 is held by Service');
});

test('kubectl apply --force cannot put back what the deployer may not create', async () => {
  const work = await workspace(cluster, { files: { 'new.yaml': [deployment('a', { replicas: -1 })] } });
  await work.apply([deployment('a')]);
  await limitedDeployerOf(work, { deployments: ['create'] });
  const planned = await expectFaithfulPlan(work, [...APPLY, '--force', '--as=deployer'], { fails: true });
  expect(fates(planned)).toEqual({ a: 'delete applied' });
});

test('a policy that refuses only the real name refuses a recreation', async ({ skip }) => {
  skip(isKubernetesBefore(30), OLD_KUBERNETES);
  const work = await workspace(cluster, { files: { 'new.yaml': [configMap('banned')] } });
  await work.apply([configMap('banned')]);
  const ADMISSION = 'admissionregistration.k8s.io/v1';
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }];
  await work.apply([
    objectOf(ADMISSION, 'ValidatingAdmissionPolicy', 'names', {
      spec: { matchConstraints: { resourceRules }, validations: [{ expression: "object.metadata.name != 'banned'" }] },
    }),
    objectOf(ADMISSION, 'ValidatingAdmissionPolicyBinding', 'names', {
      spec: { policyName: 'names', validationActions: ['Deny'] },
    }),
  ]);
  const probe = async () => (await work.run(['kubectl', 'create', '-f', 'new.yaml', '--dry-run=server'])).stderr;
  await expect.poll(probe, { timeout: 20_000 }).toContain('denied request');
  const planned = await expectFaithfulPlan(work, ['kubectl', 'replace', '--force', '-f', 'new.yaml'], { fails: true });
  expect(codes(planned)).toEqual(['error admission-denied', 'warning deleted-before-refusal']);
});

describe('a permission that the credentials lack', () => {
  const DELETE = ['kubectl', 'delete', 'configmap', 'a'];
  async function given(lacking) {
    const work = await workspace(cluster, { files: { 'new.yaml': [configMap('a', { k: '2' })] } });
    await work.apply([configMap('a', { k: '1' })]);
    return { work, asThatAccount: await limitedDeployerOf(work, lacking) };
  }

  test("is a warning, unless they are said to be the deployer's", async () => {
    const { work, asThatAccount } = await given({ configmaps: ['delete', 'patch'] });
    expect(codes(await work.plan(DELETE, asThatAccount))).toEqual(['warning permission-denied']);
    expect(codes(await work.plan(APPLY, asThatAccount))).toEqual(['warning dry-run-forbidden']);
    for (const command of [DELETE, APPLY, ['--mode', 'three-way', ...APPLY]]) {
      const planned = await work.plan(['--as-deployer', ...command], asThatAccount);
      expect([planned.status, ...codes(planned)]).toEqual([3, 'error permission-denied']);
    }
  });

  test('is no refusal for a named identity that may write none of it', async () => {
    const { work } = await given({ configmaps: ['patch'] });
    const planned = await work.plan([...APPLY, '--as=deployer']);
    expect([planned.status, ...codes(planned)]).toEqual([0, 'warning dry-run-forbidden']);
  });

  test('is no refusal where a rule names the object', async () => {
    const { work } = await given({ configmaps: ['delete'] });
    await work.kubectl(['create', 'role', 'one', '--verb=delete', '--resource=configmaps', '--resource-name=a']);
    await work.kubectl(['create', 'rolebinding', 'one', '--role=one', '--user=deployer']);
    expect(codes(await expectFaithfulPlan(work, [...DELETE, '--as=deployer'], { flags: ['--as-deployer'] }))).toEqual(
      [],
    );
  });

  test('to grant what a role grants is the same', async () => {
    const { work, asThatAccount } = await given({});
    const rules = [{ apiGroups: [''], resources: ['pods/exec'], verbs: ['create'] }];
    work.write({ 'new.yaml': [objectOf('rbac.authorization.k8s.io/v1', 'Role', 'wide', { rules })] });
    expect(codes(await work.plan(APPLY, asThatAccount))).toEqual(['warning dry-run-forbidden']);
    const planned = await expectFaithfulPlan(work, [...APPLY, '--as=deployer'], { fails: true });
    expect(codes(planned)).toEqual(['error permission-denied']);
  });
});

test('an estimate of new objects has the defaults that the server gives them', async ({ skip }) => {
  // An older server also writes `creationTimestamp: null` into each template, which an estimate leaves out.
  skip(isKubernetesBefore(34), OLD_KUBERNETES);
  const container = {
    name: 'main',
    image: 'app',
    ports: [{ containerPort: 80 }],
    env: [{ name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }],
    readinessProbe: { httpGet: { port: 80 } },
  };
  const volumes = [
    { name: 'a', configMap: { name: 'a' } },
    { name: 'b', secret: { secretName: 'b' } },
    { name: 'c', hostPath: { path: '/c' } },
  ];
  const { selector, template } = deployment('web', { container, pod: { volumes, serviceAccountName: 'web' } }).spec;
  const once = { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'job:1' }] } };
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const RBAC = 'rbac.authorization.k8s.io/v1';
  const objects = [
    ...['Deployment', 'DaemonSet'].map((kind) => objectOf('apps/v1', kind, 'web', { spec: { selector, template } })),
    objectOf('apps/v1', 'StatefulSet', 'web', {
      spec: { selector, template, volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }] },
    }),
    objectOf('batch/v1', 'Job', 'once', { spec: { template: once } }),
    objectOf('batch/v1', 'CronJob', 'often', {
      spec: { schedule: '0 0 * * *', jobTemplate: { spec: { template: once } } },
    }),
    objectOf('v1', 'Pod', 'alone', once),
    ...['ClusterIP', 'NodePort', 'LoadBalancer'].map((type) => service(type.toLowerCase(), { type })),
    service('headless', { clusterIP: 'None' }),
    objectOf('v1', 'Secret', 'keys', { stringData: { a: 'b' } }),
    objectOf('v1', 'PersistentVolumeClaim', 'data', { spec: claim }),
    objectOf('v1', 'Namespace', 'estimated'),
    objectOf('networking.k8s.io/v1', 'NetworkPolicy', 'web', {
      spec: { podSelector: {}, egress: [{ ports: [{ port: 53 }] }] },
    }),
    objectOf(RBAC, 'RoleBinding', 'web', {
      roleRef: { kind: 'ClusterRole', name: 'view' },
      subjects: [{ kind: 'User', name: 'a' }],
    }),
    objectOf('storage.k8s.io/v1', 'StorageClass', 'estimated', { provisioner: 'example.invalid/disk' }),
  ];
  const work = await workspace(cluster, { files: { 'new.yaml': objects } });
  const { changes } = await expectFaithfulPlan(work, APPLY, { flags: ['--mode', 'three-way'] });
  expect(changes.map(({ evidence }) => evidence)).toEqual(objects.map(() => 'local'));
});
