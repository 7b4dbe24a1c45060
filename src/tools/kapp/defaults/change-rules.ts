// The order in which kapp 0.60 works unless it is told otherwise.
import type { ChangeRules, KappConfig } from '../config.js';
import {
  allOf,
  anyOf,
  isCustomResource,
  isNamespaced,
  not,
  ofKind,
  unlessAnnotated,
  type Matcher,
} from '../matchers.js';
import { CARVEL_APP, DEFINITION, NAMESPACE, PACKAGE_INSTALL, SERVICE_ACCOUNT } from './kinds.js';

const GROUP_PREFIX = 'change-groups.kapp.k14s.io/';

const ROLE = ofKind('rbac.authorization.k8s.io/v1', 'Role', 'ClusterRole');
const BINDING = ofKind('rbac.authorization.k8s.io/v1', 'RoleBinding', 'ClusterRoleBinding');
const RBAC = anyOf(ROLE, BINDING);
const STORAGE = ofKind('v1', 'PersistentVolume', 'PersistentVolumeClaim');
const POD_RELATED = anyOf(
  ofKind('v1', 'ConfigMap', 'Secret', 'ServiceAccount', 'ResourceQuota', 'LimitRange'),
  ofKind('networking.k8s.io/v1', 'NetworkPolicy'),
  ofKind('scheduling.k8s.io/v1', 'PriorityClass'),
);

/** kapp also has a `storage-class` group, but misspells its apiVersion, so it is always empty. */
export const DEFAULT_CHANGE_GROUPS: KappConfig['changeGroups'] = Object.entries({
  crds: DEFINITION,
  'crds-{crd-group}-{crd-kind}': DEFINITION,
  namespaces: NAMESPACE,
  'namespaces-{name}': NAMESPACE,
  storage: STORAGE,
  'rbac-roles': ROLE,
  'rbac-role-bindings': BINDING,
  rbac: RBAC,
  'pod-related': POD_RELATED,
  serviceaccount: SERVICE_ACCOUNT,
  'kapp-controller-app': CARVEL_APP,
  'kapp-controller-packageinstall': PACKAGE_INSTALL,
}).map(([name, matches]) => ({ name: GROUP_PREFIX + name, matches }));

/** Each rule ends in a group's name without its prefix. */
function required(matches: Matcher, ...rules: readonly string[]): ChangeRules {
  return { matches, rules: rules.map((rule) => rule.replace(/\S+$/, `${GROUP_PREFIX}$&`)), ignoreIfCyclical: false };
}

function preferred(matches: Matcher, ...rules: readonly string[]): ChangeRules {
  return { ...required(matches, ...rules), ignoreIfCyclical: true };
}

const ordered = (matches: Matcher): Matcher =>
  allOf(matches, unlessAnnotated('disable-default-change-group-and-rules'));

export const DEFAULT_CHANGE_RULES: readonly ChangeRules[] = [
  required(ordered(isCustomResource), 'upsert after upserting crds-{api-group}-{kind}'),
  preferred(ordered(isCustomResource), 'delete before deleting crds'),
  preferred(ordered(not(anyOf(isCustomResource, DEFINITION))), 'delete after deleting crds'),
  required(ordered(isNamespaced), 'upsert after upserting namespaces-{namespace}'),
  preferred(ordered(SERVICE_ACCOUNT), 'delete before deleting namespaces-{namespace}'),
  preferred(ordered(BINDING), 'upsert after upserting rbac-roles'),
  preferred(
    ordered(anyOf(SERVICE_ACCOUNT, RBAC)),
    ...['upsert before upserting', 'delete after deleting'].flatMap((order) =>
      ['packageinstall', 'app'].map((kind) => `${order} kapp-controller-${kind}`),
    ),
  ),
  preferred(
    allOf(isNamespaced, not(anyOf(STORAGE, RBAC, POD_RELATED))),
    ...['pod-related', 'rbac', 'storage'].map((group) => `upsert after upserting ${group}`),
  ),
];
