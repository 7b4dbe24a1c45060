// What the forecast asks of the cluster as it is now.
import type { Cluster, DryRunResult, ResourceType, Status } from '../cluster/cluster.js';
import type { OptionalReads } from '../cluster/optional-reads.js';
import { KplanError } from '../objects/errors.js';
import { groupOf, type KubeObject } from '../objects/object.js';
import { formatSelector } from '../objects/selector.js';
import { lacksPermission, refusesDryRun, webhookIsDown } from '../predict/refusals.js';
import { POD, type Kind } from './kinds.js';
import type { Moment, Scene } from './scene.js';

export interface Reads extends Pick<Scene, 'servesGroup' | 'dryRunPod'> {
  readonly stored: Moment;
}

export interface ReadSetting {
  /** It must remember its answers, since many checks ask the same. */
  readonly cluster: Cluster;
  readonly optional: OptionalReads;
  /** False where the plan is an estimate, and says so already. */
  readonly makesDryRuns: boolean;
}

const GATES = ['breaks-workload'];
const RUNNING = { what: 'whether every workload will still run', gates: GATES };
const ADMISSION = { what: 'what policies and webhooks say to the new pods', gates: GATES };

export function readsFrom({ cluster, optional, makesDryRuns }: ReadSetting): Reads {
  const reading = <T>(kind: Kind, unserved: T, read: (type: ResourceType) => Promise<T>): Promise<T | undefined> => {
    const answer = cluster.discover().then((discovery) => {
      const type = discovery.preferred(groupOf(kind.apiVersion), kind.kind);
      return type ? read(type) : unserved;
    });
    return optional.ifPossible(answer, RUNNING);
  };
  const dryRunPod = async (pod: KubeObject): Promise<DryRunResult> => {
    const type = { ...POD, resource: 'pods', namespaced: true, verbs: [] };
    const { namespace } = pod.metadata;
    const result = await cluster.dryRun({
      verb: 'create',
      type,
      namespace,
      name: '',
      body: pod,
      fieldManager: 'kplan',
    });
    const obstacle = result.accepted ? undefined : obstacleIn(result.status, namespace);
    if (obstacle) throw obstacle;
    return result;
  };

  return {
    stored: {
      get: (ref) => reading(ref, null, (type) => cluster.get(type, ref)),
      list(kind, { namespace, selector = [], metadataOnly } = {}) {
        const labelSelector = formatSelector(selector) || undefined;
        const query = { namespace, labelSelector, metadataOnly, acceptsEarlier: true };
        return reading(kind, [], (type) => cluster.list(type, query));
      },
    },
    async servesGroup(group) {
      const { versions } = await cluster.discover();
      return versions.some(({ apiVersion }) => groupOf(apiVersion) === group);
    },
    dryRunPod: async (pod) => (makesDryRuns ? optional.ifPossible(dryRunPod(pod), ADMISSION) : undefined),
  };
}

/** A refusal that is no verdict on the pod. */
function obstacleIn(status: Status, namespace: string | undefined): KplanError | undefined {
  if (lacksPermission(status)) return new KplanError('forbidden', `no permission to dry-run a pod in ${namespace}`);
  return webhookIsDown(status) || refusesDryRun(status) ? new KplanError('request-refused', status.message) : undefined;
}
