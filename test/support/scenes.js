// The forecast's checks, over a cluster of plain data.
import { keyOf, keyOfObject } from '../../src/objects/object.js';
import { problemsIn } from '../../src/rollout/problems.js';
import { scenesOf } from '../../src/rollout/scenes.js';
import { stepOf } from './steps.js';

const CLUSTER_SCOPED =
  /^(Namespace|Node|PersistentVolume|APIService|ClusterRole)$|Class$|Configuration$|AdmissionPolicy/;

function inShop(object) {
  const namespace = CLUSTER_SCOPED.test(object.kind) ? undefined : 'shop';
  return { ...object, metadata: { namespace, uid: `${object.kind}/${object.metadata.name}`, ...object.metadata } };
}

/**
 * The problems of a command that turns `old` into `new`, in a cluster that also holds `beside`. All is in the namespace
 * `shop`. Options: `unreadable` kinds; served API `groups`; `dryRun(pod)`, which gives the server's result.
 */
export async function forecast({ beside = [], old = [], new: next = [], unreadable = [], groups = [], dryRun }) {
  const before = new Map(old.map(inShop).map((object) => [keyOfObject(object), object]));
  const after = new Map(next.map(inShop).map((object) => [keyOfObject(object), object]));
  const predictions = [...new Set([...after.keys(), ...before.keys()])].map((key) => {
    const live = before.get(key) ?? null;
    const predicted = after.get(key) ?? null;
    const write = { mechanism: predicted ? 'replace' : 'delete' };
    const action = JSON.stringify(live) === JSON.stringify(predicted) ? 'unchanged' : 'update';
    return { step: stepOf(predicted ?? live, { live, write }), predicted, action, outcome: 'applied', unknown: [] };
  });
  const held = [...beside.map(inShop), ...before.values()];
  const isIn = (namespace) => (object) => !namespace || object.metadata.namespace === namespace;
  const reads = {
    stored: {
      async get(ref) {
        if (unreadable.includes(ref.kind)) return undefined;
        return held.find((object) => keyOfObject(object) === keyOf(ref)) ?? null;
      },
      async list({ kind }, { namespace } = {}) {
        return unreadable.includes(kind)
          ? undefined
          : held.filter((object) => object.kind === kind).filter(isIn(namespace));
      },
    },
    servesGroup: async (group) => groups.includes(group),
    dryRunPod: async (pod) => dryRun?.(pod),
  };
  return problemsIn(scenesOf(predictions, [], reads).final());
}

/** One line for each problem: `Deployment/web now: the message`, with the code in place of `now` for a plain warning. */
export async function forecastLines(deploy) {
  const problems = await forecast(deploy);
  return problems.map(
    ({ object, breaks, code, message }) => `${object.kind}/${object.name} ${breaks ?? code}: ${message}`,
  );
}

export function node(name, { labels, taints, allocatable } = {}) {
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels: { 'kubernetes.io/hostname': name, ...labels } },
    spec: { taints },
    status: { allocatable: { cpu: '4', memory: '8Gi', pods: '110', ...allocatable } },
  };
}

export function livePod(name, labels, spec) {
  const containers = [{ name: 'main', image: 'registry.example/app:1' }];
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name, labels }, spec: { containers, ...spec } };
}

/** The Deployment as its controller reports it, with so many of its pods ready. */
export function reported(workload, ready = workload.spec.replicas) {
  const { replicas } = workload.spec;
  return { ...workload, status: { observedGeneration: 1, replicas, updatedReplicas: replicas, readyReplicas: ready } };
}
