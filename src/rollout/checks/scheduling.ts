// No node will take a pod, or there are too few for them all.
import { listAt, stringAt } from '../../objects/json.js';
import type { KubeObject } from '../../objects/object.js';
import { counted } from '../../objects/text.js';
import type { Fault, Finding } from '../fault.js';
import { DAEMON_SET, isOneOf, NODE } from '../kinds.js';
import type { Scene } from '../scene.js';
import { changesNode, surgesFrom, type Subject } from '../subjects.js';
import { podPath, replicasOf, type Pod, type Workload } from '../workload.js';
import { whyNodesMayCome } from './more-nodes.js';
import {
  allowedBy,
  daemonNodes,
  selectionFilters,
  sizeFilters,
  taintFilter,
  type NodeFilter,
  type Scheduling,
} from './nodes.js';
import { peerFilters } from './peers.js';
import { domainOf, spreadsOf } from './placement.js';
import { roomFor, type Nodes, type Room } from './room.js';

/** `admitted` is the pod as admission leaves it, which may have gained tolerations or a selector. */
export async function schedulingFaults(subject: Subject, admitted: Promise<Pod>, scene: Scene): Promise<Fault[]> {
  if (!subject.isCheckedInFull && !scene.changes.some(changesNode)) return [];
  const [nodes, pod] = await Promise.all([scene.after.list(NODE), admitted]);
  if (!nodes?.length || isPlacedByOthers(pod)) return [];
  const scheduling = { subject, pod, nodes, scene };
  const found = await (isOneOf(subject.workload.ref, DAEMON_SET) ? daemonFault(scheduling) : replicaFault(scheduling));
  if (!found) return [];
  const doubt = await whyNodesMayCome(scheduling);
  return [{ ...found, code: 'pod-unschedulable', doubt, isEstimate: true }];
}

function isPlacedByOthers({ spec }: Pod): boolean {
  const scheduler = stringAt(spec, 'schedulerName') ?? 'default-scheduler';
  return scheduler !== 'default-scheduler' || listAt(spec, 'schedulingGates').length > 0;
}

function spreadFilters(pod: Pod): NodeFilter[] {
  return spreadsOf(pod).map((term) => ({
    path: term.path,
    hint: 'Spread over a label that the nodes have, or use ScheduleAnyway.',
    allows: (node) => domainOf(node, term) !== undefined,
    explain: () => `it must be spread over the label ${term.topologyKey}, which no node that it may use has`,
  }));
}

function filtersOf(pod: Pod): NodeFilter[] {
  return [...selectionFilters(pod), taintFilter(pod), ...sizeFilters(pod), ...spreadFilters(pod)];
}

function refusal({ path, hint, explain }: NodeFilter, nodes: readonly KubeObject[], workload: Workload): Finding {
  return { about: 'no node', message: explain(nodes), path: podPath(workload, ...path), hint };
}

/** The first filter that leaves no node. */
function noNode(filters: readonly NodeFilter[], { subject, nodes }: Scheduling): Finding | undefined {
  let left = nodes;
  for (const filter of filters) {
    const allowed = left.filter(filter.allows);
    if (allowed.length === 0) return refusal(filter, left, subject.workload);
    left = allowed;
  }
  return undefined;
}

async function replicaFault(scheduling: Scheduling): Promise<Finding | undefined> {
  const { subject, pod, nodes: all } = scheduling;
  const filters = [...filtersOf(pod), ...(await peerFilters(scheduling))];
  const usable = allowedBy(filters, all);
  if (usable.length === 0) return noNode(filters, scheduling);

  const replicas = replicasOf(subject.workload);
  const room = roomFor(pod, { usable, all });
  if (room.pods >= replicas) return surgeFault(scheduling, { usable, all });
  return {
    about: 'too few nodes',
    message: `${room.cause} leaves room for only ${room.pods} of its ${replicas} pods, on the ${counted(usable.length, 'node')} that it may use`,
    path: podPath(subject.workload, ...room.path),
    hint: 'Run fewer replicas, loosen the constraint, or add nodes.',
    stalledPods: replicas - room.pods,
  };
}

/** The last new pod comes while one old pod is left, and the first while all are. Any place for the odd one will do. */
function surgeFault({ subject, pod }: Scheduling, nodes: Nodes): Finding | undefined {
  const previous = surgesFrom(subject);
  if (!previous) return undefined;
  const before = { ...nodes, usable: allowedBy(filtersOf(previous.pod), nodes.all) };
  const usable = new Set(nodes.usable);
  const wasUsable = new Set(before.usable);
  const replicas = replicasOf(subject.workload);
  const oldPods = Math.min(replicas, replicasOf(previous));
  if (roomFor(previous.pod, before).pods < oldPods) return undefined;

  const besideOld = (node: KubeObject): Room => roomFor(pod, nodes, { pod: previous.pod, node });
  const besideNew = (node: KubeObject): Room => roomFor(previous.pod, before, { pod, node });
  const fitsLast = before.usable.some((node) => !usable.has(node) || besideOld(node).pods >= replicas);
  const fitsFirst = nodes.usable.some((node) => !wasUsable.has(node) || besideNew(node).pods >= oldPods);
  const [node] = fitsLast ? nodes.usable : before.usable;
  if ((fitsLast && fitsFirst) || !node) return undefined;
  return noRoomToSurge(fitsLast ? besideNew(node) : besideOld(node));
}

function noRoomToSurge({ cause }: Room, path = 'spec.strategy'): Finding {
  return {
    about: 'no room to surge',
    message: `its rolling update must start a new pod before it stops an old one, and ${cause} leaves no room for that`,
    path,
    hint: 'Let the update go ahead with maxUnavailable: 1, or add a node.',
  };
}

/** A DaemonSet picks its nodes, and each of those must then take its pod. */
async function daemonFault(scheduling: Scheduling): Promise<Finding | undefined> {
  const { subject, pod, nodes, scene } = scheduling;
  const { workload, previous } = subject;
  const picked = daemonNodes(pod, nodes);
  if (picked.length === 0) {
    // One that never had a node waits for a kind of node that this cluster does without.
    const hadNodes = previous && daemonNodes(previous.pod, (await scene.before.list(NODE)) ?? []).length > 0;
    const found = hadNodes ? noNode([...selectionFilters(pod), taintFilter(pod)], scheduling) : undefined;
    return found && { ...found, stalledPods: 0 };
  }
  for (const filter of [...sizeFilters(pod), ...(await peerFilters(scheduling))]) {
    const barred = picked.filter((node) => !filter.allows(node));
    if (barred.length === 0) continue;
    const message = `on ${barred.length} of its ${counted(picked.length, 'node')}, ${filter.explain(barred)}`;
    return { ...refusal(filter, barred, workload), message, stalledPods: barred.length };
  }
  const old = surgesFrom(subject);
  if (!old) return undefined;
  const rooms = daemonNodes(old.pod, picked).map((node) =>
    roomFor(pod, { usable: [node], all: [node] }, { pod: old.pod, node }),
  );
  const full = rooms.find(({ pods }) => pods === 0);
  return full && noRoomToSurge(full, 'spec.updateStrategy');
}
