// An object that makes pods, whatever its kind. An estimate lacks the server's defaults, so they are filled in here.
import { getIn, listAt, objectAt, own, stringAt, type Json, type JsonObject } from '../objects/json.js';
import { refOf, type KubeObject, type Ref, type StringMap } from '../objects/object.js';
import { formatPath, type Path } from '../objects/path.js';
import { matchesSelector, requirementsOf } from '../objects/selector.js';
import {
  CRON_JOB,
  DAEMON_SET,
  DEPLOYMENT,
  isOneOf,
  JOB,
  POD,
  REPLICA_SET,
  REPLICATION_CONTROLLER,
  STATEFUL_SET,
  type Kind,
} from './kinds.js';
import { gathered, type Moment } from './scene.js';

/** A pod, or the template of one. */
export interface Pod {
  readonly namespace: string;
  readonly labels: StringMap;
  readonly spec: JsonObject;
}

export interface Workload {
  readonly ref: Ref;
  readonly object: KubeObject;
  readonly template: JsonObject;
  readonly pod: Pod;
}

/** Those that keep their pods running, and that no other workload makes. */
export const SERVERS = [DEPLOYMENT, STATEFUL_SET, DAEMON_SET];
export const REPLICATED = [DEPLOYMENT, STATEFUL_SET, REPLICA_SET, REPLICATION_CONTROLLER];
export const WORKLOADS = [...REPLICATED, DAEMON_SET, JOB, CRON_JOB, POD];

function templatePlace(kind: Kind): string[] {
  if (isOneOf(kind, POD)) return [];
  return isOneOf(kind, CRON_JOB) ? ['spec', 'jobTemplate', 'spec', 'template'] : ['spec', 'template'];
}

export function workloadOf(object: KubeObject | null | undefined): Workload | undefined {
  if (!object || !isOneOf(object, ...WORKLOADS)) return undefined;
  const template = objectAt(object, ...templatePlace(object));
  return { ref: refOf(object), object, template, pod: podOf(template, object.metadata.namespace) };
}

export function workloadsAmong(objects: readonly (KubeObject | null)[]): Workload[] {
  return objects.flatMap((object) => workloadOf(object) ?? []);
}

/** Those that can be read. Without a namespace, those of the whole cluster. */
export async function workloadsIn(
  moment: Moment,
  namespace: string | undefined,
  kinds: readonly Kind[] = SERVERS,
): Promise<Workload[]> {
  return workloadsAmong(await gathered(kinds, (kind) => moment.list(kind, { namespace })));
}

export function podOf(template: JsonObject, namespace = stringAt(template, 'metadata', 'namespace') ?? ''): Pod {
  return { namespace, labels: objectAt(template, 'metadata', 'labels') as StringMap, spec: objectAt(template, 'spec') };
}

/** The path, in the workload, of a field of its pods' spec. */
export function podPath({ ref }: Workload, ...path: Path): string {
  return formatPath([...templatePlace(ref), 'spec', ...path]);
}

export const CONTAINER_LISTS = ['initContainers', 'containers'];

export interface Container {
  readonly name: string;
  readonly fields: Json;
  /** In the pod's spec. */
  readonly path: Path;
}

export function containersOf(spec: Json | undefined): Container[] {
  return CONTAINER_LISTS.flatMap((list) =>
    listAt(spec, list).map((fields) => {
      const name = stringAt(fields, 'name') ?? '';
      return { name, fields, path: [list, { name }] };
    }),
  );
}

export function numberAt(value: Json | undefined, ...keys: readonly string[]): number | undefined {
  const found = getIn(value, keys);
  return typeof found === 'number' ? found : undefined;
}

/** How many pods it needs at once. Only the nodes can tell that of a DaemonSet, which counts as one here. */
export function replicasOf({ object }: Workload): number {
  if (isOneOf(object, ...REPLICATED)) return numberAt(object, 'spec', 'replicas') ?? 1;
  const isHeld = own(object.spec, 'suspend') === true || own(object.spec, 'parallelism') === 0;
  return isHeld ? 0 : 1;
}

export function hasReplicas(workload: Workload): boolean {
  return replicasOf(workload) > 0;
}

/** By what its controller last reported. */
export function healthOf(workload: Workload): 'healthy' | 'unhealthy' | 'unknown' {
  const { ref, object } = workload;
  const { status } = object;
  if (numberAt(status, 'observedGeneration') === undefined || isOneOf(ref, POD, JOB, CRON_JOB)) return 'unknown';
  const isDaemon = isOneOf(ref, DAEMON_SET);
  const wanted = isDaemon ? (numberAt(status, 'desiredNumberScheduled') ?? 0) : replicasOf(workload);
  if (wanted === 0) return 'unknown';
  const ready = numberAt(status, isDaemon ? 'numberReady' : 'readyReplicas') ?? 0;
  // Old pods stay ready through a rollout that is stuck.
  const isStuck = isOneOf(ref, DEPLOYMENT) && !isUpToDate(status, wanted);
  return ready >= wanted && !isStuck ? 'healthy' : 'unhealthy';
}

function isUpToDate(status: Json | undefined, wanted: number): boolean {
  return ['replicas', 'updatedReplicas'].every((field) => (numberAt(status, field) ?? wanted) === wanted);
}

export function hasEnded(pod: KubeObject): boolean {
  return ['Succeeded', 'Failed'].includes(stringAt(pod, 'status', 'phase') ?? '');
}

/** Whether the live pod is one of the workload's. */
export function owns({ ref, object }: Workload, pod: KubeObject): boolean {
  if (ref.namespace !== pod.metadata.namespace) return false;
  if (isOneOf(ref, POD)) return ref.name === pod.metadata.name;
  const selector = own(object.spec, 'selector');
  const labels = isOneOf(ref, REPLICATION_CONTROLLER) ? { matchLabels: selector } : selector;
  return selector !== undefined && matchesSelector(requirementsOf(labels), pod.metadata.labels);
}
