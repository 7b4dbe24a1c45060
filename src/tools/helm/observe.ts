import type { Cluster } from '../../cluster/cluster.js';
import { readLive, type ResolvedManifest } from '../../intent/resolve.js';
import { isBuiltIn } from '../../merge/built-in.js';
import type { Schema } from '../../merge/schema.js';
import { keyOf, type KubeObject } from '../../objects/object.js';

/** A manifest with what the cluster says about it. */
export interface ReleaseObject extends ResolvedManifest {
  readonly live: KubeObject | null;
  /** Only where a strategic patch is to be computed. */
  readonly schema?: Schema;
}

export type Observer = <T extends ResolvedManifest>(resolved: readonly T[]) => Promise<(T & ReleaseObject)[]>;

/** Reads each object once, so that the old manifest's can be read while the new one is still being rendered. */
export function observer(cluster: Cluster): Observer {
  const reads = new Map<string, Promise<KubeObject | null>>();
  const idOf = ({ ref }: ResolvedManifest): string => `${ref.apiVersion} ${keyOf(ref)}`;
  return (resolved) => {
    const fresh = resolved.filter((item) => !reads.has(idOf(item)));
    const batch = readLive(fresh, cluster);
    fresh.forEach((item, index) =>
      reads.set(
        idOf(item),
        batch.then((found) => found[index] ?? null),
      ),
    );
    return Promise.all(resolved.map(async (item) => ({ ...item, live: (await reads.get(idOf(item))) ?? null })));
  };
}

/** APIService is built in, but not compiled into Helm. */
export function takesStrategicPatch({ ref }: ResolvedManifest): boolean {
  return isBuiltIn(ref.apiVersion) && ref.kind !== 'APIService';
}

export function withSchemas(observed: readonly ReleaseObject[], cluster: Cluster): Promise<ReleaseObject[]> {
  return Promise.all(
    observed.map(async (item) =>
      item.live && item.type && takesStrategicPatch(item)
        ? { ...item, schema: (await cluster.schemaOf(item.type))?.schema }
        : item,
    ),
  );
}
