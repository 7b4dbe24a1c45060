import { entriesOf, getIn, listAt, own, stringAt, type Json } from '../objects/json.js';
import { groupKindOf, groupOf, type KubeObject } from '../objects/object.js';
import { ONE, parseQuantity } from '../objects/quantity.js';

/** Amounts by the names that a ResourceQuota uses, in billionths. */
export type Usage = ReadonlyMap<string, bigint>;
type Amounts = readonly (readonly [string, bigint])[];

const COUNTED_BY_PLAIN_NAME = [
  'configmaps',
  'secrets',
  'services',
  'persistentvolumeclaims',
  'replicationcontrollers',
  'resourcequotas',
];

export function total(amounts: Amounts): Usage {
  const sums = new Map<string, bigint>();
  for (const [name, amount] of amounts) sums.set(name, (sums.get(name) ?? 0n) + amount);
  return sums;
}

/** What admitting this object charges. `resource` is its kind's plural. */
export function usageOf(object: KubeObject | null, resource: string): Usage {
  if (!object) return new Map();
  const group = groupOf(object.apiVersion);
  const counts: Amounts = [
    [`count/${resource}${group && `.${group}`}`, ONE],
    ...(!group && COUNTED_BY_PLAIN_NAME.includes(resource) ? [[resource, ONE] as const] : []),
  ];
  const kind = groupKindOf(object);
  if (kind === 'Service') return total([...counts, ...serviceUsage(object)]);
  if (kind === 'PersistentVolumeClaim') return total([...counts, ...claimUsage(object)]);
  return total([...counts, ...(kind === 'Pod' ? podUsage(object.spec) : [])]);
}

function serviceUsage(service: KubeObject): Amounts {
  const type = stringAt(service, 'spec', 'type');
  const allocates =
    type === 'NodePort' ||
    (type === 'LoadBalancer' && getIn(service, ['spec', 'allocateLoadBalancerNodePorts']) !== false);
  const ports = listAt(service, 'spec', 'ports').filter((port) => allocates || own(port, 'nodePort'));
  return [
    ['services.nodeports', BigInt(ports.length) * ONE],
    ['services.loadbalancers', type === 'LoadBalancer' ? ONE : 0n],
  ];
}

export function claimUsage(claim: Json): Amounts {
  const storage = parseQuantity(getIn(claim, ['spec', 'resources', 'requests', 'storage'])) ?? 0n;
  const prefix = `${stringAt(claim, 'spec', 'storageClassName') ?? ''}.storageclass.storage.k8s.io/`;
  return [
    ['requests.storage', storage],
    [`${prefix}requests.storage`, storage],
    [`${prefix}persistentvolumeclaims`, ONE],
  ];
}

/** A quota may name a request with or without its prefix. */
function containerUsage(container: Json): Amounts {
  const amountsOf = (side: string, prefixes: readonly string[]): Amounts =>
    entriesOf(getIn(container, ['resources', side])).flatMap(([name, amount]) =>
      prefixes.map((prefix) => [prefix + name, parseQuantity(amount) ?? 0n] as const),
    );
  return [...amountsOf('requests', ['requests.', '']), ...amountsOf('limits', ['limits.'])];
}

export function podUsage(spec: Json | undefined): Amounts {
  const isSidecar = (container: Json): boolean => own(container, 'restartPolicy') === 'Always';
  const initial = listAt(spec, 'initContainers');
  const running = [...listAt(spec, 'containers'), ...initial.filter(isSidecar)];
  const sums = new Map(total(running.flatMap(containerUsage)));
  // Other init containers run one at a time, before the rest.
  for (const [name, amount] of initial.flatMap(containerUsage)) {
    if (amount > (sums.get(name) ?? 0n)) sums.set(name, amount);
  }
  return [['pods', ONE], ...sums];
}
