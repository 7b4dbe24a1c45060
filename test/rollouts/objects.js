// Small valid objects for the rollout cases and the forecast's unit tests. `pod` is laid over the pod's spec, `container` over its one container.
const object =
  (apiVersion, kind) =>
  (name, body = {}, metadata = {}) => ({ apiVersion, kind, metadata: { name, ...metadata }, ...body });
const template = (name, { pod, container, labels } = {}) => ({
  metadata: { labels: { app: name, ...labels } },
  spec: { containers: [{ name: 'main', image: 'registry.example/app:1', ...container }], ...pod },
});
const workload =
  (kind, fixed) =>
  (name, parts = {}) =>
    object('apps/v1', kind)(name, {
      spec: { ...fixed, selector: { matchLabels: { app: name } }, template: template(name, parts), ...parts.spec },
    });
const jobSpec = (name, parts = {}) => ({
  template: template(name, { ...parts, pod: { restartPolicy: 'Never', ...parts.pod } }),
});

export const deployment = workload('Deployment', { replicas: 2 });
export const statefulSet = workload('StatefulSet', { replicas: 1, serviceName: 'none' });
export const daemonSet = workload('DaemonSet', {});
export const job = (name, parts) => object('batch/v1', 'Job')(name, { spec: jobSpec(name, parts) });
export const cronJob = (name, parts) =>
  object('batch/v1', 'CronJob')(name, {
    spec: { schedule: '0 0 29 2 *', jobTemplate: { spec: jobSpec(name, parts) } },
  });
export const configMap = (name, data = { mode: 'fast' }) => object('v1', 'ConfigMap')(name, { data });
export const secret = (name, values = { password: 'CANARY-1' }) =>
  object('v1', 'Secret')(name, {
    data: Object.fromEntries(Object.entries(values).map(([key, value]) => [key, btoa(value)])),
  });
export const serviceAccount = object('v1', 'ServiceAccount');
export const service = (name, selector, port = {}) =>
  object('v1', 'Service')(name, { spec: { selector, ports: [{ name: 'http', port: 80, ...port }] } });
export const ingress = (name, backend, port = { number: 80 }) =>
  object('networking.k8s.io/v1', 'Ingress')(name, {
    spec: {
      rules: [
        {
          host: 'shop.example',
          http: { paths: [{ path: '/', pathType: 'Prefix', backend: { service: { name: backend, port } } }] },
        },
      ],
    },
  });
export const autoscaler = (name, target) =>
  object('autoscaling/v2', 'HorizontalPodAutoscaler')(name, {
    spec: {
      minReplicas: 2,
      maxReplicas: 4,
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: target },
    },
  });
export const claimSpec = (storageClassName) => ({
  storageClassName,
  accessModes: ['ReadWriteOnce'],
  resources: { requests: { storage: '1Gi' } },
});
export const claim = (name, storageClassName) =>
  object('v1', 'PersistentVolumeClaim')(name, { spec: claimSpec(storageClassName) });
export const limitRange = (limits) =>
  object('v1', 'LimitRange')('limits', { spec: { limits: [{ type: 'Container', ...limits }] } });
export const quota = (hard) => object('v1', 'ResourceQuota')('quota', { spec: { hard } });
export const hook = (event, held) => ({
  ...held,
  metadata: { ...held.metadata, annotations: { 'helm.sh/hook': event } },
});

/** Parts of a workload. */
export const image = (tag) => ({ container: { image: `registry.example/app:${tag}` } });
export const asks = (resources) => ({ container: { resources } });
export const mounts = (source) => ({
  pod: { volumes: [{ name: 'data', ...source }] },
  container: { volumeMounts: [{ name: 'data', mountPath: '/data' }] },
});
export const reads = (valueFrom) => ({ container: { env: [{ name: 'SETTING', valueFrom }] } });
export const loads = (source) => ({ container: { envFrom: [source] } });

export const withMetadata = (held, metadata) => ({ ...held, metadata: { ...held.metadata, ...metadata } });
/** Several parts of a workload as one. */
export const all = (...parts) =>
  Object.fromEntries(
    ['pod', 'container', 'labels', 'spec'].map((key) => [key, Object.assign({}, ...parts.map((part) => part[key]))]),
  );
export const rolling = (rollingUpdate) => ({ spec: { strategy: { type: 'RollingUpdate', rollingUpdate } } });
export const replicas = (count) => ({ spec: { replicas: count } });
export const priorityClass = (name) => object('scheduling.k8s.io/v1', 'PriorityClass')(name, { value: 10 });
export const budget = (name, spec) =>
  object('policy/v1', 'PodDisruptionBudget')(name, { spec: { selector: { matchLabels: { app: name } }, ...spec } });
export const networkPolicy = (name, spec) =>
  object('networking.k8s.io/v1', 'NetworkPolicy')(name, { spec: { podSelector: {}, ...spec } });
export const custom = (apiVersion, kind, name, spec) => object(apiVersion, kind)(name, { spec });

/** A policy that refuses the pods of one namespace unless the expression holds, and its binding. */
export const podPolicy = (namespace, expression) => [
  custom('admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicy', namespace, {
    matchConstraints: {
      resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
    },
    validations: [{ expression }],
  }),
  custom('admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicyBinding', namespace, {
    policyName: namespace,
    validationActions: ['Deny'],
    matchResources: { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } } },
  }),
];

/** An account, and a role that allows it these verbs on these resources. */
export const empowered = (name, verbs, resources) => [
  serviceAccount(name, {}),
  object('rbac.authorization.k8s.io/v1', 'Role')(name, { rules: [{ apiGroups: ['*'], resources, verbs }] }),
  object('rbac.authorization.k8s.io/v1', 'RoleBinding')(name, {
    roleRef: { kind: 'Role', name },
    subjects: [{ kind: 'ServiceAccount', name }],
  }),
];
