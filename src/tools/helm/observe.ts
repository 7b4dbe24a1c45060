import type { Cluster } from '../../cluster/cluster.js';
import { readLive, type ResolvedManifest } from '../../intent/resolve.js';
import { isBuiltIn } from '../../merge/built-in.js';
import type { Schema } from '../../merge/schema.js';
import { versionedKeyOf, type KubeObject, type Ref } from '../../objects/object.js';

/** A manifest with what the cluster says about it. */
export interface ReleaseObject extends ResolvedManifest {
  readonly live: KubeObject | null;
  /** Only where a strategic patch is to be computed. */
  readonly schema?: Schema;
}

export type Located = Pick<ResolvedManifest, 'ref' | 'type'>;

export interface Observer {
  readonly observe: <T extends Located>(resolved: readonly T[]) => Promise<(T & Pick<ReleaseObject, 'live'>)[]>;
  /** The live object, if there is one and it has been asked for. */
  readonly alreadyRead: (ref: Ref) => Promise<KubeObject | undefined>;
}

/** Reads each object once, so that the old manifest's can be read while the new one is still being rendered. */
export function observer(cluster: Cluster): Observer {
  const reads = new Map<string, Promise<KubeObject | null>>();
  return {
    observe(resolved) {
      const fresh = resolved.filter(({ ref }) => !reads.has(versionedKeyOf(ref)));
      const batch = readLive(fresh, cluster);
      fresh.forEach(({ ref }, index) => {
        const read = batch.then((found) => found[index] ?? null);
        reads.set(versionedKeyOf(ref), read);
      });
      return Promise.all(
        resolved.map(async (item) => ({ ...item, live: (await reads.get(versionedKeyOf(item.ref))) ?? null })),
      );
    },
    alreadyRead: async (ref) => (await reads.get(versionedKeyOf(ref))) ?? undefined,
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
