// What every tool does between reading manifests and deciding: find each one's type and namespace, and read it live.
import type { Cluster, Discovery, ResourceType } from '../cluster/cluster.js';
import { groupBy, type Group } from '../objects/grouping.js';
import type { Manifest } from '../objects/manifests.js';
import { hasGeneratedName, keyOf, refOf, withNamespace, type KubeObject, type Ref } from '../objects/object.js';
import { asWarning, problemOf } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';

export interface ResolvedManifest extends Manifest {
  readonly ref: Ref;
  /** Undefined where the cluster does not serve the kind at that version. */
  readonly type: ResourceType | undefined;
}

/** Fills in the namespace of a namespaced object, and drops that of a cluster-scoped one. An unknown kind is taken for namespaced. */
export function resolveManifest(
  manifest: Manifest,
  discovery: Discovery,
  namespace: string,
  isNamespaced?: boolean,
): ResolvedManifest {
  const { object } = manifest;
  const type = discovery.find(object);
  const hasNamespace = type?.namespaced ?? isNamespaced ?? true;
  const resolved = withNamespace(object, hasNamespace ? (object.metadata.namespace ?? namespace) : undefined);
  return { ...manifest, object: resolved, type, ref: refOf(resolved) };
}

/** The live twin of each, in order; null where there is none. */
export async function readLive(
  resolved: readonly Pick<ResolvedManifest, 'ref' | 'type'>[],
  cluster: Cluster,
): Promise<(KubeObject | null)[]> {
  const wanted = resolved.flatMap(({ ref, type }, index) =>
    type && ref.name ? [{ type, namespace: ref.namespace, name: ref.name, index }] : [],
  );
  const found = await cluster.getMany(wanted);
  const live = resolved.map((): KubeObject | null => null);
  wanted.forEach(({ index }, at) => (live[index] = found[at] ?? null));
  return live;
}

export function missingKind(
  ref: Ref,
  hint = "Install the kind's CustomResourceDefinition first, or use a version that the cluster serves.",
): Problem {
  return problemOf('missing-kind', `the cluster does not serve ${ref.kind} at ${ref.apiVersion}`, {
    object: ref,
    hint,
  });
}

type Identified = Pick<ResolvedManifest, 'ref' | 'source'>;

/** Of several manifests for one object, the last. */
export function distinct<T extends Identified>(all: readonly T[]): T[] {
  const last = new Map(all.map((item) => [keyOf(item.ref), item]));
  return all.filter((item) => hasGeneratedName(item.ref) || last.get(keyOf(item.ref)) === item);
}

/** Each set of manifests for one object. */
export function twinsAmong<T extends Identified>(all: readonly T[]): Group<T>[] {
  const named = all.filter(({ ref }) => !hasGeneratedName(ref));
  return groupBy(named, ({ ref }) => keyOf(ref)).filter(({ length }) => length > 1);
}

export function duplicateWarnings(all: readonly Identified[]): Problem[] {
  return twinsAmong(all).map((twins) => {
    const message = `it is defined more than once, in ${[...new Set(twins.map(({ source }) => source))].join(' and ')}`;
    return asWarning(
      problemOf('duplicate-object', message, { object: twins[0].ref, hint: 'Remove one, or rename it.' }),
    );
  });
}
