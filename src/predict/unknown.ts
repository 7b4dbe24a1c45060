import type { Step } from '../intent/step.js';
import { counterpart, counterpartValue } from '../objects/counterpart.js';
import { equal, getIn, listAt, own, removeIn, setIn, type Json, type Key, type Place } from '../objects/json.js';
import { groupKindOf, hasGeneratedName, type KubeObject } from '../objects/object.js';
import { findAll, parsePointer, toPointer } from '../objects/path.js';
import { foldStringData, isSecret } from '../objects/secret.js';
import { UNKNOWN } from '../plan/placeholders.js';
import type { Judged, Verdict } from './prediction.js';
import type { Written } from './written.js';

const UID_LABEL = 'batch.kubernetes.io/controller-uid';

/** Pointers into `predicted` at values that the real run will pick anew: allocations, and a chart's random values. */
export function unknownIn(step: Step, { predicted, recreated }: Verdict, earlier?: Written): string[] {
  if (!predicted || !step.submitted || predicted === step.live) return [];
  const submitted = foldStringData(step.submitted);
  const live = recreated ? null : step.live;
  const isFresh = (keys: Place): boolean =>
    !counterpartValue(predicted, keys, submitted) &&
    !equal(counterpartValue(predicted, keys, live), getIn(predicted, keys));

  const random = (step.unknown ?? []).flatMap((pointer) => {
    const keys = parsePointer(isSecret(submitted) ? pointer.replace(/^\/stringData/, '/data') : pointer);
    const found = counterpart(submitted, keys, predicted);
    return found ? [found] : [];
  });
  const generated = hasGeneratedName(step.ref) ? [['metadata', 'name']] : [];
  const carriedOver = (earlier?.unknown ?? []).map(parsePointer).flatMap((keys) => {
    const found = counterpart(live, keys, predicted);
    return found && equal(getIn(live, keys), getIn(predicted, found)) ? [found] : [];
  });
  return [
    ...new Set([...allocatedIn(predicted).filter(isFresh), ...random, ...generated, ...carriedOver].map(toPointer)),
  ];
}

/** The object without those of these values that the server picks. */
export function withoutPicked(object: KubeObject, unknown: readonly string[]): KubeObject {
  const picked = allocatedIn(object).filter((keys) => unknown.includes(toPointer(keys)));
  return picked.reduce((left, keys) => removeIn(left, keys), object);
}

/** An estimate lacks what the server picks. This stands in for it, so that the plan shows it as unknown. */
export function withPlaceholders(judged: Judged): Judged {
  const { predicted, evidence, step } = judged;
  if (!predicted || evidence !== 'local' || predicted === step.live) return judged;
  const lacking = toBePicked(predicted).filter(([keys]) => getIn(predicted, keys) === undefined);
  return { ...judged, predicted: lacking.reduce((object, [keys, value]) => setIn(object, keys, value), predicted) };
}

function toBePicked(object: KubeObject): (readonly [Place, Json])[] {
  const { spec } = object;
  const kind = groupKindOf(object);
  if (kind === 'Job.batch' && !own(spec, 'selector')) {
    const labelSets = [['spec', 'template', 'metadata', 'labels']];
    if (equal(object.metadata.labels, getIn(spec, ['template', 'metadata', 'labels']))) {
      labelSets.push(['metadata', 'labels']);
    }
    const places = labelSets.flatMap((keys) => [UID_LABEL, 'controller-uid'].map((label) => [...keys, label]));
    return [...places, ['spec', 'selector', 'matchLabels', UID_LABEL]].map((keys) => [keys, UNKNOWN]);
  }
  if (kind !== 'Service' || own(spec, 'type') === 'ExternalName') return [];
  const isBalancer = own(spec, 'type') === 'LoadBalancer';
  const hasNodePorts =
    own(spec, 'type') === 'NodePort' || (isBalancer && own(spec, 'allocateLoadBalancerNodePorts') !== false);
  const ports = hasNodePorts ? listAt(spec, 'ports').map((_, index) => ['spec', 'ports', index, 'nodePort']) : [];
  const healthCheck =
    isBalancer && own(spec, 'externalTrafficPolicy') === 'Local' ? [['spec', 'healthCheckNodePort']] : [];
  return [
    [['spec', 'clusterIPs'], [UNKNOWN]],
    ...[['spec', 'clusterIP'], ...ports, ...healthCheck].map((keys) => [keys, UNKNOWN] as const),
  ];
}

function allocatedIn(object: KubeObject): Key[][] {
  const kind = groupKindOf(object);
  if (kind === 'Job.batch') return findAll(object, ['**', '*controller-uid']);
  if (kind !== 'Service') return [];
  const ports = listAt(object, 'spec', 'ports').map((_, index) => ['spec', 'ports', index, 'nodePort']);
  const addresses =
    getIn(object, ['spec', 'clusterIP']) === 'None'
      ? []
      : [
          ['spec', 'clusterIP'],
          ['spec', 'clusterIPs'],
        ];
  const pinned = (keys: Key[]): boolean => getIn(object, keys) !== undefined;
  return [...addresses, ['spec', 'healthCheckNodePort'], ...ports].filter(pinned);
}
