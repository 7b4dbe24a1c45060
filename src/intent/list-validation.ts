// kubectl's library leaves validation to the server, except for a List, which the server never sees.
import type { Cluster } from '../cluster/cluster.js';
import { isBuiltIn } from '../merge/built-in.js';
import type { Schema } from '../merge/schema.js';
import { misfitsOf } from '../merge/shape.js';
import { conform } from '../merge/structural.js';
import type { KubeObject } from '../objects/object.js';
import { formatPath, type Path } from '../objects/path.js';
import { problemOf } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';
import type { ResolvedManifest } from './resolve.js';

/** Why the client refuses each of these manifests, where it does. Only items of a List can be refused. */
export async function listFaults(
  manifests: readonly ResolvedManifest[],
  cluster: Cluster,
): Promise<Map<ResolvedManifest, Problem>> {
  const items = manifests.filter(({ list }) => list);
  const checked = items.map(async (item): Promise<[ResolvedManifest, Problem][]> => {
    const schema = item.type && (await cluster.schemaOf(item.type))?.schema;
    const [unknown] = schema ? unknownFieldsIn(item.object, schema) : [];
    if (!unknown) return [];
    const path = formatPath(unknown);
    const hint = 'Check its spelling and indentation. In a List, one unknown field stops all the items.';
    return [[item, problemOf('unknown-field', `unknown field ${path}`, { object: item.ref, path, hint })]];
  });
  return new Map((await Promise.all(checked)).flat());
}

function unknownFieldsIn(object: KubeObject, schema: Schema): readonly Path[] {
  if (isBuiltIn(object.apiVersion)) return misfitsOf(object, schema).unknownFields;
  return schema.properties ? conform(object, schema).pruned : [];
}
