// Whether Helm will know each object's kind when it gets there.
import { missingKind, type ResolvedManifest } from '../../intent/resolve.js';
import { CRD, kindDefinedBy, schemaIn } from '../../merge/definitions.js';
import type { Manifest } from '../../objects/manifests.js';
import { groupKindOf } from '../../objects/object.js';
import type { Problem } from '../../plan/types.js';

const IF_STORED =
  'It is in the stored release. Put the definition back, or rewrite the record with the mapkubeapis plugin.';
const IF_TOO_LATE = 'Its definition is under templates/, which is too late. Move it to crds/, or install it first.';

export function definitionOf({ object }: Manifest, definitions: readonly Manifest[]): Manifest | undefined {
  return definitions.find(
    ({ object: crd }) =>
      groupKindOf(crd) === CRD && kindDefinedBy(crd) === groupKindOf(object) && schemaIn(crd, object.apiVersion),
  );
}

export function isServed(item: ResolvedManifest, definitions: readonly Manifest[]): boolean {
  return item.type !== undefined || definitionOf(item, definitions) !== undefined;
}

/** Helm maps every kind, old and new, before it writes. A CRD under `templates/` comes too late for that. */
export function kindProblems(
  previous: readonly ResolvedManifest[],
  desired: readonly ResolvedManifest[],
  definitions: readonly Manifest[] = [],
): Problem[] {
  const isUnserved = (item: ResolvedManifest): boolean => !isServed(item, definitions);
  return [
    ...previous.filter(isUnserved).map(({ ref }) => missingKind(ref, IF_STORED)),
    ...desired.filter(isUnserved).map((item) => missingKind(item.ref, definitionOf(item, desired) && IF_TOO_LATE)),
  ];
}
