// The nodes that a pod may go to, given the pods of other workloads. Those of a workload that the command changes may move,
// so they stand in nobody's way.
import { stringAt } from '../../objects/json.js';
import { describeRef, refOf, type KubeObject } from '../../objects/object.js';
import { formatSelector } from '../../objects/selector.js';
import { POD } from '../kinds.js';
import { gathered } from '../scene.js';
import { hasEnded, owns, podOf, workloadsAmong } from '../workload.js';
import type { NodeFilter, Scheduling } from './nodes.js';
import { affinitiesOf, antiAffinitiesOf, domainOf, hostPortsOf, selects, takes, type Term } from './placement.js';
import { changedOperated } from './suppliers.js';

export async function peerFilters(scheduling: Scheduling): Promise<NodeFilter[]> {
  const filters = await Promise.all([
    gathered(affinitiesOf(scheduling.pod), (term) => affinityFilter(term, scheduling)),
    gathered(antiAffinitiesOf(scheduling.pod), (term) => antiAffinityFilter(term, scheduling)),
    hostPortFilters(scheduling),
  ]);
  return filters.flat();
}

function nodeOf(pod: KubeObject): string | undefined {
  return hasEnded(pod) ? undefined : stringAt(pod, 'spec', 'nodeName');
}

function staying(pods: readonly KubeObject[], { subject, scene }: Scheduling): KubeObject[] {
  const moving = [subject.workload, ...workloadsAmong(scene.changes.map(({ before }) => before))];
  return pods.filter((pod) => nodeOf(pod) && !moving.some((workload) => owns(workload, pod)));
}

/** The domains that hold a pod which the term selects. Undefined if some pods may not be read. */
async function domainsOf(term: Term, scheduling: Scheduling): Promise<Set<string | undefined> | undefined> {
  const { selector, namespaces = [undefined] } = term;
  const lists = await Promise.all(
    namespaces.map((namespace) => scheduling.scene.after.list(POD, { namespace, selector })),
  );
  if (lists.includes(undefined)) return undefined;
  const pods = lists.flatMap((list) => list ?? []);
  const taken = new Set(staying(pods, scheduling).map(nodeOf));
  const domains = scheduling.nodes
    .filter(({ metadata }) => taken.has(metadata.name))
    .map((node) => domainOf(node, term));
  return new Set(domains.filter((domain) => domain !== undefined));
}

async function affinityFilter(term: Term, scheduling: Scheduling): Promise<NodeFilter[]> {
  const { pod, scene } = scheduling;
  const coming = [pod, ...workloadsAmong(scene.deployed).map((workload) => workload.pod)];
  if (coming.some((other) => selects(term, other)) || changedOperated(scene, undefined)) return [];
  const domains = await domainsOf(term, scheduling);
  if (!domains) return [];
  return [
    {
      path: term.path,
      hint: 'Deploy those pods first, or make the affinity a preferred one.',
      allows: (node) => domains.has(domainOf(node, term)),
      explain: () =>
        `it must run beside pods with ${formatSelector(term.selector)}, and no node that it may use has any`,
    },
  ];
}

async function antiAffinityFilter(term: Term, scheduling: Scheduling): Promise<NodeFilter[]> {
  const domains = term.isPerRevision ? undefined : await domainsOf(term, scheduling);
  if (!domains) return [];
  return [
    {
      path: term.path,
      hint: 'Add a node, or make the anti-affinity a preferred one.',
      allows: (node) => !domains.has(domainOf(node, term)),
      explain: () => `it must keep away from pods with ${formatSelector(term.selector)}, which run where it would go`,
    },
  ];
}

/** No query finds pods by their ports. So all are listed, but only for a port that is new to the workload. */
async function hostPortFilters(scheduling: Scheduling): Promise<NodeFilter[]> {
  const { subject, pod, scene } = scheduling;
  const { previous, starts } = subject;
  const ports = hostPortsOf(pod).filter((port) => !previous || !takes(previous.pod, port));
  const pods = starts && ports.length > 0 ? staying((await scene.after.list(POD)) ?? [], scheduling) : [];
  return ports.map((port) => {
    const holders = new Map(pods.filter((other) => takes(podOf(other), port)).map((other) => [nodeOf(other), other]));
    return {
      path: port.path,
      hint: 'Use another port, or keep the two on different nodes.',
      allows: ({ metadata }) => !holders.has(metadata.name),
      explain(nodes) {
        const holder = holders.get(nodes[0]?.metadata.name);
        return `the host port ${port.name} is taken where it would go${holder ? `, by ${describeRef(refOf(holder))}` : ''}`;
      },
    };
  });
}
