// The pods that a Service can find, before the command and after it.
import { listAt, omit, stringAt, type Json } from '../../objects/json.js';
import { keyOf, type KubeObject } from '../../objects/object.js';
import { certainFaults, type Assessment } from '../assessment.js';
import { isOneOf, POD } from '../kinds.js';
import { changesOf, type Scene } from '../scene.js';
import { maxUnavailable, recreates } from '../strategy.js';
import { containersOf, owns, podOf, replicasOf, workloadOf, WORKLOADS, type Pod, type Workload } from '../workload.js';

/** What becomes of the pods of a workload that the command changes. */
interface Fate {
  readonly previous: Workload | undefined;
  readonly keepsOldPods: boolean;
  /** Undefined if none is made. */
  readonly newPod: Pod | undefined;
}

export interface Endpoints {
  /** The pods that the workload has once the command is through. */
  ofWorkload(workload: Workload): Pod[];
  /** The same for a pod that runs now: itself, its successor, or both. */
  ofLivePod(pod: KubeObject): Pod[];
  /** The workloads that are left with no pod like those that they have now. */
  readonly altered: readonly Workload[];
}

export function endpointsAfter(scene: Scene, assessments: readonly Assessment[]): Endpoints {
  const assessed = new Map(assessments.map((one) => [keyOf(one.subject.workload.ref), one]));
  const fates = new Map(
    changesOf(scene, ...WORKLOADS).map(({ ref, before, after }) => {
      const key = keyOf(ref);
      return [key, fateOf(workloadOf(before), workloadOf(after), assessed.get(key))];
    }),
  );
  const moving = [...fates.values()].filter(({ previous }) => previous && !isOneOf(previous.ref, POD));
  return {
    ofWorkload(workload) {
      const fate = fates.get(keyOf(workload.ref));
      if (!fate) return replicasOf(workload) > 0 ? [workload.pod] : [];
      return [fate.keepsOldPods ? fate.previous?.pod : undefined, fate.newPod].filter((pod) => pod !== undefined);
    },
    ofLivePod(live) {
      const pod = podOf(live);
      const fate = moving.find(({ previous }) => previous && owns(previous, live));
      if (!fate?.previous) return [pod];
      const successors = fate.newPod ? [successorOf(pod, fate.previous.pod, fate.newPod)] : [];
      return fate.keepsOldPods ? [pod, ...successors] : successors;
    },
    altered: [...fates.values()].flatMap(({ previous, keepsOldPods, newPod }) =>
      previous && !keepsOldPods && !(newPod && offersAsMuch(newPod, previous.pod)) ? [previous] : [],
    ),
  };
}

/** Those whose template loses a label or a named port. Unlike `altered`, this needs no answer from the cluster. */
export function offeringLess(scene: Scene): Workload[] {
  return changesOf(scene, ...WORKLOADS).flatMap(({ before, after }) => {
    const previous = workloadOf(before);
    const next = workloadOf(after);
    return previous && next && !offersAsMuch(next.pod, previous.pod) ? [previous] : [];
  });
}

function fateOf(previous: Workload | undefined, next: Workload | undefined, assessment: Assessment | undefined): Fate {
  if (!next || replicasOf(next) === 0) return { previous, keepsOldPods: false, newPod: undefined };
  const hasOldPods = previous !== undefined && replicasOf(previous) > 0;
  if (!assessment?.subject.starts) {
    return { previous, keepsOldPods: hasOldPods, newPod: hasOldPods ? undefined : next.pod };
  }
  const faults = certainFaults(assessment);
  const replicas = replicasOf(next);
  const stopsShort = faults.length > 0 && !recreates(next) && maxUnavailable(next, replicas) < replicas;
  return {
    previous,
    keepsOldPods: hasOldPods && (!assessment.subject.rolls || stopsShort),
    newPod: faults.some(({ preventsPods }) => preventsPods) ? undefined : assessment.pod,
  };
}

/** What a live pod has beyond its template, such as a leader's label or a sidecar, its successor will come by too. */
function successorOf(live: Pod, oldTemplate: Pod, next: Pod): Pod {
  const templated = new Set(listAt(oldTemplate.spec, 'containers').map((container) => stringAt(container, 'name')));
  const sidecars = listAt(live.spec, 'containers').filter((container) => !templated.has(stringAt(container, 'name')));
  return {
    ...next,
    labels: { ...omit(live.labels, Object.keys(oldTemplate.labels)), ...next.labels },
    spec: { ...next.spec, containers: [...listAt(next.spec, 'containers'), ...sidecars] },
  };
}

/** "http/TCP" for each port that has a name. */
export function namedPortsOf({ spec }: Pod): string[] {
  return containersOf(spec)
    .flatMap(({ fields }) => listAt(fields, 'ports'))
    .flatMap((port) => (stringAt(port, 'name') ? [portName(stringAt(port, 'name'), port)] : []));
}

export function portName(name: string | undefined, port: Json): string {
  return `${name}/${stringAt(port, 'protocol') ?? 'TCP'}`;
}

function offersAsMuch(next: Pod, previous: Pod): boolean {
  const ports = namedPortsOf(next);
  const keepsLabels = Object.entries(previous.labels).every(([key, value]) => next.labels[key] === value);
  return keepsLabels && namedPortsOf(previous).every((port) => ports.includes(port));
}
