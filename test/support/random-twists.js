// What makes one step of a random deploy matter to another: twins, hooks, finalizers, fixed ports and a limited deployer.
import { configMap, service } from './objects.js';
import { KINDS, randomPair } from './random-deploys.js';

const HOLD = 'kplan.test/hold';
const withMetadata = (object, metadata) => ({ ...object, metadata: { ...object.metadata, ...metadata } });

/** Another manifest for one of the new objects. */
export function withTwin({ old, next }, random) {
  const twins = randomPair(random).next.filter(({ kind }) => next.some((object) => object.kind === kind));
  return { old, next: [...next, random.pick(twins)] };
}

const POLICIES = [undefined, 'hook-succeeded', 'before-hook-creation,hook-succeeded', 'hook-failed'];

export function hookOf(object, event, policy) {
  return withMetadata(object, { annotations: { 'helm.sh/hook': event, 'helm.sh/hook-delete-policy': policy } });
}

/** A hook of its own name, or of an ordinary object's, which may have left the chart for it. Helm waits for no such kind. */
export function withHook({ old, next }, random) {
  const namesakes = randomPair(random).old.filter(({ kind }) => ['ConfigMap', 'Secret', 'Role'].includes(kind));
  const object = random.pick([configMap('task', { k: 'v' }), ...namesakes]);
  const event = random.pick(['pre-upgrade', 'post-upgrade', 'pre-upgrade,post-upgrade']);
  const hook = hookOf(object, event, random.pick(POLICIES));
  const stays = ({ kind }) => kind !== object.kind || random.chance(0.7);
  const onRollback = hookOf(object, 'pre-rollback', random.pick(POLICIES));
  return { old: random.chance(0.3) ? [...old, onRollback] : old, next: [...next.filter(stays), hook] };
}

/** An old object has a finalizer, which the new one may drop. `edits` may delete it by hand, so that it is terminating. */
export function withFinalizer({ old, next }, random) {
  const { kind } = random.pick(old.filter((object) => object.kind !== 'Job'));
  const held = (object) => (object.kind === kind ? withMetadata(object, { finalizers: [HOLD] }) : object);
  const edits = random.chance(0.5) ? [{ type: KINDS.find((type) => type.kind === kind), patch: null }] : [];
  return { old: old.map(held), next: random.chance(0.5) ? next.map(held) : next, edits };
}

export const PINNED_SERVICES = ['pinned-a', 'pinned-b', 'pinned-c'];
/** From the low bands, which the server picks from last. */
const NODE_PORTS = [30001, 30002, 30003, 30004];
const ADDRESSES = ['10.96.0.21', '10.96.0.22', '10.96.0.23'];

/** Services that keep, give up, hand over or contend for node ports and cluster IPs. */
export function withFixedPorts({ old, next }, random) {
  const pinned = (name, nodePort, clusterIP) =>
    service(
      name,
      { type: nodePort && 'NodePort', clusterIP, ports: [{ name: 'http', port: 80, nodePort }] },
      { labels: { set: 'all' } },
    );
  const before = PINNED_SERVICES.map((name, at) => random.chance(0.7) && pinned(name, NODE_PORTS[at], ADDRESSES[at]));
  const after = PINNED_SERVICES.map((name, at) => {
    const address = before[at] ? ADDRESSES[at] : random.pick([undefined, ...ADDRESSES]);
    return random.chance(0.8) && pinned(name, random.pick([...NODE_PORTS, NODE_PORTS[at], undefined]), address);
  });
  return { old: [...old, ...before.filter(Boolean)], next: [...next, ...after.filter(Boolean)] };
}

const WRITING = ['create', 'update', 'patch', 'delete'];

/** A role for the user `deployer`, with all but one or two of the permissions that a deploy may need, and its binding. */
export function limitedDeployer(random) {
  const lacking = [random.pick(KINDS), random.pick(KINDS.slice(0, 2))].map((type) => [type, random.pick(WRITING)]);
  const rules = KINDS.map((type) => ({
    apiGroups: [type.apiVersion.replace(/\/?v1$/, '')],
    resources: [type.resource],
    verbs: WRITING.filter((verb) => !lacking.some(([other, lacked]) => other === type && lacked === verb)),
  }));
  const reading = { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] };
  const common = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'deployer' } };
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'deployer' };
  return [
    { ...common, kind: 'Role', rules: [reading, ...rules] },
    { ...common, kind: 'RoleBinding', roleRef, subjects: [{ kind: 'User', name: 'deployer' }] },
  ];
}

/** No controller runs here, so only these kinds ever count as ready. */
const READY_AT_ONCE = ['ConfigMap', 'Secret', 'Role', 'Widget'];

/** The upgrade fails, at one of its objects or at a hook after them all. `timeout` is for Helm's wait. */
export function withFailure({ old, next }, random) {
  const broken = random.pick([configMap('broken', { 'no key': 'v' }), service('broken', { ports: [{ port: 70000 }] })]);
  if (random.chance(0.5)) return { old, next: [...next, broken], timeout: '1s' };
  const isReady = ({ kind }) => READY_AT_ONCE.includes(kind);
  return { old: old.filter(isReady), next: [...next.filter(isReady), hookOf(broken, 'post-upgrade')], timeout: '3s' };
}
