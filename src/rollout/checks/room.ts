// The most pods of one kind that a set of nodes could hold. It takes the nodes for empty, and so never counts too few.
import { groupBy } from '../../objects/grouping.js';
import { own } from '../../objects/json.js';
import type { KubeObject } from '../../objects/object.js';
import type { Path } from '../../objects/path.js';
import { numberAt, type Pod } from '../workload.js';
import { allocatable, allowedBy, requestsOf, selectionFilters, taintFilter } from './nodes.js';
import { antiAffinitiesOf, domainOf, hostPortsOf, selects, spreadsOf, takes, type Term } from './placement.js';

export interface Room {
  readonly pods: number;
  /** What keeps it that low, as the subject of a sentence. */
  readonly cause: string;
  /** In the pod's spec. */
  readonly path: Path;
}

export interface Nodes {
  /** Those that the pod may go to. */
  readonly usable: readonly KubeObject[];
  readonly all: readonly KubeObject[];
}

/** A pod of another revision, which is there already. */
export interface Occupant {
  readonly pod: Pod;
  readonly node: KubeObject;
}

type Places = (node: KubeObject) => number;

export function roomFor(pod: Pod, nodes: Nodes, occupant?: Occupant): Room {
  const bySize = placesBySize(pod, occupant);
  const ports = hostPortsOf(pod);
  const isPortTaken = occupant !== undefined && ports.some((port) => takes(occupant.pod, port));
  const byPort: Places = (node) => {
    if (ports.length === 0) return bySize(node);
    return isPortTaken && node === occupant.node ? 0 : Math.min(bySize(node), 1);
  };
  const repelling = occupant ? repellingTerms(pod, occupant.pod) : [];
  const isRepelled = (node: KubeObject): boolean =>
    repelling.some(
      (term) => occupant && domainOf(node, term) && domainOf(node, term) === domainOf(occupant.node, term),
    );
  const places: Places = (node) => (isRepelled(node) ? 0 : byPort(node));

  const apart = 'its required anti-affinity';
  const rooms: Room[] = [
    { pods: sumOver(nodes.usable, bySize), cause: 'the size of the nodes', path: ['containers'] },
    { pods: sumOver(nodes.usable, byPort), cause: 'its host port', path: ports[0]?.path ?? [] },
    { pods: sumOver(nodes.usable, places), cause: apart, path: ['affinity', 'podAntiAffinity'] },
    ...antiAffinitiesOf(pod)
      .filter((term) => selects(term, pod))
      .map((term) => ({ pods: onePerDomain(term, nodes.usable, places), cause: apart, path: term.path })),
    ...spreadsOf(pod)
      .filter((term) => selects(term, pod))
      .map((term) => ({
        pods: withinSkew(term, { pod, nodes, places, occupant }),
        cause: 'its topology spread',
        path: term.path,
      })),
  ];
  return rooms.reduce((least, room) => (room.pods < least.pods ? room : least));
}

function sumOver(nodes: readonly KubeObject[], places: Places): number {
  return nodes.reduce((sum, node) => sum + places(node), 0);
}

function placesBySize(pod: Pod, occupant: Occupant | undefined): Places {
  const requests = [...requestsOf(pod.spec)];
  const taken = occupant && requestsOf(occupant.pod.spec);
  return (node) => {
    const counts = requests.map(([resource, amount]) => {
      const whole = allocatable(node, resource);
      const used = node === occupant?.node ? (taken?.get(resource) ?? 0n) : 0n;
      return whole === undefined ? Infinity : Math.max(0, Number((whole - used) / amount));
    });
    return Math.min(...counts);
  };
}

/** Anti-affinity holds both ways. */
function repellingTerms(pod: Pod, other: Pod): Term[] {
  return [
    ...antiAffinitiesOf(pod).filter((term) => selects(term, other)),
    ...antiAffinitiesOf(other).filter((term) => selects(term, pod)),
  ].filter(({ isPerRevision }) => !isPerRevision);
}

function onePerDomain(term: Term, nodes: readonly KubeObject[], places: Places): number {
  return groupBy(nodes, (node) => domainOf(node, term)).reduce((sum, domain) => {
    const most = domainOf(domain[0], term) === undefined ? Infinity : 1;
    return sum + Math.min(most, sumOver(domain, places));
  }, 0);
}

interface Spreading {
  readonly pod: Pod;
  readonly nodes: Nodes;
  readonly places: Places;
  readonly occupant: Occupant | undefined;
}

/** A domain whose nodes are all tainted counts too, by default. It stays empty, and so holds all others to the skew. */
function withinSkew(term: Term, { pod, nodes, places, occupant }: Spreading): number {
  const counting = allowedBy(
    [
      ...(own(term.fields, 'nodeAffinityPolicy') === 'Ignore' ? [] : selectionFilters(pod)),
      ...(own(term.fields, 'nodeTaintsPolicy') === 'Honor' ? [taintFilter(pod)] : []),
    ],
    nodes.all.filter((node) => spreadsOf(pod).every((spread) => domainOf(node, spread) !== undefined)),
  );
  const usable = new Set(nodes.usable);
  const isCounted = occupant !== undefined && !term.isPerRevision && selects(term, occupant.pod);
  const domains = groupBy(counting, (node) => domainOf(node, term)).map((domain) => ({
    free: sumOver(domain, (node) => (usable.has(node) ? places(node) : 0)),
    taken: isCounted && domain.includes(occupant.node) ? 1 : 0,
  }));
  const hasEnough = domains.length >= (numberAt(term.fields, 'minDomains') ?? 1);
  const lowest = hasEnough ? domains.reduce((least, { free, taken }) => Math.min(least, free + taken), Infinity) : 0;
  const highest = lowest + (numberAt(term.fields, 'maxSkew') ?? 1);
  return domains.reduce((sum, { free, taken }) => sum + Math.min(free, highest - taken), 0);
}
