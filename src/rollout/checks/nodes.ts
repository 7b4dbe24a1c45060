// The nodes that a pod may go to, by what it asks of the node itself.
import { entriesOf, getIn, listAt, own, stringAt, type Json, type JsonObject } from '../../objects/json.js';
import type { KubeObject } from '../../objects/object.js';
import type { Path } from '../../objects/path.js';
import { formatQuantity, parseQuantity } from '../../objects/quantity.js';
import { matchesSelector, requirementsOf } from '../../objects/selector.js';
import { firstAndCount } from '../../objects/text.js';
import { podUsage } from '../../predict/quota-usage.js';
import { DAEMON_SET, isOneOf, NODE } from '../kinds.js';
import type { Moment, Scene } from '../scene.js';
import type { Subject } from '../subjects.js';
import { containersOf, replicasOf, type Pod, type Workload } from '../workload.js';
import { withResourceDefaults } from './limit-ranges.js';

/** One workload's pod, and the nodes among which it needs a place. */
export interface Scheduling {
  readonly subject: Subject;
  /** As admission leaves it. */
  readonly pod: Pod;
  readonly nodes: readonly KubeObject[];
  readonly scene: Scene;
}

export interface NodeFilter {
  /** In the pod's spec. */
  readonly path: Path;
  readonly hint: string;
  allows(node: KubeObject): boolean;
  /** Why it allows none of these nodes, which the filters before it have left. */
  explain(nodes: readonly KubeObject[]): string;
}

export function allowedBy(filters: readonly NodeFilter[], nodes: readonly KubeObject[]): KubeObject[] {
  return nodes.filter((node) => filters.every((filter) => filter.allows(node)));
}

/** Where the pod asks to be. */
export function selectionFilters({ spec }: Pod): NodeFilter[] {
  const name = stringAt(spec, 'nodeName');
  const labels = entriesOf(own(spec, 'nodeSelector'));
  const required = ['affinity', 'nodeAffinity', 'requiredDuringSchedulingIgnoredDuringExecution'];
  const terms = listAt(spec, ...required, 'nodeSelectorTerms');
  const hint = 'Correct it, or label a node to suit: kubectl get nodes --show-labels lists what they have.';
  return [
    {
      path: ['nodeName'],
      hint: 'Name a node that the cluster has.',
      allows: ({ metadata }) => !name || metadata.name === name,
      explain: () => `there is no node ${name}`,
    },
    {
      path: ['nodeSelector'],
      hint,
      allows: ({ metadata }) => labels.every(([key, value]) => own(metadata.labels, key) === value),
      explain() {
        const pairs = labels.map((label) => label.join('=')).join(', ');
        return `no node has ${labels.length > 1 ? 'the labels' : 'the label'} ${pairs}`;
      },
    },
    {
      path: required,
      hint,
      allows: (node) => terms.length === 0 || terms.some((term) => fitsTerm(term, node)),
      explain: () => 'no node that it may use fits its required node affinity',
    },
  ];
}

function fitsTerm(term: Json, { metadata }: KubeObject): boolean {
  const byLabel = requirementsOf({ matchExpressions: own(term, 'matchExpressions') });
  const byField = requirementsOf({ matchExpressions: own(term, 'matchFields') });
  if (byLabel.length + byField.length === 0) return false;
  return matchesSelector(byLabel, metadata.labels) && matchesSelector(byField, { 'metadata.name': metadata.name });
}

/** These mark a node that is starting, cordoned or under pressure. That passes, and is not the command's doing. */
const PASSING_TAINT = /^node\.(cloudprovider\.)?kubernetes\.io\/|ClusterAutoscaler$|^karpenter\.sh\/|not-ready$/;

export function taintFilter({ spec }: Pod): NodeFilter {
  // A pod that names its node is never scheduled.
  const effects = stringAt(spec, 'nodeName') ? ['NoExecute'] : ['NoSchedule', 'NoExecute'];
  const barring = (node: KubeObject): Json[] =>
    listAt(node, 'spec', 'taints').filter(
      (taint) =>
        effects.includes(stringAt(taint, 'effect') ?? '') &&
        !PASSING_TAINT.test(stringAt(taint, 'key') ?? '') &&
        !listAt(spec, 'tolerations').some((toleration) => tolerates(toleration, taint)),
    );
  return {
    path: ['tolerations'],
    hint: 'Add a toleration, or select other nodes.',
    allows: (node) => barring(node).length === 0,
    explain(nodes) {
      const taints = [...new Set(nodes.flatMap(barring).map(describeTaint))].sort();
      return `every node that it may use has a taint that it does not tolerate: ${firstAndCount(taints, 3)}`;
    },
  };
}

function tolerates(toleration: Json, taint: Json): boolean {
  const isOpenOrSame = (field: string): boolean =>
    !own(toleration, field) || own(toleration, field) === own(taint, field);
  const isEquality = (stringAt(toleration, 'operator') || 'Equal') === 'Equal';
  const fitsValue = !isEquality || (own(toleration, 'value') ?? '') === (own(taint, 'value') ?? '');
  return isOpenOrSame('key') && isOpenOrSame('effect') && fitsValue;
}

function describeTaint(taint: Json): string {
  const value = stringAt(taint, 'value');
  return `${stringAt(taint, 'key')}${value ? `=${value}` : ''}:${stringAt(taint, 'effect')}`;
}

/** By resource, with `pods` among them. */
export function requestsOf(spec: JsonObject): Map<string, bigint> {
  const usage = podUsage(withResourceDefaults(spec, []));
  return new Map(usage.filter(([name, amount]) => !/^(requests|limits)\./.test(name) && amount > 0n));
}

/** Undefined where the node does not say, and yet has some: every node has CPU, memory and a disk. */
export function allocatable(node: KubeObject, resource: string): bigint | undefined {
  const amount = parseQuantity(getIn(node, ['status', 'allocatable', resource]));
  return amount ?? (['cpu', 'memory', 'pods', 'ephemeral-storage'].includes(resource) ? undefined : 0n);
}

export function sizeFilters({ spec }: Pod): NodeFilter[] {
  return [...requestsOf(spec)].map(([resource, amount]) => {
    const spelled = (quantity: bigint): string => formatQuantity(quantity, resource !== 'cpu');
    const asks = (side: string): boolean =>
      containersOf(spec).some(({ fields }) => getIn(fields, ['resources', side, resource]));
    const side = asks('requests') ? 'requests' : 'limits';
    const asker = containersOf(spec).findLast(({ fields }) => getIn(fields, ['resources', side, resource]));
    return {
      path: asker ? [...asker.path, 'resources', side, resource] : [],
      hint: 'Ask for less, or add a larger node.',
      allows: (node) => (allocatable(node, resource) ?? amount) >= amount,
      explain(nodes) {
        const largest = nodes.map((node) => allocatable(node, resource) ?? 0n).reduce((a, b) => (a > b ? a : b), 0n);
        return `it requests ${resource}=${spelled(amount)}, and a node that it may use has at most ${spelled(largest)}`;
      },
    };
  });
}

/** The nodes on which a DaemonSet makes a pod. */
export function daemonNodes(pod: Pod, nodes: readonly KubeObject[]): KubeObject[] {
  return allowedBy([...selectionFilters(pod), taintFilter(pod)], nodes);
}

/** Undefined for a DaemonSet where no nodes are known. */
export async function podCountOf(workload: Workload, moment: Moment): Promise<number | undefined> {
  if (!isOneOf(workload.ref, DAEMON_SET)) return replicasOf(workload);
  const nodes = await moment.list(NODE);
  return nodes?.length ? daemonNodes(workload.pod, nodes).length : undefined;
}
