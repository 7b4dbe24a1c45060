import type { Discovery, ResourceType } from '../../../cluster/cluster.js';
import { deletableTypes } from '../../../cluster/discovery.js';
import type { Intent, Step } from '../../../intent/step.js';
import { groupKindOf, keyOf, keyOfObject, refOf, type KubeObject, type Ref } from '../../../objects/object.js';
import { counted, firstAndEllipsis } from '../../../objects/text.js';
import { gatesOfDeleting } from '../../../plan/data-kinds.js';
import { problemOf } from '../../../plan/problems.js';
import type { Problem } from '../../../plan/types.js';
import { labelOf } from '../model/profile.js';
import type { Destination, ProfileScope } from '../model/scope.js';
import { clusterMarkOf, holderOf, markOf, OWNERSHIP_MARKS, REASON_LABEL, type Feature } from './marks.js';
import { APPLY_MANAGER, previousOf, PROGRAM_MANAGER } from './resources.js';

interface StaleSearch {
  /** Those that were read in full. Of any other, there is no telling what is stale. */
  readonly features: readonly Feature[];
  /** What the profile still produces. */
  readonly kept: readonly Step[];
  /** Take the marks off, and delete nothing. */
  readonly leave: boolean;
}

/** Steps for the objects that carry this profile's marks and that it no longer produces. */
export async function staleIntent(
  { features, kept, leave }: StaleSearch,
  destination: Destination,
  scope: ProfileScope,
): Promise<Intent> {
  if (features.length === 0) return { steps: [] };
  const { cluster, optional } = destination.session;
  const namespace = destination.deploymentType === 'Local' ? scope.profile.namespace : undefined;
  const types = typesToSearch(await cluster.discover(), destination).filter(
    ({ namespaced }) => namespaced || !namespace,
  );
  const query = { namespace, labelSelector: REASON_LABEL, metadataOnly: true };
  const search = (type: ResourceType): Promise<KubeObject[] | undefined> =>
    optional.ifAllowed(cluster.list(type, query), {
      what: 'which objects the profile no longer deploys',
      gates: leave ? ['orphan'] : gatesOfDeleting(type),
    });
  const lists = await Promise.all(types.map(search));

  const produced = new Map(kept.map(({ ref }) => [keyOf(ref), ref]));
  const isSought = (object: KubeObject): boolean =>
    features.some((feature) => feature === markOf(object, 'reason')) && isOwned(object, destination, scope);
  const owned = types.flatMap((type, index) =>
    (lists[index] ?? []).filter(isSought).map((object) => ({ ...refOf(object), type })),
  );
  // An object that another profile is about to take over stays.
  const isTaken = (key: string): boolean => produced.has(key) || destination.claims.has(key);
  const stale = [...new Map(owned.map((ref) => [keyOf(ref), ref])).values()].filter((ref) => !isTaken(keyOf(ref)));
  const objects = await cluster.getMany(stale);
  const steps = objects.flatMap((live, index) => (live ? [stepFor(live, stale[index]?.type, leave)] : []));
  for (const { live } of steps) {
    if (live && markOf(live, 'reference-kind') === 'Secret') scope.secrets.objects.add(keyOfObject(live));
  }

  const moved = owned.filter(
    (ref) => destination.summary && (produced.get(keyOf(ref)) ?? ref).apiVersion !== ref.apiVersion,
  );
  const problems = moved.map(({ type: _, ...ref }) => versionWarning(ref));
  return { steps, problems: [...problems, ...unsearched(types.filter((_, index) => !lists[index]))] };
}

/** The kinds in Sveltos's record; without a record, every kind. */
function typesToSearch(discovery: Discovery, { summary }: Destination): ResourceType[] {
  if (!summary) return deletableTypes(discovery);
  return [...new Set(summary.types.flatMap((type) => discovery.find(type) ?? []))];
}

function isOwned(object: KubeObject, { deploymentType }: Destination, { profile, cluster }: ProfileScope): boolean {
  if (holderOf(object)?.profile !== labelOf(profile)) return false;
  if ((markOf(object, 'deploymenttype') ?? deploymentType) !== deploymentType) return false;
  // The management cluster holds the Local objects of every cluster.
  return deploymentType === 'Remote' || markOf(object, 'clustersummary') === clusterMarkOf(cluster);
}

function stepFor(live: KubeObject, type: ResourceType | undefined, leave: boolean): Step {
  const step = {
    ref: refOf(live),
    type,
    previous: previousOf(live) ?? live,
    desired: null,
    submitted: null,
    live,
    onFailure: 'continue',
  } as const;
  if (!leave) return { ...step, write: { mechanism: 'delete' }, manager: APPLY_MANAGER, needsSuccess: true };
  const gone = Object.fromEntries(OWNERSHIP_MARKS.map((mark) => [mark, null]));
  const patch = { metadata: { annotations: gone, labels: gone } };
  return { ...step, write: { mechanism: 'merge-patch', patch }, manager: PROGRAM_MANAGER, orphan: true };
}

function versionWarning(object: Ref): Problem {
  const message = `Sveltos has deployed this kind as ${object.apiVersion}, and may delete the object as stale after applying it at another version`;
  return problemOf('stale-api-version', message, { object });
}

function unsearched(types: readonly ResourceType[]): Problem[] {
  if (types.length === 0) return [];
  const names = firstAndEllipsis(types.map(groupKindOf), 3);
  const message = `no permission to list ${counted(types.length, 'kind')} (${names}), so deletions of such objects are missing`;
  const hint = 'Finding stale objects takes the right to list across namespaces.';
  return [problemOf('stale-unchecked', message, { hint })];
}
