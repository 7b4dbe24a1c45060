import type { Cluster } from '../../../cluster/cluster.js';
import { havingRead } from '../../../cluster/remembering.js';
import type { Ref } from '../../../objects/object.js';
import { isFluxKind } from '../model/kinds.js';
import { locatedIn } from './inventory.js';
import { hasGoType } from './normalize.js';

/** What a Kustomization has applied is nearly all that it will apply or prune, so that is read while kustomize builds. */
export async function readingInventory(inventory: readonly Ref[], cluster: Cluster): Promise<Cluster> {
  const discovery = await cluster.discover();
  const likely = inventory.flatMap((one) => {
    const { ref, type } = locatedIn(discovery, one);
    return type ? [{ type, namespace: ref.namespace, name: ref.name }] : [];
  });
  // A schema is read once, so a failure comes out where it is needed.
  for (const { type } of likely) if (hasGoType(type) || isFluxKind(type)) cluster.schemaOf(type).catch(() => {});
  return havingRead(likely, cluster);
}
