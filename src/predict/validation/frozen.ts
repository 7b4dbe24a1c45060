// The fields of built-in kinds that cannot change once the object exists, as of Kubernetes 1.34.
import { isDefault } from '../../merge/built-in.js';
import { counterpartValue, isZero } from '../../objects/counterpart.js';
import { differences, type Difference } from '../../objects/differences.js';
import { getIn, isEmpty, isObject, objectAt, stringAt } from '../../objects/json.js';
import { groupKindOf, type KubeObject } from '../../objects/object.js';
import { formatPath } from '../../objects/path.js';
import { parseQuantity, sameQuantity } from '../../objects/quantity.js';

interface Frozen {
  /** With dots between its keys. */
  readonly path: string;
  /** The paths under it that may change. */
  readonly except?: RegExp;
  /** Nothing under it has a default, so what is taken out stays out. */
  readonly hasNoDefaults?: true;
  /** It may be set once, and is kept if it is left out. */
  readonly isSetOnce?: true;
}

/** Where the server blames all of `spec`: the parts of it that may change. */
export const MUTABLE_SPEC: ReadonlyMap<string, RegExp> = new Map(
  Object.entries({
    StatefulSet:
      /^spec\.(replicas|ordinals|template|updateStrategy|persistentVolumeClaimRetentionPolicy|minReadySeconds|revisionHistoryLimit)\b/,
    PersistentVolumeClaim: /^spec\.(resources\.requests|volumeAttributesClassName)\b/,
    Pod: /^spec\.(activeDeadlineSeconds|tolerations|terminationGracePeriodSeconds|schedulingGates)\b|\.image$/,
  }),
);

const whole = (...paths: readonly string[]): Frozen[] => paths.map((path) => ({ path }));
const SELECTOR: Frozen = { path: 'spec.selector', hasNoDefaults: true };

const FROZEN: ReadonlyMap<string, readonly Frozen[]> = new Map([
  ['Deployment.apps', [SELECTOR]],
  ['DaemonSet.apps', [SELECTOR]],
  ['ReplicaSet.apps', [SELECTOR]],
  [
    'StatefulSet.apps',
    [
      SELECTOR,
      { path: 'spec.serviceName', hasNoDefaults: true },
      ...whole('spec.podManagementPolicy', 'spec.volumeClaimTemplates'),
    ],
  ],
  ['Job.batch', whole('spec.selector', 'spec.template', 'spec.completionMode', 'spec.podFailurePolicy')],
  ['Pod', [{ path: 'spec', except: MUTABLE_SPEC.get('Pod') }]],
  ['Secret', whole('type')],
  [
    'PersistentVolumeClaim',
    [
      ...whole('spec.accessModes', 'spec.volumeMode', 'spec.selector', 'spec.dataSource'),
      { path: 'spec.storageClassName', isSetOnce: true },
      { path: 'spec.volumeName', isSetOnce: true },
    ],
  ],
  [
    'PersistentVolume',
    [
      ...whole('spec.volumeMode', 'spec.hostPath', 'spec.local', 'spec.nfs'),
      { path: 'spec.csi', except: /ExpandSecretRef/ },
    ],
  ],
  ['ResourceQuota', [{ path: 'spec.scopes', hasNoDefaults: true }]],
  ['RoleBinding.rbac.authorization.k8s.io', whole('roleRef')],
  ['ClusterRoleBinding.rbac.authorization.k8s.io', whole('roleRef')],
  [
    'StorageClass.storage.k8s.io',
    [...whole('provisioner', 'reclaimPolicy', 'volumeBindingMode'), { path: 'parameters', hasNoDefaults: true }],
  ],
  ['CSIDriver.storage.k8s.io', whole('spec.attachRequired', 'spec.volumeLifecycleModes')],
  ['PriorityClass.scheduling.k8s.io', whole('value', 'preemptionPolicy')],
  ['IngressClass.networking.k8s.io', whole('spec.controller')],
  ['RuntimeClass.node.k8s.io', whole('handler')],
  ['EndpointSlice.discovery.k8s.io', whole('addressType')],
  ['CustomResourceDefinition.apiextensions.k8s.io', whole('spec.scope', 'spec.names.kind')],
]);

export interface ProposedUpdate {
  readonly previous: KubeObject | null;
  readonly live: KubeObject;
  readonly predicted: KubeObject;
  /** The object is sent whole, so the estimate also loses whatever the server had added. */
  readonly isReplacement: boolean;
}

/** A frozen field that an update changes. */
export interface Breach {
  readonly path: string;
  /** Otherwise a default, or admission, may well put back what the estimate lacks. */
  readonly isCertain: boolean;
}

export function frozenBreaches(update: ProposedUpdate): Breach[] {
  const breaches = frozenIn(update).flatMap((frozen) => {
    const changes = changesUnder(frozen, update);
    const isCertain = !isStillSchedulable(update.live) && changes.some((change) => isSure(change, frozen, update));
    return changes.length > 0 ? [{ path: frozen.path, isCertain }] : [];
  });
  return [...breaches, ...storageBreach(update)];
}

function frozenIn({ live, predicted }: ProposedUpdate): readonly Frozen[] {
  const kind = groupKindOf(live);
  const locked = ['data', 'binaryData', 'immutable'].map((path): Frozen => ({ path, hasNoDefaults: true }));
  const isLocked = (kind === 'ConfigMap' || kind === 'Secret') && live.immutable === true;
  const keepsAddress =
    kind === 'Service' && [live, predicted].every((side) => stringAt(side, 'spec', 'type') !== 'ExternalName');
  return [
    ...(FROZEN.get(kind) ?? []),
    ...(isLocked ? locked : []),
    ...(keepsAddress ? [{ path: 'spec.clusterIP', isSetOnce: true } as const] : []),
  ];
}

/** Where a suspended Job or a gated Pod will run may still change. */
function isStillSchedulable(live: KubeObject): boolean {
  return getIn(live, ['spec', 'suspend']) === true || getIn(live, ['spec', 'schedulingGates']) !== undefined;
}

/** Less those that the server's defaults and spelling make good. */
function changesUnder(frozen: Frozen, update: ProposedUpdate): Difference[] {
  const keys = frozen.path.split('.');
  const changes = differences(getIn(update.live, keys), getIn(update.predicted, keys));
  return changes.filter((change) => !isAllowed(change, frozen) && isReal(change, frozen, update));
}

function isAllowed({ path, before, after }: Difference, frozen: Frozen): boolean {
  if (frozen.isSetOnce && (before == null || !after)) return true;
  return frozen.except?.test(formatPath([...frozen.path.split('.'), ...path])) ?? false;
}

function isReal(change: Difference, frozen: Frozen, { live, predicted }: ProposedUpdate): boolean {
  const { path, before, after, beforeKeys, afterKeys } = change;
  const place = after === undefined ? beforeKeys : afterKeys;
  const keys = [...frozen.path.split('.'), ...(place ?? [])];
  if (before !== undefined && after !== undefined) return !(keys.includes('resources') && sameQuantity(before, after));

  // Only one side has the value.
  const value = after ?? before ?? null;
  // In a map of the user's own, any key counts.
  if (frozen.hasNoDefaults) return typeof value === 'object' ? !isEmpty(value) : path.length > 0 || !isZero(value);
  const parent = objectAt(after === undefined ? live : predicted, ...keys.slice(0, -1));
  return !isZero(value) && !isDefault(String(keys.at(-1)), value, parent);
}

function isSure(
  { before, after, beforeKeys = [] }: Difference,
  frozen: Frozen,
  { previous, live, isReplacement }: ProposedUpdate,
): boolean {
  if (after !== undefined || frozen.hasNoDefaults) return true;
  // No default brings back a whole item or map that the user once wrote.
  const keys = [...frozen.path.split('.'), ...beforeKeys];
  const isStructure = isObject(before) || Array.isArray(before) || typeof keys.at(-1) === 'number';
  return isStructure && (!isReplacement || counterpartValue(live, keys, previous) !== undefined);
}

/** Only a bound claim can be resized, and never to what it has or less. */
function storageBreach({ live, predicted }: ProposedUpdate): Breach[] {
  const keys = ['spec', 'resources', 'requests', 'storage'];
  const was = parseQuantity(getIn(live, keys));
  const is = parseQuantity(getIn(predicted, keys));
  if (groupKindOf(live) !== 'PersistentVolumeClaim' || was === undefined || is === undefined || was === is) return [];
  const capacity = parseQuantity(getIn(live, ['status', 'capacity', 'storage'])) ?? was;
  const isBound = stringAt(live, 'status', 'phase') === 'Bound';
  if (isBound && is > was) return [];
  // An unbound claim may have been bound by the time of the deploy.
  return [{ path: keys.join('.'), isCertain: is < was && is <= capacity }];
}
