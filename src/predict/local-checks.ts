// Failures that a dry run would have found, and that can be seen without one.
import type { Cluster, ResourceType } from '../cluster/cluster.js';
import { unlessForbidden } from '../cluster/forbidden.js';
import { equal, getIn } from '../objects/json.js';
import { groupKindOf, type KubeObject } from '../objects/object.js';
import type { Problem } from '../plan/types.js';
import { immutableProblem } from './immutable.js';
import { problemOn, type Verdict } from './prediction.js';
import { MISSING_NAMESPACE } from './refusals.js';
import type { Step } from './step.js';
import type { Surroundings } from './surroundings.js';

const IMMUTABLE: Readonly<Record<string, readonly string[]>> = {
  'Deployment.apps': ['spec.selector'],
  'DaemonSet.apps': ['spec.selector'],
  'StatefulSet.apps': ['spec.selector', 'spec.serviceName', 'spec.podManagementPolicy', 'spec.volumeClaimTemplates'],
  'Job.batch': ['spec.template.spec.containers'],
  'RoleBinding.rbac.authorization.k8s.io': ['roleRef'],
  'ClusterRoleBinding.rbac.authorization.k8s.io': ['roleRef'],
  'StorageClass.storage.k8s.io': ['provisioner', 'parameters'],
  PersistentVolumeClaim: ['spec.accessModes'],
  Secret: ['type'],
};

/** Warnings only, since they rest on an estimate. */
function likelyImmutable(step: Step, predicted: KubeObject | null): Problem[] {
  const { live, ref } = step;
  if (!live || !predicted) return [];
  const frozen = live.immutable === true ? ['data', 'binaryData'] : [];
  return [...(IMMUTABLE[groupKindOf(ref)] ?? []), ...frozen]
    .filter((path) => !equal(getIn(live, path.split('.')), getIn(predicted, path.split('.'))))
    .map((path) => ({ ...immutableProblem(step, path, predicted), severity: 'warning' }));
}

const NAMESPACES: ResourceType = {
  apiVersion: 'v1',
  kind: 'Namespace',
  resource: 'namespaces',
  namespaced: false,
  verbs: ['get'],
};

export type LocalChecks = (step: Step, verdict: Verdict, surroundings: Surroundings) => Promise<Problem[]>;

/** Checks a step that is sent but was not dry-run. Each namespace is read once. */
export function localChecks(cluster: Cluster): LocalChecks {
  const namespaces = new Map<string, Promise<KubeObject | null | undefined>>();
  return async (step, { predicted, recreated }, surroundings) => {
    const name = step.ref.namespace;
    if (step.live) return recreated ? [] : likelyImmutable(step, predicted);
    if (!name || surroundings.creates({ apiVersion: 'v1', kind: 'Namespace', name })) return [];
    if (!namespaces.has(name)) namespaces.set(name, unlessForbidden(cluster.get(NAMESPACES, { name })));
    if ((await namespaces.get(name)) !== null) return [];
    return [problemOn(step, 'error', { ...MISSING_NAMESPACE, message: `namespaces "${name}" not found` })];
  };
}
