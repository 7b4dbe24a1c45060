import type { Discovery } from '../../../cluster/cluster.js';
import { distinct, missingKind, readLive, resolveManifest, type ResolvedManifest } from '../../../intent/resolve.js';
import type { Step } from '../../../intent/step.js';
import { CRD, kindDefinedBy, schemaIn } from '../../../merge/definitions.js';
import { appliedBy } from '../../../merge/server-side.js';
import { KplanError } from '../../../objects/errors.js';
import { stringAt } from '../../../objects/json.js';
import { describeRef, groupKindOf, keyOf, refOf, type KubeObject } from '../../../objects/object.js';
import type { Problem } from '../../../plan/types.js';
import type { ReferencedObjects } from '../content/contents.js';
import { withoutExcluded } from '../content/drift-exclusions.js';
import { objectOf } from '../content/sources.js';
import { conflictOver, type Holder } from '../model/conflicts.js';
import { labelOf, type Profile } from '../model/profile.js';
import type { Destination, ProfileScope } from '../model/scope.js';
import { holderOf, MARK_PREFIX, markOf, withMarks, withoutMarks, type Feature } from './marks.js';

/** Sveltos passes a content type where the field manager belongs. */
export const APPLY_MANAGER = 'application/apply-patch';
/** Its other requests go under the name of its executable. */
export const PROGRAM_MANAGER = 'manager';

export interface Deployable extends ReferencedObjects {
  readonly feature: Feature;
}

interface ResolvedResource extends ResolvedManifest {
  readonly content: Deployable;
  /** The cluster serves its kind, or the profile defines it. */
  readonly isKnown: boolean;
}

/** What Sveltos sends for policyRefs and kustomizationRefs. `definitions` are CRDs that the profile's charts bring. */
export async function resourceSteps(
  contents: readonly Deployable[],
  definitions: readonly KubeObject[],
  destination: Destination,
  scope: ProfileScope,
): Promise<Step[]> {
  if (contents.length === 0) return [];
  const { cluster } = destination.session;
  const discovery = await cluster.discover();
  const resolved = resourcesOf(contents, definitions, discovery);
  if (destination.deploymentType === 'Local') for (const { object } of resolved) checkTenancy(object, scope);
  const [live, namespaces] = await Promise.all([
    readLive(resolved, cluster),
    namespaceSteps(resolved, destination, scope),
  ]);
  return [...namespaces, ...resolved.map((item, index) => stepFor(item, live[index] ?? null, destination, scope))];
}

/** Sveltos visits keys in no fixed order and tries again, so namespaces and definitions take effect first. */
function resourcesOf(
  contents: readonly Deployable[],
  definitions: readonly KubeObject[],
  discovery: Discovery,
): ResolvedResource[] {
  const objects = contents.flatMap(({ manifests }) => manifests.map(({ object }) => object));
  const crds = [...definitions, ...objects].filter((object) => groupKindOf(object) === CRD);
  const defined = new Map(crds.map((crd) => [kindDefinedBy(crd), crd]));
  const resolved = contents.flatMap((content) => {
    const items = content.manifests.map((manifest): ResolvedResource => {
      const crd = defined.get(groupKindOf(manifest.object)) ?? null;
      const item = resolveManifest(manifest, discovery, 'default', stringAt(crd, 'spec', 'scope') !== 'Cluster');
      return { ...item, content, isKnown: !!item.type || !!schemaIn(crd, item.ref.apiVersion) };
    });
    return distinct(items);
  });
  const rank = ({ object }: ResolvedResource): number => [CRD, 'Namespace'].indexOf(groupKindOf(object));
  return resolved.toSorted((a, b) => rank(b) - rank(a));
}

/** Planning an object reads it, and would show a tenant what the management cluster holds for others. */
function checkTenancy(object: KubeObject, { profile: { namespace } }: ProfileScope): void {
  if (!namespace || object.metadata.namespace === namespace) return;
  throw new KplanError('tenant-refused', `${describeRef(refOf(object))} is outside the namespace ${namespace}`, {
    hint: 'In the management cluster, a Profile reaches only its own namespace. Use a ClusterProfile.',
  });
}

function stepFor(
  resource: ResolvedResource,
  live: KubeObject | null,
  destination: Destination,
  scope: ProfileScope,
): Step {
  const { object, ref, source, type, content, isKnown } = resource;
  const { profile } = scope;
  const { spec } = profile;
  const conflict = claim(resource, live, destination, profile);
  // A prerequisite that the plan does not see through may bring the kind.
  const [awaited] = isKnown ? [] : destination.awaited;
  const problem = conflict ?? (isKnown || awaited ? undefined : missingKind(ref));
  const goesOn = conflict ? spec.continueOnConflict : spec.continueOnError;
  if (objectOf(content.source)?.kind === 'Secret') scope.secrets.objects.add(keyOf(ref));

  const marked = withMarks(object, content, scope);
  const excludes = live && ['ContinuousWithDriftDetection', 'DryRun'].includes(spec.syncMode);
  const request = requestFor(resource, live);
  return {
    ref,
    type,
    source,
    // With an equal hash the source is as it was, so whatever differs in the cluster is drift.
    previous: live && (markOf(live, 'hash') === markOf(marked, 'hash') ? object : previousOf(live)),
    desired: object,
    submitted: excludes ? withoutExcluded(marked, spec.driftExclusions) : marked,
    live,
    ...request,
    ...(problem ? { write: { mechanism: 'refuse', problem } } : { decideOver: (met) => requestFor(resource, met) }),
    onFailure: goesOn ? 'continue' : 'stop',
    unverified: doubtAbout(content, awaited),
  };
}

/** Notes that the profile will hold the object, unless another does. Then it gives the conflict. */
function claim(
  { ref, content }: ResolvedResource,
  live: KubeObject | null,
  { claims }: Destination,
  profile: Profile,
): Problem | undefined {
  const newcomer: Holder = {
    profile: labelOf(profile),
    tier: profile.spec.tier,
    reference: { label: content.source.label, tier: content.ref.tier },
  };
  const holder = claims.get(keyOf(ref)) ?? (live ? holderOf(live) : undefined);
  const conflict = conflictOver(describeRef(ref), holder, newcomer, ref);
  if (!conflict) claims.set(keyOf(ref), newcomer);
  return conflict;
}

/** Sveltos applies everything but definitions, which it sends whole. */
function requestFor(
  { object, content }: ResolvedResource,
  live: KubeObject | null,
): Pick<Step, 'write' | 'manager' | 'recreateIfInvalid'> {
  const recreates = content.ref.force || object.metadata.annotations?.[`${MARK_PREFIX}forceRecreate`] !== undefined;
  const recreateIfInvalid = recreates || undefined;
  if (groupKindOf(object) !== CRD) {
    return { write: { mechanism: 'apply', force: true }, manager: APPLY_MANAGER, recreateIfInvalid };
  }
  return { write: { mechanism: live ? 'replace' : 'create' }, manager: PROGRAM_MANAGER, recreateIfInvalid };
}

function doubtAbout({ source }: Deployable, awaitedProfile: string | undefined): string | undefined {
  const subresources = objectOf(source)?.metadata.annotations?.[`${MARK_PREFIX}subresources`];
  if (subresources) return `Sveltos also applies it to the subresources ${subresources}`;
  return awaitedProfile && `its kind is not served, and may come with ${awaitedProfile}`;
}

async function namespaceSteps(
  resolved: readonly ResolvedResource[],
  destination: Destination,
  scope: ProfileScope,
): Promise<Step[]> {
  const { cluster, optional } = destination.session;
  const type = (await cluster.discover()).find({ apiVersion: 'v1', kind: 'Namespace' });
  // A tenant's own namespace exists, and the tenant may well not be allowed to read it.
  if (!type || (destination.deploymentType === 'Local' && scope.profile.namespace)) return [];
  const declared = resolved.flatMap(({ object }) =>
    groupKindOf(object) === 'Namespace' ? [object.metadata.name] : [],
  );
  const needed = resolved.flatMap(({ object, content }) =>
    content.ref.skipNamespaceCreation ? [] : (object.metadata.namespace ?? []),
  );
  const names = [...new Set(needed)].filter((name) => !declared.includes(name));
  const purpose = { what: 'whether Sveltos must create namespaces for its objects', gates: ['create'] };
  const found = await Promise.all(names.map((name) => optional.ifAllowed(cluster.get(type, { name }), purpose)));
  return names
    .filter((_, index) => found[index] === null)
    .map((name) => {
      const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name } };
      const states = { previous: null, desired: namespace, submitted: namespace, live: null };
      return {
        ref: refOf(namespace),
        type,
        ...states,
        write: { mechanism: 'create' },
        decideOver: (live) => ({ write: { mechanism: live ? 'none' : 'create' } }),
        manager: PROGRAM_MANAGER,
        onFailure: 'stop',
        setUp: 'namespace',
      };
    });
}

/** Server-side apply's record of what Sveltos sent last, less what it added itself. */
export function previousOf(live: KubeObject): KubeObject | null {
  const applied = appliedBy(live, APPLY_MANAGER);
  return applied && withoutMarks(applied);
}
