// An estimate of how the server stores a built-in kind. OpenAPI says little about defaults and nothing about which
// zero values are dropped, so both are tables, for Kubernetes 1.34. They only keep an estimate from inventing changes.
import { counterpartValue } from '../objects/counterpart.js';
import {
  entriesOf,
  equal,
  isEmpty,
  isList,
  isObject,
  listAt,
  own,
  put,
  type Draft,
  type Json,
  type JsonObject,
} from '../objects/json.js';
import { groupOf, type KubeObject } from '../objects/object.js';
import { formatQuantity, parseQuantity, sameQuantity } from '../objects/quantity.js';
import { foldStringData } from '../objects/secret.js';
import { pullPolicyFor } from './defaults.js';
import { fieldOf, isClosed, propertyOf, type Schema } from './schema.js';

const words = (list: string): ReadonlySet<string> => new Set(list.split(/\s+/));

const K8S_IO_GROUPS = words(`admissionregistration apiextensions apiregistration authentication authorization
  certificates coordination discovery events flowcontrol.apiserver internal.apiserver networking node rbac.authorization
  resource scheduling storage storagemigration`);

/** Whether the kind is compiled into Kubernetes, rather than defined by a CRD or an aggregated API. */
export function isBuiltIn(apiVersion: string): boolean {
  const group = groupOf(apiVersion);
  return !group.includes('.') || (group.endsWith('.k8s.io') && K8S_IO_GROUPS.has(group.slice(0, -'.k8s.io'.length)));
}

/** Dropped when false or 0. Other such fields are pointers in Go, and stay. */
const PLAIN_FIELDS = words(`hostNetwork hostPID hostIPC readOnly stdin stdinOnce tty paused publishNotReadyAddresses
  initialDelaySeconds minReadySeconds hostPort nodePort healthCheckNodePort globalDefault unschedulable
  preserveUnknownFields deprecated priority nullable uniqueItems exclusiveMinimum exclusiveMaximum insecureSkipTLSVerify`);
/** Kept when "". */
const POINTER_STRINGS = words('storageClassName runtimeClassName ingressClassName');
const ROLLING = { maxSurge: '25%', maxUnavailable: '25%' };

/** By a field's name alone, in whichever kind. defaults.ts has the defaults of each type, for new objects. */
const DEFAULTS: Readonly<Record<string, readonly Json[]>> = {
  allocateLoadBalancerNodePorts: [true],
  apiGroup: ['rbac.authorization.k8s.io'],
  apiVersion: ['v1'],
  backoffLimit: [6],
  concurrencyPolicy: ['Allow'],
  conversion: [{ strategy: 'None' }],
  creationTimestamp: [null],
  defaultMode: [420],
  divisor: ['0'],
  dnsPolicy: ['ClusterFirst'],
  expirationSeconds: [3600],
  externalTrafficPolicy: ['Cluster'],
  failedJobsHistoryLimit: [1],
  failurePolicy: ['Fail'],
  failureThreshold: [3],
  finalizers: [['kubernetes']],
  internalTrafficPolicy: ['Cluster'],
  ipFamilyPolicy: ['SingleStack'],
  kind: ['PersistentVolumeClaim'],
  matchPolicy: ['Equivalent'],
  maxSurge: ['25%', 0],
  maxUnavailable: ['25%'],
  metadata: [{}, { creationTimestamp: null }],
  minReplicas: [1],
  objectSelector: [{}],
  periodSeconds: [10],
  persistentVolumeClaimRetentionPolicy: [{ whenDeleted: 'Retain', whenScaled: 'Retain' }],
  podManagementPolicy: ['OrderedReady'],
  port: [443],
  progressDeadlineSeconds: [600],
  protocol: ['TCP'],
  reinvocationPolicy: ['Never'],
  replicas: [1],
  resources: [{}],
  restartPolicy: ['Always'],
  revisionHistoryLimit: [10],
  rollingUpdate: [ROLLING, { partition: 0 }, { maxSurge: 0, maxUnavailable: 1 }],
  schedulerName: ['default-scheduler'],
  scheme: ['HTTP'],
  scope: ['*'],
  securityContext: [{}],
  sessionAffinity: ['None'],
  status: [{ phase: 'Pending' }],
  strategy: [{ type: 'RollingUpdate', rollingUpdate: ROLLING }],
  successfulJobsHistoryLimit: [3],
  successThreshold: [1],
  suspend: [false],
  terminationGracePeriodSeconds: [30],
  terminationMessagePath: ['/dev/termination-log'],
  terminationMessagePolicy: ['File'],
  type: ['', 'ClusterIP', 'Opaque', 'RollingUpdate'],
  volumeMode: ['Filesystem'],
};
/** The server carries these over from the stored object, or derives them, whatever they hold. */
const CARRIED_OVER = words('clusterIP clusterIPs ipFamilies listKind singular policyTypes kubernetes.io/metadata.name');

/** Whether the server would put this value back if the field were left out of `parent`. */
export function isDefault(key: string, value: Json, parent: JsonObject): boolean {
  if (key === 'rollingUpdate' && (parent.type ?? 'RollingUpdate') !== 'RollingUpdate') return false;
  if (key === 'imagePullPolicy') return value === pullPolicyFor(parent.image);
  const isWebhook = 'clientConfig' in parent;
  if (key === 'timeoutSeconds') return value === (isWebhook ? 10 : 1);
  // In a network policy or an affinity, an empty one selects every namespace, and none selects only its own.
  if (key === 'namespaceSelector') {
    return isEmpty(value) && !['podSelector', 'ipBlock', 'topologyKey'].some((peer) => peer in parent);
  }
  if (key === 'targetPort') return value === parent.port;
  if (key === 'serviceAccount') return value === parent.serviceAccountName;
  return CARRIED_OVER.has(key) || listAt(DEFAULTS, key).some((known) => equal(known, value));
}

/** Drops what the server drops, spells quantities its way, and keeps those of its defaults that `live` shows. */
export function asStored(object: KubeObject, live: KubeObject | null, schema: Schema | undefined): KubeObject {
  return store(foldStringData(object), live ?? undefined, schema) as KubeObject;
}

function store(value: Json, live: Json | undefined, schema: Schema | undefined): Json {
  if (value === live) return value;
  if (schema?.definition === 'Quantity') return sameQuantity(value, live) ? (live ?? value) : respelled(value);
  if (isList(value)) {
    return value.map((item, index) => store(item, counterpartValue(value, [index], live), schema?.items));
  }
  if (!isObject(value)) return value;

  const stored: Draft = {};
  for (const [key, child] of entriesOf(value)) {
    const field = fieldOf(schema, key);
    const was = own(live, key);
    if (equal(child, was)) put(stored, key, child);
    else if (!isDropped(key, child, schema)) put(stored, key, store(child, was, field));
  }
  for (const [key, was] of entriesOf(live)) {
    const isField = propertyOf(schema, key) !== undefined || key.includes('/');
    if (own(stored, key) === undefined && (was === null || (isField && isDefault(key, was, stored)))) {
      put(stored, key, was);
    }
  }
  // The server keeps this old name in step with the new one.
  if (stored.serviceAccountName !== undefined && stored.serviceAccount !== undefined) {
    stored.serviceAccount = stored.serviceAccountName;
  }
  return stored;
}

function isDropped(key: string, value: Json, parent: Schema | undefined): boolean {
  const field = propertyOf(parent, key);
  if (value === null) return true;
  if (!field) return isClosed(parent);
  if (isList(value) || (isObject(value) && field.additionalProperties)) return isEmpty(value);
  if (parent?.required?.includes(key)) return false;
  return value === '' ? !POINTER_STRINGS.has(key) : !value && PLAIN_FIELDS.has(key);
}

function respelled(quantity: Json): Json {
  const amount = parseQuantity(quantity);
  return amount === undefined ? quantity : formatQuantity(amount, String(quantity).endsWith('i'));
}
