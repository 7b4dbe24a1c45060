import { createHash } from 'node:crypto';
import { publicUrl } from '../../../host/net/download.js';
import { entriesOf, isEmpty, listAt, own, removeIn, setIn, stringAt } from '../../../objects/json.js';
import { goJson } from '../../../objects/json-text.js';
import { groupOf, withAnnotations, withLabels, type KubeObject, type StringMap } from '../../../objects/object.js';
import type { ReferencedObjects } from '../content/contents.js';
import { objectOf } from '../content/sources.js';
import type { Holder } from '../model/conflicts.js';
import { labelOf, PROFILE_GROUP, type Profile } from '../model/profile.js';
import type { ProfileScope } from '../model/scope.js';
import { clusterTypeOf } from '../model/summaries.js';

export const MARK_PREFIX = 'projectsveltos.io/';
const MARK = /^projectsveltos\.io\/(reason|hash|clustersummary|deploymenttype|(reference|owner)-\w+)$/;
export const REASON_LABEL = `${MARK_PREFIX}reason`;
/** What `LeavePolicies` takes off an object. */
export const OWNERSHIP_MARKS = [
  'reference-kind',
  'reference-name',
  'reference-namespace',
  'owner-kind',
  'owner-name',
  'owner-tier',
].map((mark) => MARK_PREFIX + mark);

/** The two lists of a profile that hold plain objects, as Sveltos's label calls them. */
export type Feature = 'Resources' | 'Kustomize';

/** Older versions of Sveltos used labels for some marks. */
export function markOf({ metadata }: KubeObject, mark: string): string | undefined {
  return metadata.annotations?.[MARK_PREFIX + mark] ?? metadata.labels?.[MARK_PREFIX + mark];
}

export function clusterMarkOf(cluster: KubeObject): string {
  return `${clusterTypeOf(cluster)}-${cluster.metadata.namespace}-${cluster.metadata.name}`;
}

/** The object as Sveltos sends it. */
export function withMarks(
  object: KubeObject,
  origin: ReferencedObjects & { readonly feature: Feature },
  scope: ProfileScope,
): KubeObject {
  const { profile, cluster } = scope;
  const source = objectOf(origin.source);
  const marks: StringMap = {
    'reference-kind': source?.kind ?? '',
    'reference-name': source?.metadata.name ?? origin.source.label,
    'reference-namespace': source?.metadata.namespace ?? '',
    'reference-tier': String(origin.ref.tier),
    'owner-kind': profile.kind,
    'owner-name': profile.name,
    'owner-tier': String(profile.spec.tier),
    hash: `sha256:${createHash('sha256').update(goJson(object)).digest('hex')}`,
    clustersummary: clusterMarkOf(cluster),
    deploymenttype: origin.ref.deploymentType,
  };
  const annotations = Object.fromEntries(Object.entries(marks).map(([mark, value]) => [MARK_PREFIX + mark, value]));
  return withExtras(withLabels(withAnnotations(object, annotations), { [REASON_LABEL]: origin.feature }), profile);
}

export function withoutMarks(object: KubeObject): KubeObject {
  return ['labels', 'annotations'].reduce((rest, field) => {
    const written = entriesOf(own(rest.metadata, field)).filter(([key]) => !MARK.test(key));
    return written.length > 0
      ? setIn(rest, ['metadata', field], Object.fromEntries(written))
      : removeIn(rest, ['metadata', field]);
  }, object);
}

export function hasExtras({ spec }: Profile): boolean {
  return !isEmpty(spec.extraLabels) || !isEmpty(spec.extraAnnotations);
}

export function withExtras(object: KubeObject, { spec: { extraLabels, extraAnnotations } }: Profile): KubeObject {
  const labelled = isEmpty(extraLabels) ? object : withLabels(object, extraLabels);
  return isEmpty(extraAnnotations) ? labelled : withAnnotations(labelled, extraAnnotations);
}

/** Undefined for an object that Sveltos has not marked, which any profile may adopt. */
export function holderOf(object: KubeObject): Holder | undefined {
  // Older versions named the profile in an owner reference.
  const owner = listAt(object, 'metadata', 'ownerReferences').find(
    (reference) => groupOf(stringAt(reference, 'apiVersion') ?? '') === PROFILE_GROUP,
  );
  const kind = markOf(object, 'owner-kind') ?? stringAt(owner, 'kind');
  const name = (markOf(object, 'owner-name') ?? stringAt(owner, 'name'))?.split('/').at(-1);
  if (!kind || !name) return undefined;
  const tier = (mark: string): number => Number(markOf(object, mark) ?? 100);
  const label = referenceLabelOf(object);
  const reference = label && { label, tier: tier('reference-tier') };
  return { profile: labelOf({ kind, name }), tier: tier('owner-tier'), ...(reference && { reference }) };
}

function referenceLabelOf(object: KubeObject): string | undefined {
  const [kind, namespace, name] = ['kind', 'namespace', 'name'].map((part) => markOf(object, `reference-${part}`));
  if (namespace) return `${kind} ${namespace}/${name}`;
  // A URL has neither a kind nor a namespace.
  return name && URL.canParse(name) ? publicUrl(name) : undefined;
}
