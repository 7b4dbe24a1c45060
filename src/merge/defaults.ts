// The defaults that the server gives built-in kinds, as of Kubernetes 1.34. Its OpenAPI schema names each type, but gives
// few of its defaults.
import { counterpartValue } from '../objects/counterpart.js';
import {
  entriesOf,
  equal,
  getIn,
  isEmpty,
  isList,
  isObject,
  listAt,
  mapChildren,
  objectAt,
  own,
  removeIn,
  stringAt,
  type Json,
  type JsonObject,
  type Place,
} from '../objects/json.js';
import { groupKindOf, type KubeObject } from '../objects/object.js';
import { fieldOf, propertyOf, type Schema } from './schema.js';

/** The defaults of one map, given what that holds. */
type Defaults = JsonObject | ((value: JsonObject) => JsonObject);

const when = (holds: unknown, defaults: JsonObject): JsonObject => (holds ? defaults : {});
const isRolling = ({ type }: JsonObject): boolean => (type ?? 'RollingUpdate') === 'RollingUpdate';
const MODE = { defaultMode: 0o644 };
const TCP = { protocol: 'TCP' };
const WEBHOOK = {
  failurePolicy: 'Fail',
  matchPolicy: 'Equivalent',
  namespaceSelector: {},
  objectSelector: {},
  timeoutSeconds: 10,
};

export function pullPolicyFor(image: Json | undefined): string {
  const reference = String(image ?? '');
  const hasDigestOrTag = /@|:[^/:]+$/.test(reference);
  const isLatest = /:latest(@|$)/.test(reference);
  return hasDigestOrTag && !isLatest ? 'IfNotPresent' : 'Always';
}

function containerDefaults({ image }: JsonObject): JsonObject {
  return {
    imagePullPolicy: pullPolicyFor(image),
    resources: {},
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
  };
}

function serviceDefaults({
  type = 'ClusterIP',
  clusterIP,
  selector,
  sessionAffinity,
  externalIPs,
}: JsonObject): JsonObject {
  const isExposed = type === 'NodePort' || type === 'LoadBalancer' || (type === 'ClusterIP' && !isEmpty(externalIPs));
  // Which families the cluster has cannot be read. Most have IPv4 first.
  const family = String(clusterIP).includes(':') ? 'IPv6' : 'IPv4';
  const isOpenToBoth = clusterIP === 'None' && isEmpty(selector);
  return {
    type,
    sessionAffinity: 'None',
    ...when(sessionAffinity === 'ClientIP', { sessionAffinityConfig: { clientIP: { timeoutSeconds: 10_800 } } }),
    ...when(type !== 'ExternalName', {
      internalTrafficPolicy: 'Cluster',
      ipFamilies: isOpenToBoth ? ['IPv4', 'IPv6'] : [family],
      ipFamilyPolicy: isOpenToBoth ? 'RequireDualStack' : 'SingleStack',
      ...when(clusterIP, { clusterIPs: [clusterIP ?? ''] }),
    }),
    ...when(isExposed, { externalTrafficPolicy: 'Cluster' }),
    ...when(type === 'LoadBalancer', { allocateLoadBalancerNodePorts: true }),
  };
}

function jobDefaults({ completions, parallelism, podFailurePolicy, backoffLimitPerIndex }: JsonObject): JsonObject {
  return {
    ...when(completions === undefined && parallelism === undefined, { completions: 1 }),
    parallelism: 1,
    backoffLimit: backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1,
    completionMode: 'NonIndexed',
    suspend: false,
    manualSelector: false,
    podReplacementPolicy: podFailurePolicy ? 'Failed' : 'TerminatingOrFailed',
  };
}

/** By the name of the type in the schema. */
const BY_TYPE: ReadonlyMap<string | undefined, Defaults> = new Map(
  Object.entries<Defaults>({
    Container: containerDefaults,
    ContainerPort: TCP,
    PodSpec: ({ serviceAccount, serviceAccountName = serviceAccount }) => ({
      dnsPolicy: 'ClusterFirst',
      restartPolicy: 'Always',
      schedulerName: 'default-scheduler',
      securityContext: {},
      terminationGracePeriodSeconds: 30,
      ...when(serviceAccountName, { serviceAccountName, serviceAccount: serviceAccountName }),
    }),
    PodTemplateSpec: { metadata: {} },
    JobTemplateSpec: { metadata: {} },
    Probe: { failureThreshold: 3, periodSeconds: 10, successThreshold: 1, timeoutSeconds: 1 },
    HTTPGetAction: { path: '/', scheme: 'HTTP' },
    GRPCAction: { service: '' },
    ObjectFieldSelector: { apiVersion: 'v1' },
    ResourceFieldSelector: { divisor: '0' },
    Volume: (volume) => when(Object.keys(volume).length === 1, { emptyDir: {} }),
    ConfigMapVolumeSource: MODE,
    SecretVolumeSource: MODE,
    DownwardAPIVolumeSource: MODE,
    ProjectedVolumeSource: MODE,
    HostPathVolumeSource: { type: '' },
    ServiceAccountTokenProjection: { expirationSeconds: 3600 },
    ServiceSpec: serviceDefaults,
    ServicePort: ({ port }) => ({ ...TCP, targetPort: port }),
    EndpointPort: TCP,
    PersistentVolumeClaim: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', status: { phase: 'Pending' } },
    PersistentVolumeClaimSpec: { volumeMode: 'Filesystem' },
    PersistentVolumeSpec: { persistentVolumeReclaimPolicy: 'Retain', volumeMode: 'Filesystem' },
    DeploymentSpec: { replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600, strategy: {} },
    DeploymentStrategy: (strategy) => when(isRolling(strategy), { type: 'RollingUpdate', rollingUpdate: {} }),
    RollingUpdateDeployment: { maxSurge: '25%', maxUnavailable: '25%' },
    DaemonSetSpec: { revisionHistoryLimit: 10, updateStrategy: {} },
    DaemonSetUpdateStrategy: (strategy) => when(isRolling(strategy), { type: 'RollingUpdate', rollingUpdate: {} }),
    RollingUpdateDaemonSet: { maxSurge: 0, maxUnavailable: 1 },
    StatefulSetSpec: {
      replicas: 1,
      revisionHistoryLimit: 10,
      podManagementPolicy: 'OrderedReady',
      serviceName: '',
      persistentVolumeClaimRetentionPolicy: {},
      updateStrategy: {},
    },
    StatefulSetUpdateStrategy: ({ type }) => when(!type, { type: 'RollingUpdate', rollingUpdate: {} }),
    RollingUpdateStatefulSetStrategy: { partition: 0 },
    StatefulSetPersistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain', whenScaled: 'Retain' },
    ReplicaSetSpec: { replicas: 1 },
    CronJobSpec: {
      concurrencyPolicy: 'Allow',
      suspend: false,
      failedJobsHistoryLimit: 1,
      successfulJobsHistoryLimit: 3,
    },
    HorizontalPodAutoscalerSpec: { minReplicas: 1 },
    NetworkPolicySpec: ({ egress }) => ({ policyTypes: isEmpty(egress) ? ['Ingress'] : ['Ingress', 'Egress'] }),
    NetworkPolicyPort: TCP,
    Subject: ({ kind }) => when(kind === 'User' || kind === 'Group', { apiGroup: 'rbac.authorization.k8s.io' }),
    RoleRef: { apiGroup: 'rbac.authorization.k8s.io' },
    ValidatingWebhook: WEBHOOK,
    MutatingWebhook: { ...WEBHOOK, reinvocationPolicy: 'Never' },
    RuleWithOperations: { scope: '*' },
    ServiceReference: { port: 443 },
    CustomResourceDefinitionSpec: { conversion: { strategy: 'None' } },
    CustomResourceDefinitionNames: ({ kind }) => ({
      listKind: `${String(kind)}List`,
      singular: String(kind).toLowerCase(),
    }),
  }),
);

const TOLERATED_FOR_A_WHILE = ['not-ready', 'unreachable'].map((taint) => ({
  key: `node.kubernetes.io/${taint}`,
  operator: 'Exists',
  effect: 'NoExecute',
  tolerationSeconds: 300,
}));

/** What only a whole new object gets, from its registry or from the admission plugins that are on by default. */
const BY_KIND: ReadonlyMap<string, (object: KubeObject) => JsonObject> = new Map(
  Object.entries<(object: KubeObject) => JsonObject>({
    Secret: () => ({ type: 'Opaque' }),
    Namespace: ({ metadata }) => ({
      metadata: { labels: { 'kubernetes.io/metadata.name': metadata.name } },
      spec: { finalizers: ['kubernetes'] },
    }),
    PersistentVolumeClaim: () => ({ metadata: { finalizers: ['kubernetes.io/pvc-protection'] } }),
    PersistentVolume: () => ({ metadata: { finalizers: ['kubernetes.io/pv-protection'] } }),
    Pod: ({ spec }) => ({
      spec: {
        enableServiceLinks: true,
        tolerations: TOLERATED_FOR_A_WHILE,
        ...when(!own(spec, 'priorityClassName'), { priority: 0, preemptionPolicy: 'PreemptLowerPriority' }),
      },
    }),
    'DaemonSet.apps': () => ({ metadata: { annotations: { 'deprecated.daemonset.template.generation': '1' } } }),
    'Job.batch': jobObjectDefaults,
    'StorageClass.storage.k8s.io': () => ({ reclaimPolicy: 'Delete', volumeBindingMode: 'Immediate' }),
    'PriorityClass.scheduling.k8s.io': () => ({ preemptionPolicy: 'PreemptLowerPriority' }),
  }),
);

/** A Job without labels shares those of its pods. */
function jobObjectDefaults({ metadata, spec }: KubeObject): JsonObject {
  const names = when(!own(spec, 'manualSelector'), {
    'job-name': metadata.name,
    'batch.kubernetes.io/job-name': metadata.name,
  });
  const labels = { ...objectAt(spec, 'template', 'metadata', 'labels'), ...names };
  return {
    metadata: when(isEmpty(metadata.labels), { labels }),
    spec: { ...jobDefaults(objectAt(spec)), template: { metadata: { labels } } },
  };
}

/** A default that `live` should have and lacks is not one of this server's, and is left out. */
export function withDefaults(object: KubeObject, live: KubeObject | null, schema: Schema | undefined): KubeObject {
  const ofKind = live ? undefined : BY_KIND.get(groupKindOf(object))?.(object);
  const whole = ofKind ? filled(object, ofKind) : object;
  return withoutLapsed(defaulted(whole, live ?? undefined, schema) as KubeObject, live);
}

function filled(value: JsonObject, defaults: JsonObject): JsonObject {
  const entries = entriesOf(defaults).map(([key, fallback]): [string, Json] => {
    const given = own(value, key);
    return [key, isObject(given) && isObject(fallback) ? filled(given, fallback) : (given ?? fallback)];
  });
  return { ...value, ...Object.fromEntries(entries) };
}

function defaulted(value: Json, live: Json | undefined, schema: Schema | undefined): Json {
  // A definition's own schema is large, and has no defaults.
  if (!schema || value === live || schema.definition === 'JSONSchemaProps') return value;
  if (isList(value)) {
    return value.map((item, index) => defaulted(item, counterpartValue(value, [index], live), schema.items));
  }
  if (!isObject(value)) return value;
  const defaultsOf = (map: JsonObject): JsonObject => {
    const defaults = BY_TYPE.get(schema.definition) ?? {};
    return typeof defaults === 'function' ? defaults(map) : defaults;
  };
  const isDisproved = (key: string): boolean =>
    isObject(live) && own(live, key) === undefined && own(defaultsOf(live), key) !== undefined;
  const added = entriesOf(defaultsOf(value)).filter(
    ([key]) => own(value, key) === undefined && propertyOf(schema, key) && !isDisproved(key),
  );
  const whole = { ...value, ...Object.fromEntries(added) };
  return mapChildren(whole, (child, key) => defaulted(child, own(live, String(key)), fieldOf(schema, String(key))));
}

/** When a Service changes its type, the server drops what only the old type had a use for. */
export function withoutLapsed(object: KubeObject, live: KubeObject | null): KubeObject {
  const type = stringAt(object, 'spec', 'type');
  if (!live || groupKindOf(object) !== 'Service' || type === stringAt(live, 'spec', 'type')) return object;
  const inSpec = (...fields: readonly string[]): Place[] => fields.map((field) => ['spec', field]);
  const nodePorts = listAt(object, 'spec', 'ports').map((_, index) => ['spec', 'ports', index, 'nodePort']);
  const lapsed: Place[] = [];
  if (type !== 'LoadBalancer') {
    lapsed.push(...inSpec('allocateLoadBalancerNodePorts', 'healthCheckNodePort', 'loadBalancerClass'));
  }
  if (type !== 'LoadBalancer' && type !== 'NodePort') lapsed.push(...nodePorts, ...inSpec('externalTrafficPolicy'));
  if (type === 'ExternalName') {
    lapsed.push(...inSpec('clusterIP', 'clusterIPs', 'ipFamilies', 'ipFamilyPolicy', 'internalTrafficPolicy'));
  }
  const isInherited = (keys: Place): boolean => equal(getIn(object, keys), counterpartValue(object, keys, live));
  return lapsed.filter(isInherited).reduce((left, keys) => removeIn(left, keys), object);
}
