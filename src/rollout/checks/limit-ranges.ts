// What the server fills into a pod's requests and limits, and the bounds that it holds them to.
import { entriesOf, getIn, listAt, objectAt, own, setIn, type Json, type JsonObject } from '../../objects/json.js';
import type { KubeObject } from '../../objects/object.js';
import { ONE, parseQuantity } from '../../objects/quantity.js';
import { podUsage, total } from '../../predict/quota-usage.js';
import { CONTAINER_LISTS, containersOf } from '../workload.js';

function boundsOf(range: KubeObject, type: 'Container' | 'Pod'): Json[] {
  return listAt(range, 'spec', 'limits').filter((bounds) => own(bounds, 'type') === type);
}

export function withResourceDefaults(spec: JsonObject, ranges: readonly KubeObject[]): JsonObject {
  const all = ranges.flatMap((range) => boundsOf(range, 'Container'));
  // A LimitRange has defaults of its own. Each of these fields falls back to those before it.
  const layered = (...fields: readonly string[]): JsonObject =>
    Object.fromEntries(all.flatMap((bounds) => fields.flatMap((field) => entriesOf(own(bounds, field)))));
  const defaultLimits = layered('max', 'default');
  const defaultRequests = layered('min', 'max', 'default', 'defaultRequest');
  const filledIn = (container: Json): Json => {
    const limits = objectAt(container, 'resources', 'limits');
    const requests = objectAt(container, 'resources', 'requests');
    const resources = {
      limits: { ...defaultLimits, ...limits },
      requests: { ...defaultRequests, ...limits, ...requests },
    };
    return setIn(container, ['resources'], resources);
  };
  return { ...spec, ...Object.fromEntries(CONTAINER_LISTS.map((list) => [list, listAt(spec, list).map(filledIn)])) };
}

/** What a container, or a whole pod, asks for. */
interface Asker {
  readonly name: string;
  amount(side: 'requests' | 'limits', resource: string): bigint | undefined;
}

export function limitBreaches(given: JsonObject, ranges: readonly KubeObject[]): string[] {
  if (ranges.length === 0) return [];
  const spec = withResourceDefaults(given, ranges);
  const containers = containersOf(spec);
  const askers = containers.map(({ name, fields }): Asker => ({
    name: `container ${name}`,
    amount: (side, resource) => parseQuantity(getIn(fields, ['resources', side, resource])),
  }));
  const usage = total(podUsage(spec));
  const pod: Asker = { name: 'the pod', amount: (side, resource) => usage.get(`${side}.${resource}`) };

  const outOfBounds = ranges.flatMap((range) => {
    const breaches = [
      ...boundsOf(range, 'Container').flatMap((bounds) => askers.flatMap((asker) => breachesOf(bounds, asker))),
      ...boundsOf(range, 'Pod').flatMap((bounds) => breachesOf(bounds, pod)),
    ];
    return breaches.map((breach) => `the LimitRange "${range.metadata.name}" ${breach}`);
  });
  const inverted = containers.flatMap(({ name, fields }) =>
    entriesOf(getIn(fields, ['resources', 'limits']))
      .filter(([resource, limit]) => exceeds(parseQuantity(getIn(fields, ['resources', 'requests', resource])), limit))
      .map(([resource, limit]) => `container ${name} requests more ${resource} than its default limit, ${limit}`),
  );
  return [...outOfBounds, ...inverted];
}

function exceeds(amount: bigint | undefined, bound: Json): boolean {
  return amount !== undefined && amount > (parseQuantity(bound) ?? amount);
}

function breachesOf(bounds: Json, { name, amount }: Asker): string[] {
  const broken = (field: string, isBroken: (resource: string, bound: bigint) => boolean): [string, Json][] =>
    entriesOf(own(bounds, field)).filter(([resource, bound]) => isBroken(resource, parseQuantity(bound) ?? 0n));
  const tooLittle = broken('min', (resource, least) => (amount('requests', resource) ?? -1n) < least);
  const tooMuch = broken('max', (resource, most) => (amount('limits', resource) ?? most + 1n) > most);
  const tooFarApart = broken('maxLimitRequestRatio', (resource, ratio) => {
    const limit = amount('limits', resource);
    const request = amount('requests', resource);
    return !limit || !request || limit * ONE > request * ratio;
  });
  return [
    ...tooLittle.map(([resource, bound]) => `wants ${name} to request at least ${resource}=${bound}`),
    ...tooMuch.map(([resource, bound]) => `wants ${name} to have a limit of at most ${resource}=${bound}`),
    ...tooFarApart.map(
      ([resource, bound]) => `wants the ${resource} limit of ${name} within ${bound} times its request`,
    ),
  ];
}
