// What does not work in a cluster, by what its controllers report and by what its objects point at.
import { setTimeout as sleep } from 'node:timers/promises';

const URLS = {
  Deployment: '/apis/apps/v1/deployments',
  StatefulSet: '/apis/apps/v1/statefulsets',
  DaemonSet: '/apis/apps/v1/daemonsets',
  Job: '/apis/batch/v1/jobs',
  Pod: '/api/v1/pods',
  Service: '/api/v1/services',
  Ingress: '/apis/networking.k8s.io/v1/ingresses',
  HorizontalPodAutoscaler: '/apis/autoscaling/v2/horizontalpodautoscalers',
};

const allAre = (wanted, status, fields) => fields.every((field) => (status[field] ?? 0) === wanted);
const named = (objects, name) => objects.find(({ metadata }) => metadata.name === name);

/** `near(kind)` gives the objects in the same namespace. */
const WORKS = {
  Deployment: ({ spec, status }) => allAre(spec.replicas, status, ['replicas', 'updatedReplicas', 'availableReplicas']),
  StatefulSet: ({ spec, status }) => allAre(spec.replicas, status, ['updatedReplicas', 'readyReplicas']),
  DaemonSet: ({ status }) =>
    allAre(status.desiredNumberScheduled || NaN, status, ['updatedNumberScheduled', 'numberReady']),
  Job: ({ status }) => status.succeeded > 0,
  Service({ spec: { selector, ports } }, near) {
    if (!selector) return true;
    const pods = near('Pod').filter(({ metadata }) =>
      Object.keys(selector).every((key) => metadata.labels[key] === selector[key]),
    );
    const names = pods.flatMap(({ spec }) => spec.containers.flatMap((one) => one.ports ?? [])).map(({ name }) => name);
    return (
      pods.length > 0 && ports.every(({ targetPort }) => Number.isInteger(targetPort) || names.includes(targetPort))
    );
  },
  Ingress: ({ spec }, near) =>
    spec.rules
      .flatMap(({ http }) => http.paths.map(({ backend }) => backend.service))
      .every(({ name, port }) => named(near('Service'), name)?.spec.ports.some((one) => one.port === port.number)),
  HorizontalPodAutoscaler: ({ spec: { scaleTargetRef } }, near) =>
    named(near(scaleTargetRef.kind), scaleTargetRef.name),
};

const SECONDS_BETWEEN_LOOKS = 3;
const STILL_LOOKS = 4;

/** `{ namespace, name: 'Kind/name' }` for each, once nothing has moved for a while. A CronJob is judged by its trial. */
export async function outOfOrder(cluster) {
  let last;
  for (let still = 0; ; await sleep(SECONDS_BETWEEN_LOOKS * 1000)) {
    const held = {};
    for (const [kind, url] of Object.entries(URLS)) held[kind] = await cluster.items(url);
    const found = Object.entries(WORKS).flatMap(([kind, works]) =>
      held[kind].flatMap((object) => {
        const { namespace, name, labels } = object.metadata;
        if (works(object, (other) => held[other].filter(({ metadata }) => metadata.namespace === namespace))) return [];
        return [{ namespace, name: labels?.['trial-of'] ? `CronJob/${labels['trial-of']}` : `${kind}/${name}` }];
      }),
    );
    const state = JSON.stringify([found, held.Pod.map(({ metadata, status }) => [metadata.uid, status.phase])]);
    still = state === last ? still + 1 : 0;
    last = state;
    if (still === STILL_LOOKS) return found;
  }
}

/** Ends every pod of these namespaces, and runs every CronJob once. */
export async function startAllAnew(cluster, namespaces) {
  for (const namespace of namespaces) await cluster.request('DELETE', `/api/v1/namespaces/${namespace}/pods`);
  for (const { metadata, spec } of await cluster.items('/apis/batch/v1/cronjobs')) {
    await cluster.request('POST', `/apis/batch/v1/namespaces/${metadata.namespace}/jobs`, {
      body: { metadata: { name: 'trial', labels: { 'trial-of': metadata.name } }, spec: spec.jobTemplate.spec },
    });
  }
}
