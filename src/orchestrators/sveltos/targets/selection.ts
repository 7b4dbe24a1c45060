import type { Management } from '../../../fleet/management.js';
import { listAt, stringAt, type Json } from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';
import { matchesSelector, selectorFrom } from '../../../objects/selector.js';
import { compareText } from '../../../objects/text.js';
import { dependsOn, labelOf, type Profile, type ProfileName } from '../model/profile.js';
import type { Roster } from '../model/roster.js';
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

/** Sveltos deploys a profile to every cluster of its dependents, and of theirs. */
export async function rosterOf(
  cluster: KubeObject,
  profiles: readonly Profile[],
  management: Management,
): Promise<Roster> {
  const near = profiles.filter((profile) => reaches(profile, cluster));
  const verdicts = await Promise.all(near.map((profile) => selects(profile, cluster, management)));
  const selecting = near.filter((_, index) => verdicts[index]);
  const holders = new Set([...selecting, ...selecting.flatMap((profile) => prerequisitesOf(profile, near))]);
  return {
    holders: near.filter((profile) => holders.has(profile)),
    outsiders: near.filter((profile) => !holders.has(profile)),
  };
}

/** Its own and theirs, among these profiles. */
export function prerequisitesOf(profile: Profile, profiles: readonly Profile[]): Profile[] {
  const found = new Set([profile]);
  for (const dependent of found) {
    for (const other of profiles) if (dependsOn(dependent, other)) found.add(other);
  }
  return [...found].slice(1);
}

export function isOnRoster({ holders }: Roster, profile: ProfileName): boolean {
  return holders.some((holder) => labelOf(holder) === labelOf(profile));
}

/** How one cluster stands to the fleet's profiles. */
interface Standing {
  readonly roster: Roster;
  /** The same before the files. */
  readonly formerRoster: Roster;
  readonly summaries: readonly ClusterSummary[];
}

function wasHeldBy(
  { profile, replaces }: Candidate,
  cluster: KubeObject,
  { formerRoster, summaries }: Standing,
): boolean {
  return (
    summaries.some((summary) => summary.profile === labelOf(profile)) ||
    listAt((replaces ?? profile).object, 'status', 'matchingClusters').some((ref) => refersTo(ref, cluster)) ||
    isOnRoster(formerRoster, profile)
  );
}

/**
 * The candidates that hold the cluster or let go of it, with the prerequisites that Sveltos has yet to deploy for them.
 * Prerequisites come first. Otherwise the order is that in which profiles win conflicts.
 */
export function assignmentsFor(
  cluster: KubeObject,
  candidates: readonly Candidate[],
  standing: Standing,
): Assignment[] {
  const { roster, summaries } = standing;
  if (cluster.metadata.deletionTimestamp) return [];
  const asked = candidates
    .filter(({ profile }) => reaches(profile, cluster))
    .map((candidate) => ({ ...candidate, withdrawn: !isOnRoster(roster, candidate.profile) }))
    .filter((assignment) => !assignment.withdrawn || wasHeldBy(assignment, cluster, standing));

  const covered = new Set([
    ...asked.map(({ profile }) => labelOf(profile)),
    ...summaries.flatMap(({ profile, provisioned }) => (provisioned ? [profile] : [])),
  ]);
  const needed = asked.flatMap(({ profile, withdrawn }) => (withdrawn ? [] : prerequisitesOf(profile, roster.holders)));
  const unshown = [...new Set(needed)]
    .filter((profile) => !covered.has(labelOf(profile)))
    .map((profile): Assignment => ({ profile, withdrawn: false, isUnshown: true }));
  return prerequisitesFirst([...asked, ...unshown].sort(byPrecedence), roster);
}

function byPrecedence(a: Assignment, b: Assignment): number {
  return (
    Number(a.withdrawn) - Number(b.withdrawn) ||
    a.profile.spec.tier - b.profile.spec.tier ||
    compareText(labelOf(a.profile), labelOf(b.profile))
  );
}

function prerequisitesFirst(assignments: readonly Assignment[], { holders }: Roster): Assignment[] {
  const ordered: Assignment[] = [];
  // Profiles may depend on one another in a circle.
  const visited = new Set<Assignment>();
  const visit = (assignment: Assignment): void => {
    if (visited.has(assignment)) return;
    visited.add(assignment);
    const labels = assignment.withdrawn ? [] : prerequisitesOf(assignment.profile, holders).map(labelOf);
    assignments.filter(({ profile }) => labels.includes(labelOf(profile))).forEach(visit);
    ordered.push(assignment);
  };
  assignments.forEach(visit);
  return ordered;
}
