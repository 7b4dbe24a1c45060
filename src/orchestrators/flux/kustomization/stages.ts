// The order in which kustomize-controller applies objects. Pure.
import { groupOf, type Ref } from '../../../objects/object.js';
import { compareText } from '../../../objects/text.js';
import { flagValues, type Controller } from '../model/installation.js';

const DEFINITIONS = ['CustomResourceDefinition', 'Namespace', 'ClusterRole'];
const FIRST = [
  ...DEFINITIONS,
  ...`ClusterClass RuntimeClass PriorityClass StorageClass VolumeSnapshotClass IngressClass GatewayClass ClusterRoleBinding
    ResourceQuota ServiceAccount Role RoleBinding ConfigMap Secret Service LimitRange Deployment StatefulSet CronJob
    PodDisruptionBudget`.split(/\s+/),
];
const LAST = ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'];

/** All the objects of a stage are dry-run before any of them is applied. */
export function stageOf({ apiVersion, kind }: Ref, controller: Controller): number {
  if (DEFINITIONS.includes(kind)) return 1;
  if (kind.endsWith('Class')) return 2;
  const custom = flagValues(controller, 'custom-apply-stage-kinds');
  return custom.includes(`${groupOf(apiVersion)}/${kind}`) || custom.includes(kind) ? 3 : 4;
}

/** Below 0 for the first kinds, above it for the last, and 0 for all others. */
function rankOf({ kind }: Ref): number {
  return FIRST.includes(kind) ? FIRST.indexOf(kind) - FIRST.length : LAST.indexOf(kind) + 1;
}

export function byKindOrder(a: Ref, b: Ref): number {
  const textOf = ({ apiVersion, kind, namespace = '', name }: Ref): string =>
    [groupOf(apiVersion), kind, namespace, name].join(' ');
  return rankOf(a) - rankOf(b) || compareText(textOf(a), textOf(b));
}
