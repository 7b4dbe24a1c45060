import type { Cluster, ResourceType } from '../../cluster/cluster.js';
import { allReads } from '../../cluster/forbidden.js';
import { usageError, valueOf, valuesOf, type Arguments } from '../../flags/flags.js';
import type { Step } from '../../intent/step.js';
import type { Session } from '../../intent/tool.js';
import { keyOf, keyOfObject, LAST_APPLIED, type KubeObject } from '../../objects/object.js';
import { deletion } from './observe.js';

const PRUNED_KINDS =
  `core/v1/ConfigMap core/v1/Endpoints core/v1/PersistentVolumeClaim core/v1/Pod core/v1/ReplicationController
  core/v1/Secret core/v1/Service batch/v1/Job batch/v1/CronJob networking.k8s.io/v1/Ingress apps/v1/DaemonSet
  apps/v1/Deployment apps/v1/ReplicaSet apps/v1/StatefulSet core/v1/Namespace core/v1/PersistentVolume`.split(/\s+/);

export interface PruneSearch {
  readonly types: readonly ResourceType[];
  readonly namespaces: readonly string[];
  readonly labelSelector: string | undefined;
  readonly isPrunable: (live: KubeObject) => boolean;
}

/** Deletes what the search finds and the steps do not apply. kubectl prunes only after a run without errors. */
export async function pruneSteps(applied: readonly Step[], search: PruneSearch, cluster: Cluster): Promise<Step[]> {
  const { types, namespaces, labelSelector, isPrunable } = search;
  const kept = new Set(applied.map(({ ref }) => keyOf(ref)));
  const found = types.flatMap((type) =>
    (type.namespaced ? [...new Set(namespaces)] : [undefined]).map(async (namespace) => {
      const stale = (await cluster.list(type, { namespace, labelSelector })).filter(
        (live) => !kept.has(keyOfObject(live)) && isPrunable(live),
      );
      return stale.map((live): Step => ({ ...deletion(live, type, 'pruned'), needsSuccess: true, onFailure: 'stop' }));
    }),
  );
  return (await allReads(found)).flat();
}

export function namespacesOf(steps: readonly Step[]): string[] {
  return steps.flatMap(({ ref, write }) => (ref.namespace && write.mechanism !== 'refuse' ? [ref.namespace] : []));
}

export async function pruneByLabel(
  applied: readonly Step[],
  args: Arguments,
  { cluster, connection }: Session,
): Promise<Step[]> {
  const discovery = await cluster.discover();
  const allowed = valuesOf(args, 'prune-allowlist');
  const types = [...new Set(allowed.length > 0 ? allowed : PRUNED_KINDS)].map((text) => {
    const [group, version, kind = '', ...rest] = text.split('/');
    const apiVersion = group && group !== 'core' ? `${group}/${version}` : `${version}`;
    const type = rest.length === 0 ? discovery.find({ apiVersion, kind }) : undefined;
    if (type) return type;
    throw usageError(
      `--prune-allowlist: the cluster has no ${text}`,
      'Write it as group/version/Kind, with "core" for the empty group.',
    );
  });
  const isPrunable = (live: KubeObject): boolean => live.metadata.annotations?.[LAST_APPLIED] !== undefined;
  // The namespace of --namespace is visited even if nothing is applied in it.
  const namespaces = [...namespacesOf(applied), ...(connection.namespace ? [connection.namespace] : [])];
  return pruneSteps(applied, { types, namespaces, labelSelector: valueOf(args, 'selector'), isPrunable }, cluster);
}
