import type { Step } from '../intent/step.js';
import { counterpart, counterpartValue } from '../objects/counterpart.js';
import { equal, getIn, listAt, own, removeIn, setIn, type Json, type Place } from '../objects/json.js';
import { groupKindOf, hasGeneratedName, type KubeObject } from '../objects/object.js';
import { findAll, parsePointer, toPointer } from '../objects/path.js';
import { foldStringData, isSecret } from '../objects/secret.js';
import { UNKNOWN } from '../plan/placeholders.js';
import type { Judged, Verdict } from './prediction.js';
import type { Written } from './written.js';

const UID_LABEL = 'batch.kubernetes.io/controller-uid';
const CLUSTER_IP: Place = ['spec', 'clusterIP'];
const CLUSTER_IPS: Place = ['spec', 'clusterIPs'];
const HEALTH_CHECK_PORT: Place = ['spec', 'healthCheckNodePort'];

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
  const places = [...allocatedIn(predicted).filter(isFresh), ...random, ...generated, ...carriedOver];
  return [...new Set(places.map(toPointer))];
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

type Placeholder = readonly [Place, Json];

function toBePicked(object: KubeObject): Placeholder[] {
  const kind = groupKindOf(object);
  if (kind === 'Job.batch') return jobPlaceholders(object);
  return kind === 'Service' ? servicePlaceholders(object) : [];
}

/** The server selects a Job's pods by its uid, unless the Job has a selector of its own. */
function jobPlaceholders(job: KubeObject): Placeholder[] {
  if (own(job.spec, 'selector')) return [];
  const podLabels = ['spec', 'template', 'metadata', 'labels'];
  const sharesLabels = equal(job.metadata.labels, getIn(job, podLabels));
  const labelSets = sharesLabels ? [podLabels, ['metadata', 'labels']] : [podLabels];
  const places = labelSets.flatMap((keys) => [UID_LABEL, 'controller-uid'].map((label) => [...keys, label]));
  return [...places, ['spec', 'selector', 'matchLabels', UID_LABEL]].map((keys) => [keys, UNKNOWN]);
}

function servicePlaceholders(service: KubeObject): Placeholder[] {
  const { spec } = service;
  const type = own(spec, 'type');
  if (type === 'ExternalName') return [];
  const isBalancer = type === 'LoadBalancer';
  const hasNodePorts = type === 'NodePort' || (isBalancer && own(spec, 'allocateLoadBalancerNodePorts') !== false);
  const hasHealthCheck = isBalancer && own(spec, 'externalTrafficPolicy') === 'Local';
  const places = [
    CLUSTER_IP,
    ...(hasNodePorts ? nodePortsOf(service) : []),
    ...(hasHealthCheck ? [HEALTH_CHECK_PORT] : []),
  ];
  return [[CLUSTER_IPS, [UNKNOWN]], ...places.map((keys): Placeholder => [keys, UNKNOWN])];
}

function nodePortsOf(service: KubeObject): Place[] {
  return listAt(service, 'spec', 'ports').map((_, index) => ['spec', 'ports', index, 'nodePort']);
}

/** The places that hold a value of the sort that the server picks, whoever has set this one. */
function allocatedIn(object: KubeObject): Place[] {
  const kind = groupKindOf(object);
  if (kind === 'Job.batch') return findAll(object, ['**', '*controller-uid']);
  if (kind !== 'Service') return [];
  const addresses = getIn(object, CLUSTER_IP) === 'None' ? [] : [CLUSTER_IP, CLUSTER_IPS];
  return [...addresses, HEALTH_CHECK_PORT, ...nodePortsOf(object)].filter((keys) => getIn(object, keys) !== undefined);
}
