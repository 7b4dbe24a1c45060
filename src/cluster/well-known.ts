// Kinds that every supported server has, and that can so be read without discovery.
import type { Ref } from '../objects/object.js';
import type { ResourceType } from './cluster.js';

function typeOf(apiVersion: string, kind: string, resource: string, namespaced = false): ResourceType {
  return { apiVersion, kind, resource, namespaced, verbs: ['get', 'list'] };
}

export const NAMESPACES = typeOf('v1', 'Namespace', 'namespaces');
export const SERVICES = typeOf('v1', 'Service', 'services', true);
export const CONFIG_MAPS = typeOf('v1', 'ConfigMap', 'configmaps', true);
export const SECRETS = typeOf('v1', 'Secret', 'secrets', true);
export const STATEFUL_SETS = typeOf('apps/v1', 'StatefulSet', 'statefulsets', true);
export const QUOTAS = typeOf('v1', 'ResourceQuota', 'resourcequotas', true);
export const ROLES = typeOf('rbac.authorization.k8s.io/v1', 'Role', 'roles', true);
export const CLUSTER_ROLES = typeOf('rbac.authorization.k8s.io/v1', 'ClusterRole', 'clusterroles');

export function namespaceRef(name: string): Ref {
  return { apiVersion: 'v1', kind: 'Namespace', name };
}
