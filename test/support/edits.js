// Edits that the API server refuses, and near misses that it accepts. Each is [before, after]; null is no object.
import { configMap, deployment, secret, service } from './objects.js';

const object = (apiVersion, kind, fields) => ({ apiVersion, kind, metadata: {}, ...fields });
const web = (options) => deployment('a', options);
const running = (container, pod) => [web(), web({ container, pod })];
const created = (after) => [null, after];
const edit = (make, before, after) => [make(before), make(after)];

const main = { name: 'main', image: 'app:1' };
const template = (labels, spec) => ({ metadata: { labels }, spec: { containers: [main], ...spec } });
const selecting = (matchLabels) => web({ selector: { matchLabels }, template: template({ a: '1', b: '2' }) });
const jobSpec = ({ pod, ...spec } = {}) => ({
  template: template({ a: '1' }, { restartPolicy: 'Never', ...pod }),
  ...spec,
});
const job = (spec) => object('batch/v1', 'Job', { spec: jobSpec(spec) });
const cronJob = (schedule) => object('batch/v1', 'CronJob', { spec: { schedule, jobTemplate: { spec: jobSpec() } } });
const claimSpec = (storage, more) => ({
  accessModes: ['ReadWriteOnce'],
  resources: { requests: { storage } },
  ...more,
});
const claim = (more) => object('v1', 'PersistentVolumeClaim', { spec: claimSpec('2Gi', more) });
const claims = (storage, more) => ({
  volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec(storage, more) }],
});
const statefulSet = (spec) => ({ ...web({ serviceName: 'a', ...claims('1Gi'), ...spec }), kind: 'StatefulSet' });
const pod = (spec) => object('v1', 'Pod', { spec: { containers: [main], ...spec } });
const ingress = (host, path) => {
  const paths = [{ backend: { service: { name: 'a', port: { number: 80 } } }, path: '/', pathType: 'Prefix', ...path }];
  return object('networking.k8s.io/v1', 'Ingress', { spec: { rules: [{ host, http: { paths } }] } });
};
const rbac = (kind, fields) => object('rbac.authorization.k8s.io/v1', kind, fields);
const binding = (roleRef) => rbac('RoleBinding', { roleRef: { kind: 'Role', ...roleRef } });
const storageClass = (more) => object('storage.k8s.io/v1', 'StorageClass', { provisioner: 'a.test/b', ...more });
const locked = (data) => ({ ...configMap('a', data), immutable: true });
const labelled = (labels) => created(configMap('a', {}, { labels }));
const scaler = (spec) =>
  object('autoscaling/v2', 'HorizontalPodAutoscaler', {
    spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'a' }, ...spec },
  });
const ports = (...list) => created(service('a', { ports: list }));

export const REFUSED = {
  'selector-changed': edit(selecting, { a: '1' }, { b: '2' }),
  'selector-grown': edit(selecting, { a: '1' }, { a: '1', b: '2' }),
  'selector-shrunk': edit(selecting, { a: '1', b: '2' }, { a: '1' }),
  'selector-unmatched': created(selecting({ c: '3' })),
  'service-name': edit(statefulSet, {}, { serviceName: 'b' }),
  'pod-management': edit(statefulSet, {}, { podManagementPolicy: 'Parallel' }),
  'claim-template-size': edit(statefulSet, {}, claims('2Gi')),
  'claim-template-class': edit(statefulSet, {}, claims('1Gi', { storageClassName: 'fast' })),
  'claim-template-gone': edit(statefulSet, {}, { volumeClaimTemplates: undefined }),
  'job-image': edit(job, {}, { pod: { containers: [{ ...main, image: 'app:2' }] } }),
  'job-variable': edit(job, {}, { pod: { containers: [{ ...main, env: [{ name: 'A', value: 'b' }] }] } }),
  'job-restarts': created(job({ pod: { restartPolicy: undefined } })),
  'pod-command': edit(pod, {}, { containers: [{ ...main, command: ['x'] }] }),
  'claim-class': edit(claim, { storageClassName: 'a' }, { storageClassName: 'b' }),
  'claim-modes': edit(claim, {}, { accessModes: ['ReadWriteMany'] }),
  'claim-shrunk': edit(claim, {}, claimSpec('1Gi')),
  'claim-without-size': created(claim({ resources: undefined })),
  'made-headless': [service('a'), service('a', { clusterIP: 'None' })],
  'secret-type': [secret('a'), { ...secret('a'), type: 'a.test/b' }],
  'locked-data': edit(locked, { a: '1' }, { a: '2' }),
  'locked-key-added': edit(locked, { a: '1' }, { a: '1', b: '' }),
  unlocked: [locked({}), { ...locked({}), immutable: false }],
  'role-ref': edit(binding, { name: 'a' }, { name: 'b' }),
  'class-parameters': edit(storageClass, { parameters: { a: '1' } }, { parameters: { a: '1', b: '2' } }),
  'class-policy': edit(storageClass, {}, { reclaimPolicy: 'Retain' }),
  'port-too-high': running({ ports: [{ containerPort: 80800 }] }),
  'port-name-long': running({ ports: [{ containerPort: 80, name: 'a-very-long-port-name' }] }),
  'port-as-text': running({ ports: [{ containerPort: '80' }] }),
  protocol: running({ ports: [{ containerPort: 80, protocol: 'tcp' }] }),
  'pull-policy': running({ imagePullPolicy: 'Sometimes' }),
  'no-image': created(web({ container: { image: undefined } })),
  'container-name': created(web({ container: { name: 'Main' } })),
  'variable-as-number': running({ env: [{ name: 'A', value: 1 }] }),
  'variable-twice-set': running({
    env: [{ name: 'A', value: 'b', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }],
  }),
  'mount-without-volume': running({ volumeMounts: [{ name: 'data', mountPath: '/data' }] }),
  'volume-two-sources': running({}, { volumes: [{ name: 'a', emptyDir: {}, secret: { secretName: 'a' } }] }),
  'request-over-limit': running({ resources: { requests: { cpu: '2' }, limits: { cpu: '500m' } } }),
  quantity: running({ resources: { requests: { memory: '1GB' } } }),
  'probe-without-handler': running({ livenessProbe: { periodSeconds: 5 } }),
  'misspelt-field': running({ enviroment: [] }),
  'negative-replicas': edit(web, {}, { replicas: -1 }),
  'never-restarts': running({}, { restartPolicy: 'Never' }),
  'no-rollout': edit(web, {}, { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: '0%' } } }),
  Name: created(configMap('a')),
  'label-value': labelled({ chart: 'app-1.0+build' }),
  'label-long': labelled({ a: 'x'.repeat(64) }),
  'label-key': labelled({ 'a/b/c': 'x' }),
  'data-key': created(configMap('a', { 'a b': '1' })),
  'not-base64': created({ ...secret('a'), data: { a: 'plain text' } }),
  'tls-without-key': created({ ...secret('a', { 'tls.crt': 'x' }), type: 'kubernetes.io/tls' }),
  'ports-unnamed': ports({ port: 80 }, { port: 81 }),
  'ports-none': ports(),
  'target-port': ports({ port: 80, targetPort: '8080' }),
  schedule: created(cronJob('61 * * * *')),
  'schedule-short': created(cronJob('* * * *')),
  'path-type': created(ingress('a.test', { pathType: undefined })),
  host: created(ingress('A_b.test')),
  bounds: created(scaler({ minReplicas: 3, maxReplicas: 2 })),
  budget: created(object('policy/v1', 'PodDisruptionBudget', { spec: { minAvailable: 1, maxUnavailable: 1 } })),
  'no-verbs': created(rbac('Role', { rules: [{ apiGroups: [''], resources: ['pods'] }] })),
};

export const ACCEPTED = {
  image: running({ image: 'app:2', ports: [{ containerPort: 65535, name: 'http-2', protocol: '' }] }),
  quantities: running({ resources: { requests: { cpu: 0.5, memory: '1e9' }, limits: { cpu: '500m' } } }),
  mounts: edit(statefulSet, {}, { container: { volumeMounts: [{ name: 'data', mountPath: '/data' }] }, replicas: 0 }),
  'claim-respelled': edit(statefulSet, {}, claims('1024Mi', { volumeMode: 'Filesystem' })),
  'default-written': edit(statefulSet, {}, { podManagementPolicy: 'OrderedReady' }),
  'default-dropped': edit(statefulSet, { podManagementPolicy: 'OrderedReady' }, {}),
  'job-default-dropped': edit(
    job,
    { pod: { dnsPolicy: 'ClusterFirst' } },
    { pod: { tolerations: [] }, backoffLimit: 2 },
  ),
  'job-suspended': edit(job, { suspend: true }, { suspend: true, pod: { nodeSelector: { a: 'b' } } }),
  'pod-image': edit(pod, {}, { containers: [{ ...main, image: 'app:2' }] }),
  'class-set-late': edit(claim, {}, { storageClassName: 'a' }),
  'class-default-dropped': edit(storageClass, { reclaimPolicy: 'Delete' }, { allowVolumeExpansion: true }),
  'role-group-written': edit(binding, { name: 'a' }, { name: 'a', apiGroup: 'rbac.authorization.k8s.io' }),
  'type-written': [secret('a'), { ...secret('a', { a: 'b' }), type: 'Opaque' }],
  locking: [configMap('a', { a: '1' }), locked({ a: '2' })],
  'made-external': [service('a'), service('a', { type: 'ExternalName', externalName: 'a.test', selector: undefined })],
  'both-protocols': ports({ name: 'a', port: 53 }, { name: 'b', port: 53, protocol: 'UDP', targetPort: 'dns' }),
  'headless-portless': created(service('a', { clusterIP: 'None', ports: undefined })),
  labels: labelled({ 'a.test/B_c': '', d: 'V1.0_x' }),
  'system:Role': created(rbac('Role', { rules: [] })),
  schedules: created(cronJob('*/90 0-23 ? JAN,feb MON-FRI')),
  wildcard: created(ingress('*.a.test', { path: undefined, pathType: 'ImplementationSpecific' })),
};

/** One side of every edit, each object named after its row. */
export function sideOf(edits, side) {
  return Object.entries(edits).flatMap(([name, sides]) => {
    const one = sides[side === 'before' ? 0 : 1];
    return one ? [JSON.parse(JSON.stringify({ ...one, metadata: { ...one.metadata, name } }))] : [];
  });
}
