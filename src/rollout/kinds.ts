// The kinds that the forecast reads. Each is read at whichever version the server prefers.
import { groupKindOf, type Ref } from '../objects/object.js';

export type Kind = Pick<Ref, 'apiVersion' | 'kind'>;

function kindsOf(apiVersion: string): (kind: string) => Kind {
  return (kind) => ({ apiVersion, kind });
}
const core = kindsOf('v1');
const apps = kindsOf('apps/v1');
const batch = kindsOf('batch/v1');
const networking = kindsOf('networking.k8s.io/v1');
const rbac = kindsOf('rbac.authorization.k8s.io/v1');
const admission = kindsOf('admissionregistration.k8s.io/v1');

export const CLAIM = core('PersistentVolumeClaim');
export const CONFIG_MAP = core('ConfigMap');
export const LIMIT_RANGE = core('LimitRange');
export const NAMESPACE = core('Namespace');
export const NODE = core('Node');
export const POD = core('Pod');
export const QUOTA = core('ResourceQuota');
export const REPLICATION_CONTROLLER = core('ReplicationController');
export const SECRET = core('Secret');
export const SERVICE = core('Service');
export const SERVICE_ACCOUNT = core('ServiceAccount');
export const VOLUME = core('PersistentVolume');

export const DAEMON_SET = apps('DaemonSet');
export const DEPLOYMENT = apps('Deployment');
export const REPLICA_SET = apps('ReplicaSet');
export const STATEFUL_SET = apps('StatefulSet');
export const CRON_JOB = batch('CronJob');
export const JOB = batch('Job');

export const INGRESS = networking('Ingress');
export const NETWORK_POLICY = networking('NetworkPolicy');
export const ROUTES = ['HTTPRoute', 'GRPCRoute'].map(kindsOf('gateway.networking.k8s.io/v1'));
export const WEBHOOKS = ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'].map(admission);
export const VALIDATING_POLICY = admission('ValidatingAdmissionPolicy');
export const ROLES = ['Role', 'ClusterRole'].map(rbac);
export const BINDINGS = ['RoleBinding', 'ClusterRoleBinding'].map(rbac);

export const API_SERVICE: Kind = { apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService' };
export const AUTOSCALER: Kind = { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler' };
export const DISRUPTION_BUDGET: Kind = { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget' };
export const PRIORITY_CLASS: Kind = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass' };
export const RUNTIME_CLASS: Kind = { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass' };
export const STORAGE_CLASS: Kind = { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass' };

export function isOneOf(object: Kind, ...kinds: readonly Kind[]): boolean {
  return kinds.some((kind) => kind.kind === object.kind && groupKindOf(kind) === groupKindOf(object));
}

export function refTo({ apiVersion, kind }: Kind, name: string, namespace?: string): Ref {
  return { apiVersion, kind, ...(namespace && { namespace }), name };
}
