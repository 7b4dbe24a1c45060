import type { Discovery } from '../../../cluster/cluster.js';
import { distinct, missingKind, readLive, resolveManifest, type ResolvedManifest } from '../../../intent/resolve.js';
import type { Step, Write } from '../../../intent/step.js';
import { CRD, kindDefinedBy, schemaIn } from '../../../merge/definitions.js';
import { appliedBy } from '../../../merge/server-side.js';
import { KplanError } from '../../../objects/errors.js';
import { stringAt } from '../../../objects/json.js';
import { describeRef, groupKindOf, keyOf, refOf, type KubeObject } from '../../../objects/object.js';
import type { ReferencedObjects } from '../content/contents.js';
import { withoutExcluded } from '../content/patch-target.js';
import { objectOf } from '../content/sources.js';
import { conflictOver, type Holder } from '../model/conflicts.js';
import { labelOf } from '../model/profile.js';
import type { Destination, ProfileScope } from '../model/scope.js';
import { awaitedBy } from '../model/summaries.js';
import { holderOf, markOf, withMarks, withoutMarks, type Feature } from './marks.js';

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
  const placed = itemsOf(contents, definitions, discovery);
  if (destination.deploymentType === 'Local') for (const { object } of placed) checkTenancy(object, scope);
  const [live, namespaces] = await Promise.all([readLive(placed, cluster), namespaceSteps(placed, destination, scope)]);
  return [...namespaces, ...placed.map((item, index) => stepFor(item, live[index] ?? null, destination, scope))];
}

/** Sveltos visits keys in no fixed order and tries again, so namespaces and definitions take effect first. */
function itemsOf(
  contents: readonly Deployable[],
  definitions: readonly KubeObject[],
  discovery: Discovery,
): ResolvedResource[] {
  const objects = contents.flatMap(({ manifests }) => manifests.map(({ object }) => object));
  const crds = [...definitions, ...objects].filter((object) => groupKindOf(object) === CRD);
  const defined = new Map(crds.map((crd) => [kindDefinedBy(crd), crd]));
  const placed = contents.flatMap((content) => {
    const items = content.manifests.map((manifest): ResolvedResource => {
      const crd = defined.get(groupKindOf(manifest.object)) ?? null;
      const item = resolveManifest(manifest, discovery, 'default', stringAt(crd, 'spec', 'scope') !== 'Cluster');
      return { ...item, content, isKnown: !!item.type || !!schemaIn(crd, item.ref.apiVersion) };
    });
    return distinct(items).objects;
  });
  const rank = ({ object }: ResolvedResource): number => [CRD, 'Namespace'].indexOf(groupKindOf(object));
  return placed.toSorted((a, b) => rank(b) - rank(a));
}

/** Planning an object reads it, and would show a tenant what the management cluster holds for others. */
function checkTenancy(object: KubeObject, { profile: { namespace } }: ProfileScope): void {
  if (!namespace || object.metadata.namespace === namespace) return;
  throw new KplanError('tenant-refused', `${describeRef(refOf(object))} is outside the namespace ${namespace}`, {
    hint: 'In the management cluster, a Profile reaches only its own namespace. Use a ClusterProfile.',
  });
}

function stepFor(
  { object, source, type, content, isKnown }: ResolvedResource,
  live: KubeObject | null,
  destination: Destination,
  scope: ProfileScope,
): Step {
  const { profile } = scope;
  const { spec } = profile;
  const ref = refOf(object);
  const newcomer: Holder = {
    profile: labelOf(profile),
    tier: spec.tier,
    reference: { label: content.source.label, tier: content.ref.tier },
  };
  const holder = destination.claims.get(keyOf(ref)) ?? (live ? holderOf(live) : undefined);
  const conflict = conflictOver(describeRef(ref), holder, newcomer, ref);
  if (!conflict) destination.claims.set(keyOf(ref), newcomer);
  // Sveltos waits for the profiles in dependsOn, which is how a kind usually comes before its objects.
  const [awaited] = isKnown ? [] : awaitedBy(profile, destination.summaries);
  const problem = conflict ?? (isKnown || awaited ? undefined : missingKind(ref));
  if (objectOf(content.source)?.kind === 'Secret') scope.secrets.objects.add(keyOf(ref));

  const marked = withMarks(object, content, scope);
  const excludes = live && (spec.syncMode === 'ContinuousWithDriftDetection' || spec.syncMode === 'DryRun');
  const isDefinition = groupKindOf(ref) === CRD;
  const write: Write = isDefinition ? { mechanism: live ? 'replace' : 'create' } : { mechanism: 'apply', force: true };
  const recreates = content.ref.force || object.metadata.annotations?.['projectsveltos.io/forceRecreate'] !== undefined;
  const subresources = objectOf(content.source)?.metadata.annotations?.['projectsveltos.io/subresources'];
  return {
    ref,
    type,
    source,
    // With an equal hash the source is as it was, so whatever differs in the cluster is drift.
    previous: live && (markOf(live, 'hash') === markOf(marked, 'hash') ? object : previousOf(live)),
    desired: object,
    submitted: excludes ? withoutExcluded(marked, spec.driftExclusions) : marked,
    live,
    write: problem ? { mechanism: 'refuse', problem } : write,
    manager: isDefinition ? PROGRAM_MANAGER : APPLY_MANAGER,
    onFailure: (conflict ? spec.continueOnConflict : spec.continueOnError) ? 'continue' : 'stop',
    ...(recreates && { recreateIfInvalid: true }),
    ...(awaited && { unverified: `its kind is not served, and may come with ${awaited}` }),
    ...(subresources && { unverified: `Sveltos also applies it to the subresources ${subresources}` }),
  };
}

async function namespaceSteps(
  placed: readonly ResolvedResource[],
  destination: Destination,
  scope: ProfileScope,
): Promise<Step[]> {
  const { cluster, optional } = destination.session;
  const type = (await cluster.discover()).find({ apiVersion: 'v1', kind: 'Namespace' });
  // A tenant's own namespace exists, and the tenant may well not be allowed to read it.
  if (!type || (destination.deploymentType === 'Local' && scope.profile.namespace)) return [];
  const declared = placed.flatMap(({ object }) => (groupKindOf(object) === 'Namespace' ? [object.metadata.name] : []));
  const needed = placed.flatMap(({ object, content }) =>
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
