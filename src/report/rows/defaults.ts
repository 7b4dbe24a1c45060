// The values that the API server fills in. They are known by value, since a plan does not tell a default from what a
// webhook adds, and that must stay in view.
import { entriesOf, equal, isList, isObject, own, type Json } from '../../objects/json.js';
import { groupKindOf, type KubeObject } from '../../objects/object.js';

/** An object's shape, with a default at each leaf. `*` stands for every item of a list. */
interface Defaults {
  readonly [key: string]: Defaults | readonly [value: Json];
}

const PROBE: Defaults = {
  timeoutSeconds: [1],
  periodSeconds: [10],
  successThreshold: [1],
  failureThreshold: [3],
  httpGet: { scheme: ['HTTP'] },
};
const PORTS: Defaults = { '*': { protocol: ['TCP'] } };
const CONTAINERS: Defaults = {
  '*': {
    terminationMessagePath: ['/dev/termination-log'],
    terminationMessagePolicy: ['File'],
    imagePullPolicy: ['IfNotPresent'],
    resources: [{}],
    ports: PORTS,
    env: { '*': { valueFrom: { fieldRef: { apiVersion: ['v1'] } } } },
    livenessProbe: PROBE,
    readinessProbe: PROBE,
    startupProbe: PROBE,
  },
};
const FILES: Defaults = { defaultMode: [0o644] };
const POD: Defaults = {
  containers: CONTAINERS,
  initContainers: CONTAINERS,
  volumes: { '*': { configMap: FILES, secret: FILES, projected: FILES, downwardAPI: FILES } },
  restartPolicy: ['Always'],
  terminationGracePeriodSeconds: [30],
  dnsPolicy: ['ClusterFirst'],
  schedulerName: ['default-scheduler'],
  securityContext: [{}],
};
const WORKLOAD: Defaults = { template: { spec: POD }, revisionHistoryLimit: [10] };
const JOB: Defaults = {
  template: { spec: POD },
  parallelism: [1],
  completions: [1],
  backoffLimit: [6],
  completionMode: ['NonIndexed'],
  manualSelector: [false],
  suspend: [false],
  podReplacementPolicy: ['TerminatingOrFailed'],
};
const RULES: Defaults = { '*': { ports: PORTS } };

const SPECS: ReadonlyMap<string, Defaults> = new Map(
  Object.entries<Defaults>({
    Pod: POD,
    'Deployment.apps': {
      ...WORKLOAD,
      progressDeadlineSeconds: [600],
      strategy: [{ type: 'RollingUpdate', rollingUpdate: { maxUnavailable: '25%', maxSurge: '25%' } }],
    },
    'StatefulSet.apps': {
      ...WORKLOAD,
      podManagementPolicy: ['OrderedReady'],
      updateStrategy: [{ type: 'RollingUpdate', rollingUpdate: { partition: 0 } }],
      persistentVolumeClaimRetentionPolicy: [{ whenDeleted: 'Retain', whenScaled: 'Retain' }],
    },
    'DaemonSet.apps': {
      ...WORKLOAD,
      updateStrategy: [{ type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 1, maxSurge: 0 } }],
    },
    'Job.batch': JOB,
    'CronJob.batch': {
      jobTemplate: { spec: JOB },
      concurrencyPolicy: ['Allow'],
      suspend: [false],
      successfulJobsHistoryLimit: [3],
      failedJobsHistoryLimit: [1],
    },
    Service: {
      ports: PORTS,
      type: ['ClusterIP'],
      sessionAffinity: ['None'],
      ipFamilies: [['IPv4']],
      ipFamilyPolicy: ['SingleStack'],
      internalTrafficPolicy: ['Cluster'],
      externalTrafficPolicy: ['Cluster'],
    },
    PersistentVolumeClaim: { volumeMode: ['Filesystem'] },
    'NetworkPolicy.networking.k8s.io': { ingress: RULES, egress: RULES },
    'CustomResourceDefinition.apiextensions.k8s.io': { conversion: [{ strategy: 'None' }] },
  }),
);

/** The object without the fields that hold their default, and how many those are. */
export function withoutDefaults(object: KubeObject): { readonly object: KubeObject; readonly count: number } {
  let count = 0;
  const strip = (value: Json, defaults: Json | undefined): Json => {
    if (!isObject(defaults)) return value;
    if (isList(value)) return value.map((item) => strip(item, own(defaults, '*')));
    if (!isObject(value)) return value;
    const entries = entriesOf(value);
    const kept = entries.filter(([key, child]) => !equal(own(defaults, key), [child]));
    count += entries.length - kept.length;
    return Object.fromEntries(kept.map(([key, child]) => [key, strip(child, own(defaults, key))]));
  };
  const stripped = strip(object, { spec: SPECS.get(groupKindOf(object)) }) as KubeObject;
  return { object: stripped, count };
}
