// A dry run of the pod that a workload's controller would make.
import type { Status } from '../../cluster/cluster.js';
import { listAt, objectAt, omit, own, stringAt, type JsonObject } from '../../objects/json.js';
import type { KubeObject, StringMap } from '../../objects/object.js';
import { UNKNOWN } from '../../plan/placeholders.js';
import { isDenial, lacksNamespace } from '../../predict/refusals.js';
import { CRON_JOB, DAEMON_SET, DEPLOYMENT, isOneOf, JOB, POD, REPLICA_SET, STATEFUL_SET } from '../kinds.js';
import type { Scene } from '../scene.js';
import type { Subject } from '../subjects.js';
import { podOf, type Pod, type Workload } from '../workload.js';

/** With neither field, the server has said nothing of use. */
export interface Trial {
  readonly admitted?: Pod;
  readonly refusal?: Status;
}

/**
 * The server looks these up before it checks anything else, and refuses a pod that names a missing one. The command may yet
 * create that, so the trial is made again without the field.
 */
const LOOKUPS = [
  {
    refusal: /error looking up service account/,
    fields: ['serviceAccountName', 'serviceAccount'],
    topic: /service.?account/i,
  },
  { refusal: /no PriorityClass with name/, fields: ['priorityClassName'], topic: /priority/i },
  { refusal: /RuntimeClass "[^"]*" not found/, fields: ['runtimeClassName'], topic: /runtime.?class/i },
];

export async function trialOf({ workload, isCheckedInFull }: Subject, scene: Scene): Promise<Trial> {
  // A Pod has had its dry run as a step.
  return isCheckedInFull && !isOneOf(workload.ref, POD) ? tried(podMadeBy(workload), scene) : {};
}

async function tried(pod: KubeObject, scene: Scene): Promise<Trial> {
  const result = await scene.dryRunPod(pod);
  if (!result) return {};
  if (result.accepted) return { admitted: podOf(result.object, pod.metadata.namespace) };
  const { status } = result;
  if (lacksNamespace(status)) return {};
  const lookup = LOOKUPS.find(({ refusal }) => refusal.test(status.message));
  if (!lookup) return { refusal: status };

  const spec = objectAt(pod, 'spec');
  if (!lookup.fields.some((field) => own(spec, field))) return {};
  const without = await tried({ ...pod, spec: omit(spec, lookup.fields) }, scene);
  const isForWhatWasLeftOut =
    without.refusal && isDenial(without.refusal) && lookup.topic.test(without.refusal.message);
  return isForWhatWasLeftOut ? {} : without;
}

const STAND_IN_UID = '00000000-0000-4000-8000-000000000000';
const STAND_IN_HASH = '5c8d7f6b94';

function podMadeBy(workload: Workload): KubeObject {
  const { ref, template } = workload;
  const owner = podOwnerOf(workload);
  const labels = Object.entries(workload.pod.labels).map(([key, value]) => [
    key,
    value === UNKNOWN ? STAND_IN_UID : value,
  ]);
  return {
    ...POD,
    metadata: {
      name: '',
      generateName: `${owner.name}-`,
      namespace: ref.namespace,
      labels: { ...Object.fromEntries(labels), ...controllerLabels(workload, owner.name) },
      annotations: objectAt(template, 'metadata', 'annotations') as StringMap,
      ownerReferences: [{ ...owner, controller: true }],
    },
    spec: withClaims(workload),
  };
}

/** A Deployment makes its pods through a ReplicaSet, and a CronJob through a Job. */
function podOwnerOf({ ref, object }: Workload): Record<'apiVersion' | 'kind' | 'name' | 'uid', string> {
  const name = ref.name || (stringAt(object, 'metadata', 'generateName') ?? '').replace(/-$/, '');
  if (isOneOf(ref, DEPLOYMENT)) return { ...REPLICA_SET, name: `${name}-${STAND_IN_HASH}`, uid: STAND_IN_UID };
  if (isOneOf(ref, CRON_JOB)) return { ...JOB, name: `${name}-1`, uid: STAND_IN_UID };
  return { apiVersion: ref.apiVersion, kind: ref.kind, name, uid: object.metadata.uid ?? STAND_IN_UID };
}

function controllerLabels({ ref }: Workload, owner: string): StringMap {
  if (isOneOf(ref, DEPLOYMENT)) return { 'pod-template-hash': STAND_IN_HASH };
  if (isOneOf(ref, CRON_JOB)) return { 'job-name': owner, 'batch.kubernetes.io/job-name': owner };
  if (isOneOf(ref, DAEMON_SET)) return { 'controller-revision-hash': STAND_IN_HASH };
  if (!isOneOf(ref, STATEFUL_SET)) return {};
  return {
    'controller-revision-hash': `${owner}-${STAND_IN_HASH}`,
    'statefulset.kubernetes.io/pod-name': `${owner}-0`,
  };
}

/** A StatefulSet gives its pods a volume for each of its claim templates. */
function withClaims({ ref, object, pod }: Workload): JsonObject {
  const names = listAt(object, 'spec', 'volumeClaimTemplates').map((claim) => stringAt(claim, 'metadata', 'name'));
  if (names.length === 0) return pod.spec;
  const claims = names.map((name) => ({ name, persistentVolumeClaim: { claimName: `${name}-${ref.name}-0` } }));
  const others = listAt(pod.spec, 'volumes').filter((volume) => !names.includes(stringAt(volume, 'name')));
  return { ...pod.spec, volumes: [...claims, ...others] };
}
