import type { Management } from '../../../fleet/management.js';
import { listAt, stringAt, type Json } from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';
import { matchesSelector, selectorFrom } from '../../../objects/selector.js';
import { compareText } from '../../../objects/text.js';
import { labelOf, type Profile } from '../model/profile.js';
import type { Assignment } from '../model/scope.js';
import type { ClusterSummary } from '../model/summaries.js';
import { SVELTOS_GROUP } from './inventory.js';

/** A profile to plan, before its clusters are known. */
export type Candidate = Omit<Assignment, 'withdrawn'>;

/** Whether the profile names the cluster by selector, reference or set. Readiness is a matter for the plan. */
export async function selects(profile: Profile, cluster: KubeObject, management: Management): Promise<boolean> {
  const { clusterSelector, clusterRefs, setRefs } = profile.spec;
  if (!reaches(profile, cluster)) return false;
  // Unlike Kubernetes' own selectors, an empty one matches nothing.
  const selector = selectorFrom(clusterSelector);
  if (selector.length > 0 && matchesSelector(selector, cluster.metadata.labels)) return true;
  if (clusterRefs.some((ref) => refersTo({ ...ref, namespace: profile.namespace ?? ref.namespace }, cluster))) {
    return true;
  }
  const type = { apiVersion: `${SVELTOS_GROUP}/v1beta1`, kind: profile.namespace ? 'Set' : 'ClusterSet' };
  const sets = await Promise.all(
    setRefs.map((name) => management.get({ ...type, namespace: profile.namespace, name })),
  );
  return sets.some((set) => listAt(set, 'status', 'selectedClusterRefs').some((ref) => refersTo(ref, cluster)));
}

function reaches({ namespace }: Profile, { metadata }: KubeObject): boolean {
  return namespace === undefined || namespace === metadata.namespace;
}

function refersTo(ref: Json, { kind, metadata }: KubeObject): boolean {
  const at = (field: string): string | undefined => stringAt(ref, field);
  return at('name') === metadata.name && at('namespace') === metadata.namespace && (at('kind') || kind) === kind;
}

/** The profiles that hold the cluster or let go of it, in the order in which they win conflicts. */
export async function assignmentsFor(
  cluster: KubeObject,
  candidates: readonly Candidate[],
  known: { readonly management: Management; readonly summaries: readonly ClusterSummary[] },
): Promise<Assignment[]> {
  if (cluster.metadata.deletionTimestamp) return [];
  const matchedBefore = async ({ profile, replaces }: Candidate): Promise<boolean> =>
    known.summaries.some((summary) => summary.profile === labelOf(profile)) ||
    listAt((replaces ?? profile).object, 'status', 'matchingClusters').some((ref) => refersTo(ref, cluster)) ||
    (replaces !== undefined && (await selects(replaces, cluster, known.management)));
  const assignments = await Promise.all(
    candidates
      .filter(({ profile }) => reaches(profile, cluster))
      .map(async (candidate): Promise<Assignment[]> => {
        const withdrawn = !(await selects(candidate.profile, cluster, known.management));
        return !withdrawn || (await matchedBefore(candidate)) ? [{ ...candidate, withdrawn }] : [];
      }),
  );
  return assignments
    .flat()
    .sort(
      (a, b) =>
        Number(a.withdrawn) - Number(b.withdrawn) ||
        a.profile.spec.tier - b.profile.spec.tier ||
        compareText(labelOf(a.profile), labelOf(b.profile)),
    );
}
