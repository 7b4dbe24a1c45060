// A control plane on which workloads roll out: the real controller manager and scheduler, over nodes that run nothing.
// This file plays their kubelets and a volume provisioner. It gives no pod an address, so nothing is dialled off loopback.
import { setTimeout as sleep } from 'node:timers/promises';
import { startCluster } from './cluster.js';

const NODES = {
  'node-a': { zone: 'a', pool: 'general' },
  'node-b': { zone: 'b', pool: 'general' },
  'node-gpu': { zone: 'a', pool: 'gpu', taints: [{ key: 'gpu', value: 'true', effect: 'NoSchedule' }] },
};
const SIZE = { cpu: '64', memory: '256Gi', pods: '500' };
const MERGE = { 'content-type': 'application/merge-patch+json' };
const METADATA_ONLY = { accept: 'application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadataList' };

/** Has three nodes, one of them tainted, and the default StorageClass `standard`. Adds `items(url)` to the usual fields. */
export async function startWorkloadCluster() {
  const cluster = await startCluster({ serviceAccounts: true });
  const { request, attach } = cluster;
  const items = async (url) => (await request('GET', url)).body.items;
  const flags = [
    `--kubeconfig=${cluster.kubeconfig}`,
    ...['--bind-address=127.0.0.1', '--secure-port=0', '--leader-elect=false'],
    ...['--kube-api-qps=500', '--kube-api-burst=1000'],
  ];
  attach('kube-scheduler', flags);
  attach('kube-controller-manager', [
    ...flags,
    // It would find the nodes silent, and taint them.
    '--controllers=*,-node-lifecycle-controller',
    ...['--service-account-private-key-file=signing.key', `--root-ca-file=${cluster.authority}`],
    ...['--pvclaimbinder-sync-period=1s', '--flex-volume-plugin-dir=plugins'],
  ]);
  for (const [name, { zone, pool, taints = null }] of Object.entries(NODES)) {
    const labels = { 'kubernetes.io/hostname': name, 'topology.kubernetes.io/zone': zone, pool };
    const status = { capacity: SIZE, allocatable: SIZE, conditions: [{ type: 'Ready', status: 'True' }] };
    await request('POST', '/api/v1/nodes', { body: { metadata: { name, labels }, status } });
    // A new node is tainted as not ready.
    await request('PATCH', `/api/v1/nodes/${name}`, { body: { spec: { taints } }, headers: MERGE });
  }
  const annotations = { 'storageclass.kubernetes.io/is-default-class': 'true' };
  await request('POST', '/apis/storage.k8s.io/v1/storageclasses', {
    body: { metadata: { name: 'standard', annotations }, provisioner: 'example.com/stand-in' },
  });
  while ((await items('/api/v1/namespaces/default/serviceaccounts')).length === 0) await sleep(250);

  let isRunning = true;
  const tending = (async () => {
    while (isRunning) await Promise.all([runPods(request, items), provision(request, items), sleep(800)]);
  })();
  const stop = async () => {
    isRunning = false;
    await tending.finally(cluster.stop);
  };
  return { ...cluster, items, stop };
}

async function runPods(request, items) {
  const placed = '/api/v1/pods?fieldSelector=spec.nodeName!=';
  const urlOf = ({ metadata }) => `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;
  const all = await request('GET', placed, { headers: METADATA_ONLY });
  const ending = (all.body.items ?? []).filter(({ metadata }) => metadata.deletionTimestamp);
  await Promise.all(ending.map((pod) => request('DELETE', `${urlOf(pod)}?gracePeriodSeconds=0`)));

  const pending = await items(`${placed},status.phase=Pending`);
  if (pending.length === 0) return;
  const held = {
    configMap: await items('/api/v1/configmaps'),
    secret: await items('/api/v1/secrets?fieldSelector=type!=helm.sh/release.v1'),
  };
  const lastTransitionTime = new Date(Date.now() - 2000).toISOString();
  const running = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True', lastTransitionTime }] };
  const starting = pending.filter((pod) => kubeletStarts(pod, held));
  await Promise.all(
    starting.map((pod) => {
      const status = pod.spec.restartPolicy === 'Always' ? running : { phase: 'Succeeded' };
      return request('PATCH', `${urlOf(pod)}/status`, { body: { status }, headers: MERGE });
    }),
  );
}

function kubeletStarts({ metadata: { namespace }, spec }, held) {
  const isThere = (kind, source) => {
    if (!source || source.optional) return true;
    const name = source.name ?? source.secretName;
    const found = held[kind].find(({ metadata }) => metadata.namespace === namespace && metadata.name === name);
    const keys = source.key ? [source.key] : (source.items ?? []).map(({ key }) => key);
    return found !== undefined && keys.every((key) => key in (found.data ?? {}));
  };
  const findsAll = (holders, suffix) =>
    holders.every((holder) => Object.keys(held).every((kind) => isThere(kind, holder?.[kind + suffix])));
  return [...(spec.initContainers ?? []), ...spec.containers].every((container) => {
    const { image, env = [], envFrom = [], volumeMounts = [] } = container;
    const { runAsNonRoot, runAsUser } = { ...spec.securityContext, ...container.securityContext };
    const volumes = volumeMounts.map((mount) => spec.volumes.find(({ name }) => name === mount.name));
    return (
      /^[a-z\d./-]+:[\w.-]+$/.test(image) &&
      !(runAsNonRoot && runAsUser === 0) &&
      findsAll(
        env.map(({ valueFrom }) => valueFrom),
        'KeyRef',
      ) &&
      findsAll(envFrom, 'Ref') &&
      findsAll(
        volumes.flatMap((volume) => volume.projected?.sources ?? volume),
        '',
      )
    );
  });
}

async function provision(request, items) {
  for (const { metadata, spec } of await items('/api/v1/persistentvolumeclaims')) {
    if (spec.volumeName || spec.storageClassName !== 'standard') continue;
    const { namespace, name, uid } = metadata;
    const { storageClassName, accessModes, resources } = spec;
    const volume = { storageClassName, accessModes, capacity: resources.requests, hostPath: { path: `/${uid}` } };
    await request('POST', '/api/v1/persistentvolumes', {
      body: { metadata: { name: uid }, spec: { ...volume, claimRef: { namespace, name, uid } } },
    });
  }
}
